"""Writes files and folders so that each appears whole or not at all."""

import contextlib
import errno
import os
import shutil
from collections.abc import Iterable, Iterator
from pathlib import Path

import pandas as pd

from prodcls.data.writing.tables import write_table
from prodcls.errors import UserError

_PARTIAL_SUFFIX = ".partial"


@contextlib.contextmanager
def _staged(path: Path) -> Iterator[Path]:
    """Yields a path of the same name in a hidden folder, so that writers can go by its suffix."""
    staging = path.with_name(f".{path.name[:100]}.{os.getpid()}{_PARTIAL_SUFFIX}")
    try:
        staging.mkdir(parents=True, exist_ok=True)
        yield staging / path.name
        (staging / path.name).replace(path)
    except OSError as error:
        if error.errno in (errno.ENOSPC, errno.EDQUOT, errno.EFBIG):  # These name no file.
            raise OSError(f"Could not write {path}: {os.strerror(error.errno)}.") from error
        raise
    finally:
        shutil.rmtree(staging, ignore_errors=True)


@contextlib.contextmanager
def replacing(path: Path) -> Iterator[Path]:
    """Yields a temporary file name. The file becomes `path` if the block ends without an error.

    Example:
        with replacing(Path("products.parquet")) as temporary:
            products.to_parquet(temporary)
    """
    if path.exists() and not path.is_file():
        raise UserError(f"{path} is not a regular file. Give the name of a file to write.")
    with _staged(path) as temporary:
        yield temporary
        with temporary.open("rb") as written:
            os.fsync(written.fileno())


@contextlib.contextmanager
def creating_folder(path: Path) -> Iterator[Path]:
    """Yields a temporary folder, which becomes `path` if the block ends without an error."""
    if path.exists() and (not path.is_dir() or any(path.iterdir())):
        raise UserError(f"{path} is not empty. Name a new folder.")
    with _staged(path.resolve()) as temporary:
        temporary.mkdir()
        yield temporary


def write_bytes(path: Path, content: bytes) -> None:
    """Writes or replaces a file."""
    with replacing(path) as temporary:
        temporary.write_bytes(content)


def save_table(path: Path, parts: Iterable[pd.DataFrame], header: bool = True) -> None:
    """Writes or replaces a table, in the format that its suffix names."""
    with replacing(path) as temporary:
        write_table(temporary, parts, header)


def remove_partial_files(folder: Path) -> None:
    """Removes what a killed process left half written. The caller holds the folder's lock."""
    for leftover in list(folder.rglob(f".*{_PARTIAL_SUFFIX}")):
        shutil.rmtree(leftover, ignore_errors=True)
