"""Turns the category cells of one table into labels."""

import contextlib
import dataclasses
import functools
from collections.abc import Iterable, Iterator, Sequence
from typing import Any

import numpy as np

from prodcls.config import ReadOptions
from prodcls.data import limits
from prodcls.data.blocks import Block, RowError
from prodcls.data.catch_alls import Categories, find_catch_alls
from prodcls.data.categories import Label, deepest, make_label, read_cell, read_levels
from prodcls.data.cells import Cell, is_json_text, plain_cell, texts_of
from prodcls.data.column_notation import choose_notation
from prodcls.data.notation import Notation
from prodcls.data.notation_checks import find_doubt
from prodcls.data.platforms.base import CategoryColumn
from prodcls.data.sample import Sample
from prodcls.data.table import Record
from prodcls.data.taxonomy_file import TaxonomyFile
from prodcls.data.text import cell_text, unescape_formula
from prodcls.taxonomy import CategoryPath

_CACHED_LABELS = 100_000
_CHECKED_CELLS = 10_000


class LabelReader:
    """Reads every record's categories in one notation, and checks them against a taxonomy.

    Args:
        columns: One column of whole paths, or one for each level.
        sample: The table's, from which to choose the notation.
        declared: What the platform says of that column.
        format: The table's. A DataFrame's cells are Python values, each read by itself.
        remembered: The notation of the same column in a model's training file.

    Attributes:
        sample_texts: The different texts in the sample.
    """

    def __init__(
        self,
        columns: tuple[str, ...],
        sample: Sample,
        declared: CategoryColumn,
        format: str,
        options: ReadOptions,
        taxonomy: TaxonomyFile | None,
        remembered: Notation | None,
    ) -> None:
        self.columns = columns
        self.declared = declared
        self._format = format
        self._max_depth = options.max_depth or None
        self._taxonomy = taxonomy
        self._labels: dict[tuple[Any, ...], Label] = {}
        self._first_places: dict[Cell, int] = {}
        values = sample.labels(columns[0]) if len(columns) == 1 else []
        cells = list(dict.fromkeys(self._plain_cells(values)))
        self.sample_texts = [text.strip() for text in texts_of(cells)]
        as_json = any(map(is_json_text, values))
        self.notation = choose_notation(cells, as_json, declared, options, remembered)
        if taxonomy and 2 * sum(map(taxonomy.is_id, self.sample_texts)) > len(self.sample_texts):
            self.notation = dataclasses.replace(self.notation, as_id=True)
        self._sample = sample

    def _plain_cells(self, values: Iterable[Any]) -> Iterator[Cell]:
        for value in values:
            try:
                yield plain_cell(self._unescaped(value))
            except ValueError:  # It is reported, with its place, when read.
                continue

    def _unescaped(self, value: Any) -> Any:
        is_csv_text = self._format == "csv" and isinstance(value, str)
        return unescape_formula(value) if is_csv_text else value

    def read(self, block: Block) -> tuple[list[Label], np.ndarray]:
        """Returns labels, and which of them each row has.

        Raises:
            RowError: A row's cells cannot be read, or name no category of the taxonomy.
        """
        if not self.columns:
            return [Label()], np.zeros(len(block), int)
        first_rows, numbers = block.distinct(self.columns)
        firsts = block.take(first_rows)
        labels = []
        for place, record in zip(firsts.places.tolist(), firsts.records(self.columns), strict=True):
            try:
                labels.append(self._read_record(record, place))
            except ValueError as error:
                raise RowError(place, error) from None
        return labels, numbers

    def _read_record(self, record: Record, place: int) -> Label:
        values = tuple([_hashable(record.get(column)) for column in self.columns])
        label = self._labels.get(values)
        if label is None:
            label = self._label([self._unescaped(value) for value in values], place)
            if len(self._labels) == _CACHED_LABELS:
                self._labels.clear()
            self._labels[values] = label
        return label

    def _label(self, values: Sequence[Any], place: int) -> Label:
        paths = [path for path in self._paths(values, place) if self._is_label(path)]
        if not paths:
            return Label()
        main = self._resolve(self._main(paths))
        if len(main) > limits.MAX_DEPTH:
            raise ValueError(
                f"the category has {len(main)} levels, and the limit is {limits.MAX_DEPTH}. "
                "Cut it with --max_depth"
            )
        others = []
        for path in paths if len(paths) > 1 else ():
            # A further category is never learned from, so one outside the taxonomy is dropped.
            if not self._taxonomy or path in self._taxonomy or self._taxonomy.is_id(path[0]):
                with contextlib.suppress(ValueError):
                    others.append(self._resolve(path))
        return make_label(main, others)

    def _main(self, paths: Sequence[CategoryPath]) -> CategoryPath:
        if self.declared.first_is_main:
            return paths[0]
        rivals = deepest(paths)
        if len(rivals) == 1 or self._format == "frame":
            return rivals[0]
        return min(rivals, key=lambda path: self._catch_alls.get(path, 0))

    @functools.cached_property
    def _catch_alls(self) -> dict[CategoryPath, int]:
        """The first records may all be of one category, so what they suggest is checked on all."""
        column = self.columns[0]
        categories_in = functools.lru_cache(_CACHED_LABELS)(self._categories)

        def find(values: Iterable[Any]) -> dict[CategoryPath, int]:
            return find_catch_alls(map(categories_in, self._plain_cells(values)))

        if not find(self._sample.labels(column)):
            return {}
        return find(record.get(column) for record in self._sample.scan())

    def _categories(self, cell: Cell) -> Categories:
        return tuple(dict.fromkeys(filter(self._is_label, self.notation.read(cell))))

    def _paths(self, values: Sequence[Any], place: int) -> list[CategoryPath]:
        if len(values) != 1:
            return [read_levels(values)]
        if self._format == "frame":
            label = read_cell(values[0])
            return [label.path, *label.other_paths]
        cell = plain_cell(values[0])
        if len(self._first_places) < _CHECKED_CELLS:
            self._first_places.setdefault(cell, place)
        # Shopify's ids have slashes, which some notations would take for steps.
        if self._taxonomy and isinstance(cell, str) and self._taxonomy.is_id(cell.strip()):
            return [(cell.strip(),)]
        return self.notation.read(cell)

    def _is_label(self, path: CategoryPath) -> bool:
        return len(path) > 1 or (len(path) == 1 and path[0] not in self.declared.no_label)

    def _resolve(self, path: CategoryPath) -> CategoryPath:
        official = self._taxonomy.resolve(path) if self._taxonomy else path
        return official[: self._max_depth]

    def find_doubt(self) -> tuple[int, str] | None:
        """Returns the place of a cell that may have been misread, and the problem with its cure."""
        if self.declared.notation or self._taxonomy or self.notation.as_id:
            return None
        cells = [cell for cell in self._first_places if any(self.notation.read(cell))]
        doubt = find_doubt(cells, self.notation)
        if doubt is None:
            return None
        cell, problem = doubt
        place = self._first_places.get(cell) or next(
            place for several, place in self._first_places.items() if cell in texts_of([several])
        )
        shown = cell if isinstance(cell, str) else ", ".join(map(cell_text, cell))
        return place, f"the category {shown[:80]!r} {problem}"


def _hashable(value: Any) -> Any:
    return value if isinstance(value, str) else plain_cell(value)
