"""CSV and TSV."""

import csv
import itertools
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any

from prodcls.data import limits
from prodcls.data.formats.streams import read_lines
from prodcls.data.formats.table import (
    HEADER_SEARCH_ROWS,
    HeaderScore,
    Record,
    Table,
    find_header,
    name_columns,
)
from prodcls.errors import UserError

_SEPARATORS = ",\t;|"
_HEADER_CHARACTERS = 100_000


def _split_alone(line: str, separator: str) -> list[str]:
    return next(csv.reader([line[:_HEADER_CHARACTERS]], delimiter=separator, skipinitialspace=True))


def read_delimited(path: Path, encoding: str, score: HeaderScore) -> Table:
    csv.field_size_limit(limits.MAX_FIELD_CHARACTERS)
    lines = read_lines(path, encoding)
    head = list(itertools.islice(lines, HEADER_SEARCH_ROWS))
    readings = {s: find_header((_split_alone(x, s) for x in head), score) for s in _SEPARATORS}
    separator = max(readings, key=lambda s: readings[s][0])
    skipped = readings[separator][1]
    padded = bool(head) and head[skipped].count(f"{separator} ") == head[skipped].count(separator)
    dialect: dict[str, Any] = {"delimiter": separator, "skipinitialspace": padded}

    rows = split_rows(itertools.chain(head[skipped:], lines), dialect, path, skipped + 1)
    header_line, header = next(rows, (0, []))
    columns = name_columns(header)

    def records() -> Iterator[tuple[int, Record]]:
        for line, cells in rows:
            if len(cells) > len(columns) and "".join(cells[len(columns) :]).strip():
                raise UserError(
                    f"{path}, line {line}: {len(cells)} cells under {len(columns)} headings. "
                    f"Put quotes around any cell that contains {separator!r}."
                )
            # Exports that were joined end to end repeat their header.
            if cells != header and any(map(str.strip, cells)):
                yield line, dict(zip(columns, cells, strict=False))

    details = {"encoding": encoding, "dialect": dialect, "header_line": header_line}
    return Table("csv", columns, records(), "line", details)


def split_rows(
    lines: Iterable[str], dialect: dict[str, Any], path: Path, first_line: int
) -> Iterator[tuple[int, list[str]]]:
    """Yields each row's first line number and its cells."""
    # Strict, because a quote left open would otherwise swallow the rows after it.
    reader = csv.reader(lines, strict=True, **dialect)
    line = first_line
    try:
        for cells in reader:
            yield line, cells
            line = first_line + reader.line_num
    except csv.Error as error:
        cure = "Close the quote, and double any quote inside a quoted cell."
        raise UserError(
            f"{path}, line {line}: a cell is longer than the limit of "
            f"{limits.MAX_FIELD_CHARACTERS:,} characters."
            if "field limit" in str(error)
            else f"{path}, line {line}: a quoted cell does not end properly. {cure}"
        ) from error
