"""The taxonomies that --taxonomy knows by name, fetched once from their publishers."""

import http.client
import logging
import urllib.request
from pathlib import Path
from typing import NamedTuple

from prodcls import cache
from prodcls.errors import UserError

_log = logging.getLogger(__name__)
_TIMEOUT_SECONDS = 60
_MAX_BYTES = 20 * 10**6


class Release(NamedTuple):
    """One release of a taxonomy, whose file's first line ends in `version`."""

    url: str
    version: str
    least_categories: int


RELEASES = {
    # Google has one address for every release, so only the first line pins it.
    "google": Release(
        "https://www.google.com/basepages/producttype/taxonomy-with-ids.en-US.txt",
        "2021-09-21",
        5595,
    ),
    "shopify": Release(
        "https://raw.githubusercontent.com/Shopify/product-taxonomy/v2026-05/dist/en/categories.txt",
        "2026-05",
        10_000,
    ),
}


def taxonomy_path(name: str) -> Path:
    """Returns the file that a value of --taxonomy means, and downloads a named one if need be."""
    release = RELEASES.get(name.lower())
    if release is None or Path(name).is_file():
        return Path(name).expanduser()  # A shell leaves the ~ in --taxonomy=~/file alone.
    path = cache.cache_folder() / f"{name.lower()}_{release.version}.txt"
    if not path.exists() or _problem(release, path.read_bytes()):
        cache.store(path, _download(release))
    return path


def _download(release: Release) -> bytes:
    _log.info("Fetching %s", release.url)
    try:
        with urllib.request.urlopen(release.url, timeout=_TIMEOUT_SECONDS) as response:
            content = response.read(_MAX_BYTES)
            problem = "it is cut short" if response.length else _problem(release, content)
    except (OSError, http.client.HTTPException) as error:
        problem = str(error)
    if problem:
        raise UserError(
            f"Could not fetch {release.url}: {problem}. "
            "Download a taxonomy yourself, and pass --taxonomy=FILE."
        )
    return content


def _problem(release: Release, content: bytes) -> str:
    first, *lines = content.decode(errors="replace").splitlines() or [""]
    if not first.strip().endswith(release.version):
        return f"it is not the release {release.version}"
    count = sum(1 for line in lines if line.strip() and not line.startswith("#"))
    return f"it has only {count:,} categories" if count < release.least_categories else ""
