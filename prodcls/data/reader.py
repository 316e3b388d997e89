"""Streams the products of one table."""

import contextlib
import dataclasses
import itertools
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

from prodcls.config import ReadOptions
from prodcls.data.columns import ColumnFinder, Columns, Wanted, header_score
from prodcls.data.formats import open_table
from prodcls.data.groups import GroupReader
from prodcls.data.ids import ROW_ID, ProductIds
from prodcls.data.label_reader import LabelReader
from prodcls.data.mapping import columns_under_taxonomy
from prodcls.data.notation import Notation
from prodcls.data.platforms import PLAIN_TABLE, find_platform
from prodcls.data.platforms.base import CategoryColumn, RowTest
from prodcls.data.sample import Sample
from prodcls.data.table import Record, Table
from prodcls.data.taxonomy_file import TaxonomyFile
from prodcls.data.text import cell_text
from prodcls.data.text_reader import TextReader
from prodcls.errors import UserError
from prodcls.plurals import counted
from prodcls.taxonomy import CategoryPath

NOTHING_REMEMBERED = Columns()


class Product(NamedTuple):
    """One product, with its text made plain.

    Attributes:
        extra: The text of the extra columns.
        path: Its main category; empty if it has no label.
        place: Its line or row in the file.
        other_paths: Further categories that it is in.
        group: Shared by products that are variants of one another, such as an item_group_id.
    """

    id: str
    name: str
    description: str
    extra: str
    path: CategoryPath
    place: int
    other_paths: tuple[CategoryPath, ...] = ()
    group: str = ""


