"""Writes the file of `--fill`: what a shop's importer needs, or else the whole table."""

import collections
import itertools
from collections.abc import Container, Iterable, Iterator, Mapping, Sequence
from pathlib import Path

import pandas as pd

from prodcls.data.formats import streams
from prodcls.data.platforms.base import Importer, cell
from prodcls.data.reader import ProductReader
from prodcls.data.table import Record, Records
from prodcls.data.writing import csv_editing, feed_editing, json_editing, sheet_editing, tables
from prodcls.data.writing.category_cells import CategorySpeller, UnwritableError, category_columns
from prodcls.data.writing.changes import Cells, Changes, Fills, as_text
from prodcls.errors import UserError
from prodcls.taxonomy import CategoryPath, format_path

_SUFFIXES = {
    "csv": (".csv", ".tsv", ".txt"),
    "xlsx": (".xlsx",),
    "jsonl": (".jsonl", ".json"),
    "json": (".json",),
    "xml": (".xml", ".yml", ".rss", ".atom"),
    "parquet": (".parquet",),
}
_COPIED_WHOLE = ("csv", "xlsx", "jsonl", "xml")
_ROWS_AT_ONCE = 4096


class FilledFile:
    """Collects the categories to fill into one table, and writes them.

    Args:
        reader: The table's reader, once it has been read.
        output: The file's final name, whose suffix gives its format.
        classes: The categories that may be filled in.
        official_ids: Their ids in a published taxonomy, if any.
        whole_file: Write every row and column, and not only what an importer needs.

    Attributes:
        is_whole: Whether all is written. So it is with no ids, by which to find rows again.
        problems: For each of the classes that the table cannot hold, a sentence on why.
        fills: The categories so far.

    Example:
        filled = FilledFile(reader, Path("filled.csv"), [("Home", "Mugs")], {}, whole_file=False)
        filled.fills.add(places=[7], classes=[0])
        filled.write(Path("filled.csv"))
    """

    def __init__(
        self,
        reader: ProductReader,
        output: Path,
        classes: Sequence[CategoryPath],
        official_ids: Mapping[CategoryPath, str],
        whole_file: bool,
    ) -> None:
        check_fillable(reader, output, whole_file)
        self._reader = reader
        self._table = reader.table
        self._source = Path(reader.source)
        self._importer = reader.platform.importer or Importer(())
        self._keeps_format = _keeps_format(reader, output)
        self._columns = list(dict.fromkeys([*self._table.columns, *category_columns(reader)]))
        self.is_whole = whole_file or not reader.columns.id
        suffix = tables.table_suffix(output)
        for_csv = self._table.format == "csv" if self._keeps_format else suffix in _SUFFIXES["csv"]
        speller = CategorySpeller(reader, official_ids, for_csv)
        self.problems: dict[int, str] = {}
        cells: list[Cells] = []
        for number, path in enumerate(classes):
            try:
                cells.append(speller.spell(path))
            except UnwritableError as error:
                cells.append({})
                self.problems[number] = f"{format_path(path)!r} {error}"
        self.fills = Fills(cells)

    def can_find(self, product_id: str) -> bool:
        """Whether an importer would find the product. A row with no id makes it add a new one."""
        needs_id = not self.is_whole and self._reader.platform.importer is not None
        return not needs_id or self._reader.has_own_id(product_id)

    def write(self, path: Path) -> None:
        """Writes the file under a name that ends as `output` does."""
        if self._table.format == "xml" and self._keeps_format:
            self._write_feed(path)
        elif self.is_whole:
            self._write_whole(path)
        else:
            self._write_changes(path)

    def _kept_columns(self) -> list[str]:
        """In the table's order. In a plain table, the name tells a reader which product it is."""
        if self._importer.whole_rows:
            return self._columns
        found = self._reader.columns
        needed = set(map(self._reader.finder.header.first, self._importer.columns)) - {""}
        if not needed:
            needed = {found.id, found.name}
        needed.update(category_columns(self._reader))
        return [column for column in self._columns if column in needed]

    def _write_feed(self, path: Path) -> None:
        kept = None if self.is_whole else self._kept_columns()
        encoding = self._table.details["encoding"]
        with tables.create_text(path) as file:
            namespace = self._importer.xml_namespace
            feed_editing.copy_feed(self._source, encoding, self.fills, kept, namespace, file)

    def _write_whole(self, path: Path) -> None:
        if self._table.format == "xlsx":
            self._write_workbook(path)
            return
        encoding = self._table.details["encoding"]
        if self._table.format == "csv":
            lines = csv_editing.whole_file(self._source, self._table, self._columns, self.fills)
        else:
            lines = json_editing.whole_file(streams.read_lines(self._source, encoding), self.fills)
        self._write_lines(path, lines, encoding)

    def _write_workbook(self, path: Path) -> None:
        changes: Changes = self.fills
        new_columns = self._columns[len(self._table.columns) :]
        if new_columns and (header_line := self._table.details["header_line"]):
            headings = {header_line: {column: column for column in new_columns}}
            changes = collections.ChainMap(headings, self.fills)  # type: ignore[arg-type]
        texts = {
            row: {self._columns.index(name) + 1: as_text(value) for name, value in cells.items()}
            for row, cells in changes.items()
        }
        sheet_editing.copy_with_texts(self._source, self._table.details["sheet_part"], texts, path)

    def _write_changes(self, path: Path) -> None:
        kept = self._kept_columns()
        encoding = self._table.details.get("encoding", "utf-8")
        if not self._keeps_format or self._table.format in ("xlsx", "parquet"):
            tables.write_table(path, _frames(self._changed_records(kept), kept, path))
            return
        if self._table.format == "csv":
            lines = csv_editing.changed_rows(
                self._source, self._table, self._columns, self.fills, self._places(), kept
            )
        elif self._table.format == "jsonl":
            source_lines = streams.read_lines(self._source, encoding)
            lines = json_editing.changed_lines(source_lines, self.fills, kept)
        else:
            lines = json_editing.array(self._changed_records(kept), self._importer.json_key)
        # A shop's importer reads UTF-8, whatever a spreadsheet has made of its export.
        if self._reader.platform.importer and not encoding.startswith("utf-8"):
            encoding = "utf-8"
        self._write_lines(path, lines, encoding)

    def _write_lines(self, path: Path, lines: Iterable[str], encoding: str) -> None:
        try:
            with tables.create_text(path, encoding) as file:
                file.writelines(lines)
        except UnicodeEncodeError as error:
            raise UserError(
                f"A category has {error.object[error.start]!r}, which {self._source}'s encoding "
                f"({encoding}) lacks. Save the file as UTF-8 first."
            ) from error

    def _records(self) -> Records:
        return self._reader.reopen().records if self._reader.reopen else iter(())

    def _places(self) -> Container[int]:
        """The changed rows and, for an importer that wants them, their variants' rows."""
        if not self._importer.whole_rows:
            return self.fills
        is_variant = self._reader.variant_test()
        places = set()
        changed_id = None
        for place, record in self._records():
            product_id = cell(record, self._reader.columns.id)
            if place in self.fills:
                changed_id = product_id
            elif product_id != changed_id and not is_variant(record):
                changed_id = None
            if changed_id is not None:
                places.add(place)
        return places

    def _changed_records(self, kept: Sequence[str]) -> Iterator[Record]:
        places = self._places()
        for place, record in self._records():
            if place in places:
                changed = {**record, **self.fills.get(place, {})}
                yield {column: changed.get(column) for column in kept}


