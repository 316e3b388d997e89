"""The rows and columns of a table that its importer needs to set some categories."""

from collections.abc import Container, Iterator, Sequence

from prodcls.data.platforms.base import SPACER, Importer, cell
from prodcls.data.reader import ProductReader
from prodcls.data.table import Record, Records
from prodcls.data.writing.category_cells import UnwritableError, category_columns, kept_as_text
from prodcls.data.writing.changes import Changes
from prodcls.errors import UserError


class ImportRows:
    """Picks what to write of the changed products.

    Args:
        columns: The table's, and then any new ones.

    Attributes:
        columns: Those to write, in the table's order unless the importer has its own.
    """

    def __init__(
        self, reader: ProductReader, importer: Importer, columns: Sequence[str], changes: Changes
    ) -> None:
        self._reader = reader
        self._importer = importer
        self._changes = changes
        self._variant_columns = reader.finder.header.find_all(importer.variant_columns)
        needed = columns if importer.whole_rows else self._needed_columns()
        self.columns = list(needed) if importer.by_position else [c for c in columns if c in needed]

    def _needed_columns(self) -> list[str]:
        found = self._reader.columns
        first = self._reader.finder.header.first
        needed = [name if name == SPACER else first(name) for name in self._importer.columns]
        if not any(needed):  # In a plain table, the name tells a reader which product it is.
            needed = [found.id, found.name]
        elif self._reader.table.format in ("json", "jsonl"):  # An API goes by id.
            needed.append(found.id)
        needed += [*category_columns(self._reader), *self._variant_columns]
        return list(dict.fromkeys(filter(None, needed)))

    def _all_records(self) -> Records:
        return self._reader.reopen().records if self._reader.reopen else iter(())

    def places(self) -> Container[int]:
        """Returns the changed rows and, for an importer that wants them, their variants' rows."""
        if self._importer.whole_rows:
            return self._with_following_rows()
        return self._with_variants() if self._variant_columns else self._changes

    def _with_following_rows(self) -> set[int]:
        is_variant = self._reader.variant_test()
        places = set()
        changed_id = None
        for place, record in self._all_records():
            product_id = cell(record, self._reader.columns.id)
            if place in self._changes:
                changed_id = product_id
            elif product_id != changed_id and not is_variant(record):
                changed_id = None
            if changed_id is not None:
                places.add(place)
        return places

    def _with_variants(self) -> set[int]:
        """A row that has the product's id and no option only adds an image, and is left out."""
        places = set(self._changes)
        changed_ids = set()
        for place, record in self._all_records():
            product_id = cell(record, self._reader.columns.id)
            if place in self._changes:
                changed_ids.add(product_id)
            elif product_id in changed_ids and any(cell(record, c) for c in self._variant_columns):
                places.add(place)
        return places

    def records(self, for_csv: bool = False) -> Iterator[Record]:
        """Yields the rows to write, with their new categories.

        Args:
            for_csv: They go from another format into a CSV file.
        """
        places = self.places()
        for place, record in self._all_records():
            if place in places:
                changed = {**record, **self._changes.get(place, {})}
                row = {column: changed.get(column) for column in self.columns}
                yield self._kept_as_text(row, place) if for_csv else row

    def _kept_as_text(self, row: Record, place: int) -> Record:
        importer = self._reader.platform.importer
        if importer is None:  # We read our own apostrophe back.
            return row
        try:
            return {column: kept_as_text(value, importer) for column, value in row.items()}
        except UnwritableError as error:
            raise UserError(
                f"{self._reader.source}, {self._reader.table.unit} {place}: a cell that starts "
                f"with =, +, - or @ {error}, and the shop would keep an escape as part of it. "
                "Fill the shop's own CSV export, or end the output's name in .xlsx."
            ) from None