class ProductReader:
    """Iterates once over a table's products, and counts what it met.

    Args:
        source: The table's name, for messages.
        remembered: The columns that a model was trained on; they serve where the table has them.
        wanted: The parts to read besides the id. The other columns may be missing or unclear.
        notation: How the model's training file wrote categories.
        reopen: Opens the table anew, for what its first records do not show.

    Example:
        reader = ProductReader.open(Path("export.csv"), ReadOptions())
        unlabelled = [product.name for product in reader if not product.path]
    """

    def __init__(
        self,
        source: str,
        table: Table,
        options: ReadOptions,
        remembered: Columns = NOTHING_REMEMBERED,
        wanted: Wanted = "all",
        notation: Notation | None = None,
        reopen: Callable[[], Table] | None = None,
    ) -> None:
        if not any(table.columns):
            raise UserError(f"{source} holds no products.")
        self.source = source
        self.table = table
        self.reopen = reopen
        self._options = options
        self._remembered = remembered
        self._remembered_notation = notation
        self._wanted = wanted
        # A DataFrame's rows answer to the caller's labels one for one.
        is_frame = table.format == "frame"
        self.platform = PLAIN_TABLE if is_frame else find_platform(table, options.platform)
        if self.platform.adapt:
            self.platform.adapt(table)
        self.taxonomy = TaxonomyFile(options.taxonomy) if options.taxonomy else None
        self._sample = Sample(table, self.platform, reopen)
        self._find_columns()
        self.labels = self._label_reader()
        self.products = 0
        self.joined_rows = 0
        self.in_several_categories = 0

    @classmethod
    def open(
        cls,
        path: Path,
        options: ReadOptions,
        remembered: Columns = NOTHING_REMEMBERED,
        wanted: Wanted = "all",
        notation: Notation | None = None,
    ) -> "ProductReader":
        """Returns a reader for a file of any format."""

        def score(row: Sequence[str]) -> int:
            return header_score(row, options, remembered)

        def reopen() -> Table:
            return open_table(path, options.encoding, score, options.column_names)

        return cls(str(path), reopen(), options, remembered, wanted, notation, reopen)

    def _find_columns(self) -> None:
        self.finder = ColumnFinder(
            self.source, self.table.columns, self.platform, lambda c: bool(self._sample.labels(c))
        )
        self.columns = self.finder.find(self._options, self._remembered, self._wanted)
        if self.taxonomy and self._wanted == "all" and not self._options.category_columns:
            self.columns = columns_under_taxonomy(
                self.columns, self.taxonomy, self.platform, self.finder.header, self._sample
            )
        if self.table.format == "frame":
            self.columns = dataclasses.replace(self.columns, id="")
        self._groups = GroupReader(self.finder.header, self.platform, self.columns.id)
        self._texts = TextReader(
            self.columns, self.finder.header, self.platform, self._options, self.table.format
        )

    def _label_reader(self) -> LabelReader:
        columns = self.columns.category
        is_one = len(columns) == 1
        declared = self.platform.category_column(columns[0]) if is_one else None
        if not columns and self.platform.categories:
            declared = self.platform.categories[0]
        has_separator_flag = self._options.step_separator or self._options.list_separator
        if has_separator_flag and len(columns) > 1:
            raise UserError(
                f"{self.source} has a column for each level, which is not split. "
                "Leave --step_separator and --list_separator out."
            )
        return LabelReader(
            columns,
            self._sample,
            declared or CategoryColumn(""),
            self.table.format,
            self._options,
            self.taxonomy,
            self._remembered_notation if columns == self._remembered.category else None,
        )

    @property
    def notation(self) -> Notation:
        """How the table spells categories."""
        return self.labels.notation

    @property
    def tree(self) -> list[CategoryPath]:
        """The nodes of --taxonomy that --max_depth keeps."""
        nodes = self.taxonomy.nodes if self.taxonomy else []
        return [node for node in nodes if len(node) <= (self._options.max_depth or len(node))]

    def other_category_column(self) -> str:
        """Returns another of the platform's columns that has several categories, if any."""
        for column in self.finder.platform_categories():
            is_unused = column not in (*self.columns.category, *self.columns.extra)
            values = {cell_text(record.get(column)) for record in self._sample.records}
            if is_unused and len(values - {""}) > 1:
                return column
        return ""

    def require_columns(self, flag: str, names: Sequence[str]) -> None:
        """Refuses a flag that names a missing column, though its cells are not wanted."""
        self.finder.named(names, flag)

    def has_own_id(self, product_id: str) -> bool:
        """Whether the product's id is the file's, and not its row's number."""
        return bool(self.columns.id) and not product_id.startswith(ROW_ID)

    def variant_test(self) -> RowTest:
        """Returns the test for a row that the platform marks as part of another row's product."""
        if self.platform.variants is None:
            return lambda record: False
        return self.platform.variants(self.finder.header, self._sample.scan)

    def __iter__(self) -> Iterator[Product]:
        return self.between(0, None)

    def between(self, start: int, stop: int | None) -> Iterator[Product]:
        """Yields the products from number `start`, counted from 0, up to `stop`."""
        for product_id, record, place in itertools.islice(self._records(), start, stop):
            try:
                product = self._product(product_id, record, place)
            except ValueError as error:
                raise self._error(place, error) from None
            yield product
        if doubt := self.labels.find_doubt():
            raise self._error(*doubt)

    def count(self) -> int:
        """Reads to the end quickly, checking the rows and their ids but taking no text."""
        return sum(1 for _ in self._records())

    def _error(self, place: int, problem: object) -> UserError:
        return UserError(f"{self.source}, {self.table.unit} {place}: {problem}.")

    def _records(self) -> Iterator[tuple[str, Record, int]]:
        """Each product's id, first record and place."""
        column_count = len(self.finder.header.keys)
        is_variant = self.variant_test()
        last_needed = self._last_needed_column()
        with contextlib.closing(ProductIds(self.platform.ids_repeat, self.table.unit)) as ids:
            for place, record in self.table.records:
                if len(self.table.columns) > column_count:  # JSON may bring a key late.
                    column_count = len(self.table.columns)
                    self._take_in_new_columns()
                product_id = None
                if not is_variant(record):
                    product_id = self._new_id(record, place, ids)
                if product_id is None:
                    self.joined_rows += 1
                    continue
                if last_needed and last_needed not in record:
                    raise self._too_short(place, record)
                self.products += 1
                yield product_id, record, place
        if not self.products:
            raise UserError(f"{self.source} holds no products.")

    def _take_in_new_columns(self) -> None:
        self._find_columns()
        if self.columns.category != self.labels.columns:
            self.labels = self._label_reader()

    def _last_needed_column(self) -> str:
        """The column that every row of a CSV file must reach.

        In a plain table, the missing cell of a short row could be any. A platform's own exporter
        leaves out only the last ones: WooCommerce adds columns as it meets new attributes.
        """
        if self.table.format != "csv":
            return ""
        needed = [name for name in self.table.columns if name and not name.startswith(".")]
        if self.platform.importer:
            found = self.columns
            read = {found.id, found.name, *found.description, *found.category, *found.extra}
            needed = [name for name in needed if name in read]
        return needed[-1] if needed else ""

    def _too_short(self, place: int, record: Record) -> UserError:
        problem = f"{counted(len(record), 'cell')} under {len(self.table.columns)} headings"
        return self._error(place, f"{problem}. Add the missing cells, empty or not")

    def _new_id(self, record: Record, place: int, ids: ProductIds) -> str | None:
        """None for a further row of another product."""
        if not self.columns.id:
            return str(self.products + 1)
        try:
            return ids.take(self._texts.cell(record, self.columns.id), place, self.products + 1)
        except ValueError as error:
            raise self._error(place, error) from None

    def _product(self, product_id: str, record: Record, place: int) -> Product:
        name, description, extra = self._texts.read(record)
        label = self.labels.read(record, place)
        self.in_several_categories += bool(label.other_paths)
        group = self._groups.read(record)
        return Product(
            product_id, name, description, extra, label.path, place, label.other_paths, group
        )

    def describe(self) -> str:
        """Returns one line on what was read, once it has been."""
        parts = [counted(self.products, "product")]
        if self.joined_rows:
            parts.append(f"{counted(self.joined_rows, 'further row')} of theirs")
        if self.in_several_categories:
            parts.append(f"{self.in_several_categories:,} in several categories")
        platform = f" ({self.platform.name})" if self.platform.name else ""
        text_columns = [self.columns.name, *self.columns.description, *self.columns.extra]
        return f"{self.source}{platform}: {', '.join(parts)}; text from {', '.join(text_columns)}"
