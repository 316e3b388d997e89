"""Copies a CSV file's rows with some cells changed, and the others spelled as they were."""

import itertools
from collections.abc import Container, Iterator, Sequence
from pathlib import Path
from typing import Any, NamedTuple

from prodcls.data.formats import delimited, streams
from prodcls.data.table import Table
from prodcls.data.writing.changes import Cells, Changes, as_text


class _Row(NamedTuple):
    place: int
    cells: list[str]
    text: str  # As in the file, with its line end.


def whole_file(source: Path, table: Table, columns: list[str], changes: Changes) -> Iterator[str]:
    """Yields every line. `columns` are the table's, and then any new ones."""
    header_line = table.details["header_line"]
    headings = {column: column for column in columns[len(table.columns) :]}
    lines = streams.read_lines(source, table.details["encoding"])
    yield from itertools.islice(lines, max(0, header_line - 1))
    for row in _rows(lines, source, table):
        cells = headings if row.place == header_line else changes.get(row.place, {})
        if cells or (headings and row.cells):
            spellings = _edited(row, columns, cells, table.details["dialect"])
            yield table.details["dialect"]["delimiter"].join(spellings) + _line_end(row.text)
        else:
            yield row.text


def changed_rows(
    source: Path,
    table: Table,
    columns: list[str],
    changes: Changes,
    places: Container[int],
    kept: Sequence[str],
) -> Iterator[str]:
    """Yields the header and the rows at `places`, with only the `kept` columns."""
    dialect = table.details["dialect"]
    header_line = table.details["header_line"]
    positions = list(map(columns.index, kept))
    lines = streams.read_lines(source, table.details["encoding"])
    rows = _rows(itertools.islice(lines, max(0, header_line - 1), None), source, table)
    header = next(rows) if header_line else _Row(0, [], "\n")
    headings = {column: column for column in columns[len(header.cells) :]}
    line_end = _line_end(header.text) or "\n"

    def line(row: _Row, cells: Cells) -> str:
        spellings = _edited(row, columns, cells, dialect)
        return dialect["delimiter"].join(spellings[n] for n in positions) + line_end

    yield line(header, headings)
    yield from (line(row, changes.get(row.place, {})) for row in rows if row.place in places)


def _rows(lines: Iterator[str], source: Path, table: Table) -> Iterator[_Row]:
    consumed: list[str] = []

    def recorded() -> Iterator[str]:
        for line in lines:
            consumed.append(line)
            yield line

    first = max(1, table.details["header_line"])
    for place, cells in delimited.split_rows(recorded(), table.details["dialect"], source, first):
        yield _Row(place, cells, "".join(consumed))
        consumed.clear()


def _line_end(line: str) -> str:
    return line[len(line.rstrip("\r\n")) :]


def _spellings(row: _Row, is_padded: bool) -> list[str]:
    """Each cell as it stands in the row's text, with its quotes."""
    spellings = []
    start = 0
    for cell in row.cells:
        end = start
        while is_padded and row.text.startswith(" ", end):
            end += 1
        is_quoted = row.text.startswith('"', end)
        end += len(cell) + (cell.count('"') + 2 if is_quoted else 0)
        spellings.append(row.text[start:end])
        start = end + 1
    return spellings


def _edited(row: _Row, columns: list[str], cells: Cells, dialect: dict[str, Any]) -> list[str]:
    spellings = _spellings(row, dialect["skipinitialspace"])
    spellings += [""] * (len(columns) - len(spellings))
    for column, value in cells.items():
        position = columns.index(column)
        text = as_text(value)
        was_quoted = spellings[position].startswith('"')
        needs_quotes = text.startswith(" ") or any(
            c in text for c in f'"\r\n{dialect["delimiter"]}'
        )
        quoted = '"' + text.replace('"', '""') + '"'
        spellings[position] = quoted if was_quoted or needs_quotes else text
    return spellings
