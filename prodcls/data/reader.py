"""Streams the products of one table."""

import contextlib
import dataclasses
import functools
import itertools
from collections import Counter
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any, NamedTuple

from prodcls.config import ReadOptions
from prodcls.data import categories, limits, text
from prodcls.data.categories import Label, Notation
from prodcls.data.columns import ColumnFinder, Columns, Wanted, header_score
from prodcls.data.first_places import FirstPlaces
from prodcls.data.formats import open_table
from prodcls.data.formats.table import Record, Table
from prodcls.data.platforms import Platform, find_platform
from prodcls.data.taxonomy_file import TaxonomyFile
from prodcls.errors import UserError
from prodcls.taxonomy import CategoryPath

_CACHED_LABELS = 100_000
NOTHING_REMEMBERED = Columns()


class Product(NamedTuple):
    id: str
    name: str
    description: str
    extra: str
    path: CategoryPath  # Empty if it has no label.
    place: int  # Its line or row in the file.
    other_paths: tuple[CategoryPath, ...] = ()  # Further categories that it is in.
    group: str = ""  # Shared by rows that are variants of one product, such as an item_group_id.


class ProductReader:
    """Iterates once over a table's products, and counts what it met.

    Args:
        source: The table's name, for messages.
        remembered: The columns that a model was trained on; they serve where the table has them.
        wanted: The parts to read besides the id. The other columns may be missing or unclear.
    """

    def __init__(
        self,
        source: str,
        table: Table,
        options: ReadOptions,
        remembered: Columns = NOTHING_REMEMBERED,
        wanted: Wanted = "all",
    ) -> None:
        if not any(table.columns):
            raise UserError(f"{source} holds no products.")
        self.source = source
        self.table = table
        self._options = options
        self.finder = ColumnFinder(source, table.columns)
        self._remembered = remembered
        self._wanted = wanted
        self.columns = self._find_columns()
        # A DataFrame's rows answer to the caller's labels one for one.
        self.platform = Platform() if table.format == "frame" else find_platform(self.finder)
        self._group_column = self.finder.usual(["itemgroupid"], "id_column")
        self.taxonomy = TaxonomyFile(Path(options.taxonomy)) if options.taxonomy else None
        self.products = self.joined_rows = self.in_several_categories = 0
        self._notations: Counter[Notation] = Counter()
        self._cached_label = functools.lru_cache(_CACHED_LABELS)(self._label)

    @classmethod
    def open(
        cls,
        path: Path,
        options: ReadOptions,
        remembered: Columns = NOTHING_REMEMBERED,
        wanted: Wanted = "all",
    ) -> "ProductReader":
        table = open_table(
            path, options.encoding, lambda row: header_score(row, options, remembered)
        )
        return cls(str(path), table, options, remembered, wanted)

    def _find_columns(self) -> Columns:
        finder = ColumnFinder(self.source, self.table.columns)
        found = finder.find(self._options, self._remembered, self._wanted)
        return dataclasses.replace(found, id="") if self.table.format == "frame" else found

    def require_columns(self, flag: str, names: Iterable[str]) -> None:
        """Refuses a flag that names a missing column, though its cells are not wanted."""
        for name in filter(None, names):
            self.finder.named(name, flag)

    def __iter__(self) -> Iterator[Product]:
        return self.between(0, None)

    def between(self, start: int, stop: int | None) -> Iterator[Product]:
        """The products from number `start`, counted from 0, up to `stop`."""
        for product_id, record, place in itertools.islice(self._records(), start, stop):
            try:
                product = self._product(product_id, record, place)
            except ValueError as error:
                raise self._error(place, error) from None
            yield product

    def count(self) -> int:
        """Reads to the end quickly, checking the rows and their ids but taking no text."""
        return sum(1 for _ in self._records())

    def _error(self, place: int, problem: ValueError) -> UserError:
        return UserError(f"{self.source}, {self.table.unit} {place}: {problem}.")

    def _records(self) -> Iterator[tuple[str, Record, int]]:
        """Each product's id, first record and place."""
        column_count = len(self.table.columns)
        with contextlib.closing(FirstPlaces()) as first_places:
            for place, record in self.table.records:
                if len(self.table.columns) > column_count:  # JSON may bring a key late.
                    column_count = len(self.table.columns)
                    self.columns = self._find_columns()
                try:
                    product_id = self._new_id(record, place, first_places)
                except ValueError as error:
                    raise self._error(place, error) from None
                if product_id is None:
                    self.joined_rows += 1
                else:
                    self.products += 1
                    yield product_id, record, place
        if not self.products:
            raise UserError(f"{self.source} holds no products.")

    def _new_id(self, record: Record, place: int, first_places: FirstPlaces) -> str | None:
        """None for a further row of another product."""
        if self.platform.is_variant and self.platform.is_variant(record):
            return None
        if not self.columns.id:
            return str(self.products + 1)
        product_id = self._cell(record, self.columns.id).strip() or f"row {self.products + 1}"
        first_place = first_places.note(product_id, place)
        if first_place != place and not self.platform.ids_repeat:
            raise ValueError(
                f"the id {product_id!r} is also on {self.table.unit} {first_place}. "
                "Remove one of them, or choose another column with --id_column"
            )
        return product_id if first_place == place else None

    def _product(self, product_id: str, record: Record, place: int) -> Product:
        columns = self.columns
        description = " ".join([self._cell(record, column) for column in columns.description])
        if self.platform.escaped_newlines:
            description = description.replace("\\n", " ")
        label = self._read_label(record)
        return Product(
            product_id,
            text.plain_text(self._cell(record, columns.name)) if columns.name else "",
            text.plain_description(description),
            text.plain_text(" ".join([self._cell(record, column) for column in columns.extra])),
            label.path,
            place,
            label.other_paths,
            self._cell(record, self._group_column).strip(),
        )

    def _cell(self, record: Record, column: str) -> str:
        value = text.cell_text(record.get(column))
        if len(value) > limits.MAX_FIELD_CHARACTERS:
            raise ValueError(
                f"{column!r} is longer than the limit of {limits.MAX_FIELD_CHARACTERS:,} characters"
            )
        return text.unescape_formula(value) if self.table.format == "csv" else value

    def _read_label(self, record: Record) -> Label:
        values = tuple([_frozen(record.get(column)) for column in self.columns.category])
        label = self._cached_label(values)
        self.in_several_categories += bool(label.other_paths)
        if label.notation:
            self._notations[label.notation] += 1
        return label

    def _label(self, values: tuple[Any, ...]) -> Label:
        if self.table.format == "csv":
            values = tuple(text.unescape_formula(v) if isinstance(v, str) else v for v in values)
        if len(values) == 1:
            label = categories.read_cell(values[0], self.platform.comma_lists)
        else:
            label = categories.read_levels(values)
        path = self.taxonomy.resolve(label.path) if self.taxonomy and label.path else label.path
        if len(label.path) == 1 and self.taxonomy and self.taxonomy.is_id(label.path[0]):
            label = label._replace(notation=Notation(as_id=True))
        path = path[: self._options.max_depth or None]
        if len(path) > limits.MAX_DEPTH:
            raise ValueError(
                f"the category has {len(path)} levels, and the limit is {limits.MAX_DEPTH}. "
                "Cut it with --max_depth"
            )
        other_paths = (self._resolve_other(other) for other in label.other_paths)
        return label._replace(path=path, other_paths=tuple(filter(None, other_paths)))

    def _resolve_other(self, path: CategoryPath) -> CategoryPath:
        """A further category is never learned from, so one outside the taxonomy is dropped."""
        try:
            path = self.taxonomy.resolve(path) if self.taxonomy else path
        except ValueError:
            return ()
        return path[: self._options.max_depth or None]

    @property
    def notation(self) -> Notation | None:
        """How most of the labels read so far spell a path."""
        return max(self._notations, key=self._notations.__getitem__, default=None)

    def describe(self) -> str:
        """One line on what was read, once it has been."""
        parts = [f"{self.products:,} products"]
        if self.joined_rows:
            parts.append(f"{self.joined_rows:,} more rows that belong to them")
        if self.in_several_categories:
            parts.append(f"{self.in_several_categories:,} in several categories (deepest taken)")
        text_columns = [self.columns.name, *self.columns.description, *self.columns.extra]
        return f"{self.source}: {', '.join(parts)}; text from {', '.join(text_columns)}"


def _frozen(value: Any) -> Any:
    """A cell as a key for the cache."""
    if isinstance(value, str):
        return value
    if isinstance(value, dict):  # Such as {"id": 4, "name": "Mugs"}.
        return text.cell_text(value.get("name", value))
    return tuple(map(_frozen, value)) if hasattr(value, "__iter__") else text.cell_text(value)
