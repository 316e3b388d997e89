"""Writes a user's table back with categories filled in and all else as it was."""

import array
import bisect
import collections
import itertools
import json
import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any

from prodcls.data.categories import Notation
from prodcls.data.formats import delimited, json_records, streams
from prodcls.data.reader import ProductReader
from prodcls.data.text import escape_formula
from prodcls.data.writing import sheet_editing, tables
from prodcls.errors import UserError
from prodcls.taxonomy import CategoryPath

# For each place in the file, the new value of each category column.
Changes = Mapping[int, Mapping[str, Any]]

_NEW_COLUMN = "category"
_SUFFIXES = {"csv": (".csv", ".tsv", ".txt"), "xlsx": (".xlsx",), "jsonl": (".jsonl", ".json")}


class Fills(Changes):
    """Changes that take eight bytes for each filled row. Places must be added in rising order.

    Args:
        cells: For each class, the cells that spell it.
    """

    def __init__(self, cells: Sequence[Mapping[str, Any]]) -> None:
        self._places = array.array("I")
        self._classes = array.array("I")
        self._cells = cells

    def add(self, places: Iterable[int], classes: Iterable[int]) -> None:
        self._places.extend(places)
        self._classes.extend(classes)

    def __getitem__(self, place: int) -> Mapping[str, Any]:
        at = bisect.bisect_left(self._places, place)
        if at == len(self) or self._places[at] != place:
            raise KeyError(place)
        return self._cells[self._classes[at]]

    def __iter__(self) -> Iterator[int]:
        return iter(self._places)

    def __len__(self) -> int:
        return len(self._places)


def check_fillable(reader: ProductReader, output: Path) -> None:
    if reader.table.format not in _SUFFIXES:
        raise UserError(
            f"--fill writes back CSV, xlsx and JSON Lines, and {reader.source} is none of them. "
            "Leave --fill out to get a table of predictions."
        )
    own = _SUFFIXES[reader.table.format]
    if tables.table_suffix(output) in set(itertools.chain(*_SUFFIXES.values())) - set(own):
        raise UserError(f"--fill keeps the input's format, so end the output's name in {own[0]}.")


def category_cells(
    reader: ProductReader, path: CategoryPath, notation: Notation, official_id: str
) -> dict[str, Any]:
    """A path as the table would write it."""
    columns = reader.columns.category or (_NEW_COLUMN,)
    if len(columns) > 1:
        return dict(zip(columns, path, strict=False))
    if notation.as_id and official_id:
        return {columns[0]: official_id}
    return {columns[0]: notation.write(path, reader.platform.comma_lists)}


def write_filled(reader: ProductReader, changes: Changes, output: Path) -> None:
    source = Path(reader.source)
    details = reader.table.details
    columns = list(reader.table.columns)
    if not reader.columns.category and reader.table.format != "jsonl":
        columns.append(_NEW_COLUMN)
        heading = {details["header_line"]: {_NEW_COLUMN: _NEW_COLUMN}}
        changes = collections.ChainMap(heading, changes)  # type: ignore[arg-type]
    if reader.table.format == "xlsx":
        texts = {
            row: {columns.index(column) + 1: _as_text(value) for column, value in cells.items()}
            for row, cells in changes.items()
        }
        sheet_editing.copy_with_texts(source, details["sheet_part"], texts, output)
        return
    lines = streams.read_lines(source, details["encoding"])
    if reader.table.format == "csv":
        lines = _fill_rows(lines, reader, columns, changes)
    else:
        lines = _fill_json_lines(lines, changes)
    try:
        with tables.create_text(output, details["encoding"]) as file:
            file.writelines(lines)
    except UnicodeEncodeError as error:
        raise UserError(
            f"A category has {error.object[error.start]!r}, which {source}'s encoding "
            f"({details['encoding']}) lacks. Save the file as UTF-8 first."
        ) from error


def _line_end(line: str) -> str:
    return line[len(line.rstrip("\r\n")) :]


def _as_text(value: Any) -> str:
    return value if isinstance(value, str) else json.dumps(value, ensure_ascii=False)


def _fill_rows(
    lines: Iterator[str], reader: ProductReader, columns: list[str], changes: Changes
) -> Iterator[str]:
    """Rows that do not change are passed on letter for letter."""
    dialect = reader.table.details["dialect"]
    header_line = reader.table.details["header_line"]
    yield from itertools.islice(lines, header_line - 1)
    raw: list[str] = []

    def recorded() -> Iterator[str]:
        for line in lines:
            raw.append(line)
            yield line

    widened = len(columns) > len(reader.table.columns)
    for place, cells in delimited.split_rows(recorded(), dialect, Path(reader.source), header_line):
        if place in changes or (widened and cells):
            cells += [""] * (len(columns) - len(cells))
            for column, value in changes.get(place, {}).items():
                cells[columns.index(column)] = escape_formula(_as_text(value))
            yield tables.csv_row(cells, dialect["delimiter"]) + _line_end(raw[-1])
        else:
            yield from raw
        raw.clear()


def _fill_json_lines(lines: Iterator[str], changes: Changes) -> Iterator[str]:
    for place, line in enumerate(lines, 1):
        if place in changes:
            record = {**json_records.parse_line(line), **changes[place]}
            # Escapes stay escapes: one may be half a character, which cannot be written out.
            escaped = bool(re.search(r"\\u[0-9a-fA-F]{4}", line))
            literal = json_records.is_python_literal(line)
            text = repr(record) if literal else json.dumps(record, ensure_ascii=escaped)
            line = text + _line_end(line)
        yield line
