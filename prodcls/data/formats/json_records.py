"""JSON Lines, JSON arrays, and the Python literals of Amazon's 2014 metadata."""

import ast
import json
from pathlib import Path
from typing import IO, Any

import ijson

from prodcls.data.formats.streams import open_text, read_lines
from prodcls.data.table import Record, Records, Table, keyed_table
from prodcls.errors import UserError


def is_python_literal(line: str) -> bool:
    """Tells a line that Python printed from one of JSON."""
    return line.startswith("{'")


def parse_line(line: str) -> Any:
    """Returns the value on a line of JSON, or of Python."""
    return ast.literal_eval(line) if is_python_literal(line) else json.loads(line, strict=False)


def read_json_lines(path: Path, encoding: str) -> Table:
    """Streams a file with one object on each line."""

    def records() -> Records:
        for number, line in enumerate(read_lines(path, encoding), 1):
            if line.isspace() or not line:
                continue
            try:
                record = parse_line(line)
            except (ValueError, SyntaxError, TypeError, RecursionError) as error:
                reason = getattr(error, "msg", "it cannot be parsed")
                raise UserError(
                    f"{path}, line {number}: not valid JSON ({reason}). "
                    "Each line must hold one whole object."
                ) from error
            yield number, _checked(record, f"{path}, line {number}")

    return keyed_table("jsonl", records(), "line")


class _Utf8Reader:
    """Hands text to ijson, which reads only UTF-8 with no byte order mark."""

    def __init__(self, text: IO[str]) -> None:
        self._text = text

    def read(self, size: int) -> bytes:
        return self._text.read(size).removeprefix("\ufeff").encode()


def read_json_array(path: Path, encoding: str, key: str | None) -> Table:
    """Streams the top-level array, or the one under `key`."""

    def records() -> Records:
        number = 0
        with open_text(path, encoding) as text:
            file = _Utf8Reader(text)
            try:
                items = ijson.items(file, f"{key}.item" if key else "item", use_float=True)
                for number, record in enumerate(items, 1):
                    yield number, _checked(record, f"{path}, record {number}")
            except ijson.JSONError as error:
                reason = str(error).splitlines()[0].rstrip(".")
                raise UserError(
                    f"{path}, record {number + 1}: not valid JSON ({reason})."
                ) from None

    return keyed_table("json", records(), "record")


def _checked(record: object, place: str) -> Record:
    if not isinstance(record, dict):
        raise UserError(f'{place}: expected an object such as {{"name": "Mug"}}.')
    return record
