"""JSON Lines, JSON arrays, and the Python literals of Amazon's 2014 metadata."""

import ast
import codecs
import json
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import ijson

from prodcls.data.formats.streams import open_bytes, read_lines
from prodcls.data.formats.table import Record, Table, keyed_table
from prodcls.errors import UserError


def is_python_literal(line: str) -> bool:
    return line.startswith("{'")


def parse_line(line: str) -> Any:
    return ast.literal_eval(line) if is_python_literal(line) else json.loads(line, strict=False)


def read_json_lines(path: Path, encoding: str) -> Table:
    def records() -> Iterator[tuple[int, Record]]:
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


def read_json_array(path: Path, encoding: str, key: str | None) -> Table:
    """Streams the top-level array, or the one under `key`."""

    def records() -> Iterator[tuple[int, Record]]:
        number = 0
        with codecs.EncodedFile(open_bytes(path), "utf-8", encoding) as file:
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
