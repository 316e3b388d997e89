"""The user's cache folder, for what is slow to fetch or compute and safe to delete."""

import contextlib
import hashlib
import io
import json
import os
import tempfile
import zipfile
from collections.abc import Callable
from pathlib import Path

import numpy as np
import platformdirs


def cache_folder() -> Path:
    """Returns PRODCLS_CACHE, or else the system's place for caches."""
    return Path(os.environ.get("PRODCLS_CACHE") or platformdirs.user_cache_path("prodcls"))


def store(path: Path, content: bytes) -> None:
    """Writes a file of the cache, so that another process never reads half of it."""
    path.parent.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(dir=path.parent) as staging:
        (Path(staging) / path.name).write_bytes(content)
        (Path(staging) / path.name).replace(path)


def cached_array(name: str, key: object, compute: Callable[[], np.ndarray]) -> np.ndarray:
    """Returns what `compute` gave for this key before, or calls it.

    Args:
        key: All that the result depends on, as JSON can hold it.
    """
    digest = hashlib.sha256(json.dumps(key).encode()).hexdigest()[:24]
    path = cache_folder() / f"{name}_{digest}.npz"
    # The archive's checksum shows damage.
    unreadable = (OSError, ValueError, KeyError, EOFError, zipfile.BadZipFile)
    with contextlib.suppress(*unreadable), np.load(path) as stored:
        return stored["array"]
    array = compute()
    content = io.BytesIO()
    np.savez(content, array=array)
    with contextlib.suppress(OSError):  # A read-only home costs time, and nothing else.
        store(path, content.getvalue())
    return array
