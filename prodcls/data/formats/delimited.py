"""CSV and TSV."""

import csv
import functools
import itertools
import re
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path
from typing import Any

from prodcls.data import limits
from prodcls.data.formats.header import HEADER_SEARCH_ROWS, HeaderRow, HeaderScore, find_header
from prodcls.data.formats.regular_csv import read_regular_rows
from prodcls.data.formats.streams import read_lines
from prodcls.data.table import Records, Table, name_columns
from prodcls.errors import UserError
from prodcls.plurals import counted

Rows = Iterator[tuple[int, list[str]]]

_SEPARATORS = ",\t;|"
_HEADER_CHARACTERS = 100_000
_QUOTE_CURE = "Close the quote, and double any quote inside a quoted cell."


def read_delimited(
    path: Path, encoding: str, score: HeaderScore, column_names: Sequence[str] = ()
) -> Table:
    """Reads rows under a header or, if there are `column_names`, with none."""
    csv.field_size_limit(limits.MAX_FIELD_CHARACTERS)
    lines = read_lines(path, encoding)
    head = list(itertools.islice(lines, HEADER_SEARCH_ROWS))
    if column_names:
        separator = _separator_for(head, len(column_names))
        skipped = 0
    else:
        readings = {s: _find_header(head, s, score) for s in _SEPARATORS}
        separator = max(readings, key=lambda s: readings[s].merit)
        skipped = readings[separator].rows_above
    first_line = head[skipped] if head else ""
    is_padded = first_line.count(f"{separator} ") == first_line.count(separator)
    dialect: dict[str, Any] = {"delimiter": separator, "skipinitialspace": is_padded}

    rows = split_rows(itertools.chain(head[skipped:], lines), dialect, path, skipped + 1)
    header_line, header = (0, list(column_names)) if column_names else next(rows, (0, []))
    columns = name_columns(header)
    details = {"dialect": dialect, "header_line": header_line}
    table = Table("csv", columns, _records(rows, header, separator, path), "line", details)
    if not skipped and not is_padded and len(set(columns)) == len(columns):
        is_suspect = functools.partial(_swallows_rows, separator=separator)
        table.column_blocks = lambda: read_regular_rows(
            path, encoding, header, separator, is_suspect
        )
    return table


def _split_alone(line: str, separator: str) -> list[str]:
    return next(csv.reader([line[:_HEADER_CHARACTERS]], delimiter=separator, skipinitialspace=True))


def _find_header(lines: Iterable[str], separator: str, score: HeaderScore) -> HeaderRow:
    return find_header((_split_alone(line, separator) for line in lines), score)


def _separator_for(lines: Sequence[str], width: int) -> str:
    """The separator that most often gives a line `width` cells, or else the most cells."""

    def fit(separator: str) -> tuple[int, int]:
        widths = [len(_split_alone(line, separator)) for line in lines]
        return widths.count(width), sum(widths)

    return max(_SEPARATORS, key=fit)


def _records(rows: Rows, header: list[str], separator: str, path: Path) -> Records:
    columns = name_columns(header)
    # Some programs end every row with a separator. One row alone that does has a cell too many.
    first_line = first_width = 0
    for line, cells in rows:
        # Exports that were joined end to end repeat their header.
        if cells == header or not any(map(str.strip, cells)):
            continue
        if not first_line:
            first_line = line
            first_width = max(len(cells), len(columns))
        if len(cells) < first_width > len(columns):
            raise _too_wide(path, first_line, first_width, len(columns), separator)
        if len(cells) > len(columns) and (
            len(cells) > first_width or "".join(cells[len(columns) :]).strip()
        ):
            raise _too_wide(path, line, len(cells), len(columns), separator)
        yield line, dict(zip(columns, cells, strict=False))


def _too_wide(path: Path, line: int, cells: int, headings: int, separator: str) -> UserError:
    return UserError(
        f"{path}, line {line}: {cells} cells under {counted(headings, 'heading')}. "
        f"Put quotes around any cell that contains {separator!r}."
    )


def split_rows(lines: Iterable[str], dialect: dict[str, Any], path: Path, first_line: int) -> Rows:
    """Yields each row's first line number and its cells."""
    # Strict, because a quote left open would otherwise swallow the rows after it.
    reader = csv.reader(lines, strict=True, **dialect)
    line = first_line
    try:
        for cells in reader:
            next_line = first_line + reader.line_num
            if next_line > line + 1 and _swallows_rows(cells, dialect["delimiter"]):
                raise UserError(
                    f"{path}, line {line}: a quote opens here and takes in the rows down to line "
                    f"{next_line - 1}. {_QUOTE_CURE}"
                )
            yield line, cells
            line = next_line
    except csv.Error as error:
        raise UserError(
            f"{path}, line {line}: a cell is longer than the limit of "
            f"{limits.MAX_FIELD_CHARACTERS:,} characters."
            if "field limit" in str(error)
            else f"{path}, line {line}: a quoted cell does not end properly. {_QUOTE_CURE}"
        ) from error


def _swallows_rows(cells: Sequence[str], separator: str) -> bool:
    """Whether a quoted cell's lines would each be a whole row, as when an inch mark closes it."""
    per_row = len(cells) - 1
    for column, cell in enumerate(cells):
        # One separator each side of a line break may be chance, unless an inch mark follows.
        least = 2 if cell[-1:].isdigit() else 4
        if "\n" not in cell or '"' in cell or cell.count(separator) < max(least, per_row):
            continue
        # In prose, a space follows a comma or a semicolon.
        separators = re.compile(rf"{re.escape(separator)}(?! )")
        counts = [len(separators.findall(line)) for line in cell.splitlines() if line]
        expected = [per_row - column, *[per_row] * (len(counts) - 2), column]
        if per_row and counts == expected:
            return True
    return False
