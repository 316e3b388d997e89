"""Streams the products of one table."""

import contextlib
import dataclasses
import itertools
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path

import numpy as np
import pyarrow.compute as pc

from prodcls.config import ReadOptions
from prodcls.data.blocks import Block, RowError, blocks_of
from prodcls.data.columns import ColumnFinder, Columns, Wanted, header_score
from prodcls.data.formats import open_table
from prodcls.data.groups import GroupReader
from prodcls.data.ids import ROW_ID, ProductIds
from prodcls.data.label_reader import LabelReader
from prodcls.data.mapping import columns_under_taxonomy
from prodcls.data.notation import Notation
from prodcls.data.platforms import PLAIN_TABLE, find_platform
from prodcls.data.platforms.base import CategoryColumn, RowTest
from prodcls.data.product import Product, ProductBatch
from prodcls.data.sample import Sample
from prodcls.data.table import Table
from prodcls.data.taxonomy_file import TaxonomyFile
from prodcls.data.text import cell_text
from prodcls.data.text_columns import is_blank
from prodcls.data.text_reader import TextReader
from prodcls.errors import UserError
from prodcls.plurals import counted
from prodcls.taxonomy import CategoryPath

NOTHING_REMEMBERED = Columns()
_TOTAL = r"^\s*((grand |sub-?)?total[es]?|sum(me)?|gesamt|итого):?\s*$"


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
        return itertools.chain.from_iterable(self.batches(start, stop))

    def batches(self, start: int = 0, stop: int | None = None) -> Iterator[ProductBatch]:
        """Does what `between` does, in columns."""
        with self._placing_errors():
            for ids, block in self._blocks():
                first = self.products - len(ids)
                wanted = slice(max(0, start - first), None if stop is None else stop - first)
                if len(rows := np.arange(len(ids))[wanted]):
                    yield self._batch(ids[wanted], block.take(rows))
                if stop is not None and self.products >= stop:
                    break
            if doubt := self.labels.find_doubt():
                raise RowError(*doubt)

    def count(self) -> int:
        """Reads to the end quickly, checking the rows and their ids but taking no text."""
        with self._placing_errors():
            return sum(len(ids) for ids, _ in self._blocks())

    @contextlib.contextmanager
    def _placing_errors(self) -> Iterator[None]:
        try:
            yield
        except RowError as error:
            raise UserError(f"{self.source}, {self.table.unit} {error.place}: {error}.") from None

    def _blocks(self) -> Iterator[tuple[list[str], Block]]:
        """The products' ids, and the first row of each."""
        column_count = len(self.finder.header.keys)
        is_variant = self.variant_test()
        last_needed = self._last_needed_column()
        known_ids = ProductIds(self.platform.ids_repeat, self.table.unit)
        for rows in blocks_of(self.table):
            if rows.column_count > column_count:  # JSON may bring a key late.
                column_count = rows.column_count
                self._take_in_new_columns()
            block = rows = self._without_totals(rows)
            if self.platform.variants:
                records = block.records(self.table.columns)
                block = block.take(np.flatnonzero([not is_variant(record) for record in records]))
            ids, block = self._with_ids(block, known_ids)
            if last_needed and (short := block.first_without(last_needed)):
                problem = f"{counted(len(short[1]), 'cell')} under {column_count} headings"
                raise RowError(short[0], f"{problem}. Add the missing cells, empty or not")
            self.joined_rows += len(rows) - len(ids)
            self.products += len(ids)
            yield ids, block
        if not self.products:
            raise UserError(f"{self.source} holds no products.")

    def _without_totals(self, block: Block) -> Block:
        """Leaves out a spreadsheet's rows of sums, which have no text, no label and no real id."""
        found = self.columns
        if not (found.id and found.name and self.table.format in ("csv", "xlsx")):
            return block
        is_total = pc.match_substring_regex(block.texts(found.id), _TOTAL, ignore_case=True)
        rows = np.flatnonzero(is_total)
        if not len(rows):
            return block
        candidates = block.take(rows)
        names, descriptions, _ = self._texts.read(candidates)
        cells = [names, descriptions, *map(candidates.texts, found.category)]
        is_empty = np.all([is_blank(column) for column in cells], axis=0)
        return block.take(np.setdiff1d(np.arange(len(block)), rows[is_empty]))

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

    def _with_ids(self, block: Block, known: ProductIds) -> tuple[list[str], Block]:
        """Leaves out the further rows of earlier products."""
        first = self.products + 1
        if not self.columns.id:
            return list(map(str, range(first, first + len(block)))), block
        cells = self._texts.cells(block, self.columns.id).to_pylist()
        ids, rows = known.take(cells, block.places, first)
        return ids, block.take(rows)

    def _batch(self, ids: list[str], block: Block) -> ProductBatch:
        texts = self._texts.read(block)
        labels, numbers = self.labels.read(block)
        is_in_several = np.array([bool(label.other_paths) for label in labels])
        self.in_several_categories += int(is_in_several[numbers].sum())
        return ProductBatch(ids, *texts, labels, numbers, block.places, self._groups.read(block))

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
