"""Reads and writes the JSON files and tables that carry a format version."""

import contextlib
import json
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import pandas as pd

from prodcls.errors import NewerFormatError, UserError
from prodcls.runs import atomic
from prodcls.runs.migrations import FORMAT_VERSION, migrate
from prodcls.taxonomy import Taxonomy

_VERSION_KEY = "format_version"


def damaged(path: Path, reason: str) -> UserError:
    """Returns the error for a stored file that cannot be used."""
    return UserError(f"{path} is damaged ({reason}). Restore it, or train again.")


@contextlib.contextmanager
def reading(path: Path) -> Iterator[None]:
    """Turns any failure to make sense of a stored file into a message that names it."""
    try:
        yield
    except (NewerFormatError, PermissionError, MemoryError):
        raise
    except Exception as error:  # Each library has errors of its own for broken bytes.
        reason = "it is missing" if not path.exists() else str(error).partition("\n")[0][:200]
        raise damaged(
            path, f"it lacks {error}" if isinstance(error, KeyError) else reason
        ) from error


def write_json(path: Path, content: dict[str, Any]) -> None:
    """Writes a JSON object, with today's version."""
    text = json.dumps({_VERSION_KEY: FORMAT_VERSION, **content}, indent=1, ensure_ascii=False)
    atomic.write_bytes(path, f"{text}\n".encode())


def read_json(path: Path) -> dict[str, Any]:
    """Reads a JSON object that this or an earlier release wrote."""
    with reading(path):
        content = json.loads(path.read_bytes())
        return migrate(path, content, content.pop(_VERSION_KEY, None))


def write_frame(path: Path, frame: pd.DataFrame) -> None:
    """Writes a Parquet file, with today's version in its metadata."""
    stored = frame.copy(deep=False)
    stored.attrs = {_VERSION_KEY: FORMAT_VERSION}
    with atomic.replacing(path) as temporary:
        stored.to_parquet(temporary, index=False, write_page_checksum=True)


def read_frame(path: Path) -> pd.DataFrame:
    """Reads a Parquet file that this or an earlier release wrote. Version 1 did not say so."""
    with reading(path):
        frame = pd.read_parquet(path, page_checksum_verification=True)
        return migrate(path, frame, frame.attrs.pop(_VERSION_KEY, 1))


def read_taxonomy(path: Path) -> Taxonomy:
    """Reads a folder's taxonomy."""
    stored = read_json(path)
    with reading(path):
        return Taxonomy.from_json(stored)
