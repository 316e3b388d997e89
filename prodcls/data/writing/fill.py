"""Writes the file of `--fill`: what a shop's importer needs, or else the whole table."""

import collections
import itertools
from collections.abc import Iterable, Iterator, Mapping, Sequence
from pathlib import Path

import pandas as pd

from prodcls.data.formats import streams
from prodcls.data.platforms.base import Importer
from prodcls.data.reader import ProductReader
from prodcls.data.table import Record
from prodcls.data.writing import csv_editing, feed_editing, json_editing, sheet_editing, tables
from prodcls.data.writing.category_cells import CategorySpeller, UnwritableError, category_columns
from prodcls.data.writing.changes import Cells, Changes, Fills, as_text
from prodcls.data.writing.fill_formats import check_fillable, keeps_format, output_format
from prodcls.data.writing.import_rows import ImportRows
from prodcls.errors import UserError
from prodcls.taxonomy import CategoryPath, format_path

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
        self._keeps_format = keeps_format(reader, output)
        self._format = output_format(reader, output)
        self._columns = list(dict.fromkeys([*self._table.columns, *category_columns(reader)]))
        self.is_whole = whole_file or not reader.columns.id
        speller = CategorySpeller(reader, official_ids, for_csv=self._format == "csv")
        self.problems: dict[int, str] = {}
        cells: list[Cells] = []
        for number, path in enumerate(classes):
            try:
                cells.append(speller.spell(path))
            except UnwritableError as error:
                cells.append({})
                self.problems[number] = f"{format_path(path)!r} {error}"
        self.fills = Fills(cells)
        self._rows = ImportRows(reader, self._importer, self._columns, self.fills)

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

    def _write_feed(self, path: Path) -> None:
        kept = None if self.is_whole else self._rows.columns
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
        kept = self._rows.columns
        encoding = self._table.details.get("encoding", "utf-8")
        if not self._keeps_format or self._table.format in ("xlsx", "parquet"):
            records = self._rows.records(for_csv=self._format == "csv")
            tables.write_table(path, _frames(records, kept, self._format))
            return
        if self._table.format == "csv":
            columns = list(dict.fromkeys([*self._columns, *kept]))
            lines = csv_editing.changed_rows(
                self._source, self._table, columns, self.fills, self._rows.places(), kept
            )
        elif self._table.format == "jsonl":
            source_lines = streams.read_lines(self._source, encoding)
            lines = json_editing.changed_lines(source_lines, self.fills, kept)
        else:
            lines = json_editing.array(self._rows.records(), self._importer.json_key)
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


def _frames(records: Iterator[Record], columns: list[str], format: str) -> Iterator[pd.DataFrame]:
    yield pd.DataFrame(columns=columns)
    while chunk := list(itertools.islice(records, _ROWS_AT_ONCE)):
        frame = pd.DataFrame(chunk, columns=columns, dtype=object)
        yield frame if format == "jsonl" else frame.map(as_text)
