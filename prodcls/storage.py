"""Writing files so that a crash never leaves half of one, and checking format versions."""

import contextlib
import json
import os
import shutil
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from prodcls.errors import UserError

FORMAT_VERSION = 1
PARTIAL_SUFFIX = ".partial"


def _temporary_name(path: Path) -> Path:
    return path.with_name(f".{path.name}.{os.getpid()}{PARTIAL_SUFFIX}")


@contextlib.contextmanager
def replacing(path: Path) -> Iterator[Path]:
    """Yields a temporary name that becomes `path` if the block ends well."""
    if path.exists() and not path.is_file():
        raise UserError(f"{path} is not a regular file. Give the name of a file to write.")
    path.parent.mkdir(parents=True, exist_ok=True)
    temporary = _temporary_name(path)
    try:
        yield temporary
        with temporary.open("rb") as written:
            os.fsync(written.fileno())
        temporary.replace(path)
    finally:
        temporary.unlink(missing_ok=True)


def write_bytes(path: Path, content: bytes) -> None:
    with replacing(path) as temporary:
        temporary.write_bytes(content)


@contextlib.contextmanager
def creating_folder(path: Path) -> Iterator[Path]:
    """Yields a temporary folder that becomes `path` if the block ends well."""
    if path.exists() and (not path.is_dir() or any(path.iterdir())):
        raise UserError(f"{path} is not empty. Name a new folder.")
    temporary = _temporary_name(path.resolve())
    temporary.mkdir(parents=True)
    try:
        yield temporary
        temporary.replace(path.resolve())
    finally:
        shutil.rmtree(temporary, ignore_errors=True)


def check_version(version: object, path: Path) -> None:
    if version != FORMAT_VERSION:
        raise UserError(
            f"{path} has format version {version}, and this prodcls reads version "
            f"{FORMAT_VERSION}. Upgrade prodcls."
        )


def write_json(path: Path, content: dict[str, Any]) -> None:
    text = json.dumps({"format_version": FORMAT_VERSION, **content}, indent=1, ensure_ascii=False)
    write_bytes(path, f"{text}\n".encode())


def read_json(path: Path) -> dict[str, Any]:
    try:
        content = json.loads(path.read_bytes())
    except ValueError as error:
        raise UserError(f"{path} is damaged ({error}). Restore it, or train again.") from error
    check_version(content.pop("format_version", None), path)
    return content
