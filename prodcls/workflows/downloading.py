"""Fetches the MWPD 2020 benchmark from its organisers' repository."""

import dataclasses
import hashlib
import http.client
import io
import logging
import urllib.request
import zipfile
from collections.abc import Mapping
from pathlib import Path

from prodcls.errors import UserError
from prodcls.runs import atomic

_log = logging.getLogger(__name__)
_MAX_BYTES = 100 * 10**6
_TIMEOUT_SECONDS = 60


@dataclasses.dataclass(frozen=True)
class Dataset:
    """Where a data set is, and the name and SHA-256 of each file wanted from each zip archive."""

    base_url: str
    archives: Mapping[str, Mapping[str, str]]


MWPD = Dataset(
    "https://raw.githubusercontent.com/ir-ischool-uos/mwpd/"
    "9e4c63e0ac08b9491cdd91feb6ed14e19bc266cb/data",
    {
        "task2_train_val_with_labels.zip": {
            "train.json": "5d8b7b2ee6c147202119d7b12d92d2bfc9f2f4a003a12d5fbc4a1fd32dad7244",
            "validation.json": "e2ab50eddb4fd21645c5ed93276e586e8031fedb92e260664b7b90dbf1c9a16f",
        },
        "task2_testset.zip": {
            "test_public.json": "8c998957010753310350f9cd7c612d4da5eff0311cdb9f40b58e9458582d2e0e",
        },
        "task2_testset_with_labels.zip": {
            "task2_testset_with_labels.json": (
                "1bf0d72e13e6764fec1cfe8e0c3e23a17f22d60359829b46622d3ec8db8019dd"
            ),
        },
    },
)


def _checksum(content: bytes) -> str:
    return hashlib.sha256(content).hexdigest()


def download(dataset: Dataset, folder: Path) -> list[Path]:
    """Fetches the files that `folder` lacks, and returns the paths of all."""
    for archive, checksums in dataset.archives.items():
        missing = {name: sha for name, sha in checksums.items() if not (folder / name).exists()}
        for name in checksums.keys() - missing.keys():
            if _checksum((folder / name).read_bytes()) != checksums[name]:
                raise UserError(
                    f"{folder / name} exists, and its checksum is not the benchmark's. "
                    "Move it, or choose another --output_dir."
                )
        if not missing:
            continue
        url = f"{dataset.base_url.rstrip('/')}/{archive}"
        contents = _fetch(url)
        for name, checksum in missing.items():
            if checksum not in contents:
                raise UserError(f"{url} has no file with the checksum of {name}; it was not kept.")
            atomic.write_bytes(folder / name, contents[checksum])
    return [folder / name for checksums in dataset.archives.values() for name in checksums]


def _fetch(url: str) -> dict[str, bytes]:
    """An archive's files by checksum. Their names inside it are never used as paths."""
    _log.info("Fetching %s", url)
    try:
        with urllib.request.urlopen(url, timeout=_TIMEOUT_SECONDS) as response:
            archive = zipfile.ZipFile(io.BytesIO(response.read(_MAX_BYTES)))
        members = [member for member in archive.infolist() if member.file_size <= _MAX_BYTES]
        return {_checksum(content): content for content in map(archive.read, members)}
    except (OSError, ValueError, http.client.HTTPException, zipfile.BadZipFile) as error:
        raise UserError(f"Could not fetch {url}: {error}. Check the network and retry.") from error
