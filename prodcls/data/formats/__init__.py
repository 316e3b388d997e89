"""Reads any supported file as a stream of records, knowing nothing of products."""

import codecs
import contextlib
import gzip
import re
import zlib
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

from prodcls.data.formats import columnar, delimited, feed, json_records, streams, workbook
from prodcls.data.formats.header import HeaderScore
from prodcls.data.table import Table
from prodcls.errors import UserError
from prodcls.threads import read_ahead

_SNIFFED_CHARACTERS = 4096
_ARRAY_START = re.compile(
    r'\[\s*[{\]]|\{\s*"(products|items|data|records|update)"\s*:\s*\[\s*\{', re.IGNORECASE
)


def require_file(path: Path) -> None:
    """Refuses a path that is missing, or is no file."""
    if not path.is_file():
        raise UserError(f"{path} is not a file." if path.exists() else f"{path} does not exist.")


def open_table(
    path: Path, encoding: str, score: HeaderScore, column_names: Sequence[str] = ()
) -> Table:
    """Opens a file in the format that its content shows, since `.json` may mean JSON Lines.

    Args:
        encoding: Empty to detect it.
        score: Tells a header from a title above it.
        column_names: For a CSV file or a sheet that has no header.
    """
    require_file(path)
    with readable(path, encoding):
        table = _open(path, encoding, score, column_names)
    if column_names and table.format not in ("csv", "xlsx"):
        raise UserError(f"{path} names its own fields. Leave --column_names out.")

    def guarded(items: Iterator[Any]) -> Iterator[Any]:
        with readable(path, encoding):
            yield from items

    table.records = guarded(table.records)
    if column_blocks := table.column_blocks:
        table.column_blocks = lambda: guarded(read_ahead(column_blocks()))
    return table


@contextlib.contextmanager
def readable(path: Path, encoding: str) -> Iterator[None]:
    """Turns a failure to unpack or decode into a message."""
    try:
        codecs.lookup(encoding or "utf-8")
    except LookupError:
        raise UserError(f"--encoding={encoding} is unknown. Try utf-8 or cp1252.") from None
    try:
        yield
    except UnicodeError as error:
        raise UserError(
            f"{path} is not {getattr(error, 'encoding', encoding)} text throughout. "
            "Name its encoding with --encoding, or save it as UTF-8."
        ) from error
    except (gzip.BadGzipFile, zlib.error, EOFError) as error:
        raise UserError(f"{path} is damaged or cut short: {error}.") from error


def _open(path: Path, stated_encoding: str, score: HeaderScore, names: Sequence[str]) -> Table:
    with streams.open_bytes(path) as file:
        magic = file.read(4)
    if magic == b"PK\x03\x04":
        return workbook.read_workbook(path, score, names)
    if magic == b"PAR1":
        return columnar.read_parquet(path)
    if magic == b"\xd0\xcf\x11\xe0":
        raise UserError(f"{path} is an old or encrypted Excel file. Save it as .xlsx or CSV.")

    encoding = stated_encoding or streams.detect_encoding(path)
    with streams.open_text(path, encoding) as text:
        start = text.read(_SNIFFED_CHARACTERS).lstrip("\ufeff \t\r\n")
    if "\0" in start:
        raise UserError(f"{path} is not text. If it is UTF-16, pass --encoding=utf-16-le.")
    if start.startswith("<"):
        table = feed.read_feed(path, encoding)
    elif array := _ARRAY_START.match(start):
        table = json_records.read_json_array(path, encoding, array[1])
    elif start.startswith("{") or {".json", ".jsonl"} & set(path.suffixes[-1:]):
        table = json_records.read_json_lines(path, encoding)
    else:
        table = delimited.read_delimited(path, encoding, score, names)
    table.details["encoding"] = encoding
    return table
