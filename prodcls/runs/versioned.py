"""Reads and writes the JSON files and tables that carry a format version."""

import json
from pathlib import Path
from typing import Any

import pandas as pd

from prodcls.errors import UserError
from prodcls.runs import atomic
from prodcls.runs.migrations import FORMAT_VERSION, migrate

_VERSION_KEY = "format_version"


def write_json(path: Path, content: dict[str, Any]) -> None:
    """Writes a JSON object, with today's version."""
    text = json.dumps({_VERSION_KEY: FORMAT_VERSION, **content}, indent=1, ensure_ascii=False)
    atomic.write_bytes(path, f"{text}\n".encode())


def read_json(path: Path) -> dict[str, Any]:
    """Reads a JSON object that this or an earlier release wrote."""
    try:
        content = json.loads(path.read_bytes())
    except ValueError as error:
        raise UserError(f"{path} is damaged ({error}). Restore it, or train again.") from error
    return migrate(path, content, content.pop(_VERSION_KEY, None))


def write_frame(path: Path, frame: pd.DataFrame) -> None:
    """Writes a Parquet file, with today's version in its metadata."""
    stored = frame.copy(deep=False)
    stored.attrs = {_VERSION_KEY: FORMAT_VERSION}
    with atomic.replacing(path) as temporary:
        stored.to_parquet(temporary, index=False)


def read_frame(path: Path) -> pd.DataFrame:
    """Reads a Parquet file that this or an earlier release wrote. Version 1 did not say so."""
    frame = pd.read_parquet(path)
    return migrate(path, frame, frame.attrs.pop(_VERSION_KEY, 1))
