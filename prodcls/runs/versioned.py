"""Reads and writes the files that carry a format version."""

import json
from pathlib import Path
from typing import Any

from prodcls.errors import UserError
from prodcls.runs.atomic import write_bytes

FORMAT_VERSION = 1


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