def _keeps_format(reader: ProductReader, output: Path) -> bool:
    suffix = tables.table_suffix(output)
    is_known = any(suffix in suffixes for suffixes in _SUFFIXES.values())
    return suffix in _SUFFIXES[reader.table.format] or not is_known


def check_fillable(reader: ProductReader, output: Path, whole_file: bool) -> None:
    """Refuses an output that could not be written for this table."""
    format = reader.table.format
    is_whole = whole_file or not reader.columns.id
    if is_whole and format not in _COPIED_WHOLE:
        cure = "Leave --whole_file out" if reader.columns.id else "Name its ids with --id_column"
        raise UserError(
            f"--fill copies only CSV, xlsx, JSON Lines and XML whole, and {reader.source} is none "
            f"of them. {cure}, to get the changed products."
        )
    importer = reader.platform.importer
    must_keep_format = is_whole or (importer is not None and bool(importer.json_key))
    if must_keep_format and not _keeps_format(reader, output):
        suffix = _SUFFIXES[format][0]
        raise UserError(f"--fill keeps this input's format, so end the output's name in {suffix}.")
    if format == "parquet" or not _keeps_format(reader, output):
        tables.check_table_name(output)


def _frames(records: Iterator[Record], columns: list[str], path: Path) -> Iterator[pd.DataFrame]:
    holds_lists = tables.table_suffix(path) in _SUFFIXES["jsonl"]
    yield pd.DataFrame(columns=columns)
    while chunk := list(itertools.islice(records, _ROWS_AT_ONCE)):
        frame = pd.DataFrame(chunk, columns=columns, dtype=object)
        yield frame if holds_lists else frame.map(as_text)
