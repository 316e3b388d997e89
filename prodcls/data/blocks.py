"""Some thousands of a table's rows, which the reader works on a column at a time."""

import abc
import itertools
from collections.abc import Iterable, Iterator, Sequence
from typing import Any, Self

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from typing_extensions import override

from prodcls.data import limits
from prodcls.data.table import Record, Table
from prodcls.data.text import cell_text
from prodcls.data.text_columns import TEXT, empty_texts

_RECORDS_AT_ONCE = 1024


class RowError(ValueError):
    """A problem with the row at `place`."""

    def __init__(self, place: int, problem: object) -> None:
        super().__init__(problem)
        self.place = place


class Block(abc.ABC):
    """Rows that follow one another.

    Attributes:
        places: Each row's line or row in the file.
        column_count: How many columns the table was known to have at these rows.
    """

    places: np.ndarray
    column_count: int

    def __len__(self) -> int:
        return len(self.places)

    @abc.abstractmethod
    def take(self, rows: np.ndarray) -> Self:
        """Returns these rows, which are in rising order."""

    @abc.abstractmethod
    def records(self, columns: Iterable[str]) -> list[Record]:
        """Returns each row with at least these columns, as far as it has them."""

    @abc.abstractmethod
    def texts(self, column: str) -> pa.Array:
        """Returns a column's cells as text.

        Raises:
            RowError: One is too long.
        """

    def distinct(self, columns: Sequence[str]) -> tuple[np.ndarray, np.ndarray]:
        """Returns rows that stand for all in these columns, and which of them stands for each."""
        return np.arange(len(self)), np.arange(len(self))

    def first_without(self, column: str) -> tuple[int, Record] | None:
        """Returns the place and record of the first row that stops short of a column."""
        return None


class RecordBlock(Block):
    """Rows of any format, each a record."""

    def __init__(self, places: np.ndarray, records: list[Record], column_count: int) -> None:
        self.places = places
        self.column_count = column_count
        self._records = records

    @override
    def take(self, rows: np.ndarray) -> Self:
        records = [self._records[row] for row in rows]
        return type(self)(self.places[rows], records, self.column_count)

    @override
    def records(self, columns: Iterable[str]) -> list[Record]:
        return self._records

    @override
    def texts(self, column: str) -> pa.Array:
        texts = [cell_text(record.get(column)) for record in self._records]
        limit = limits.MAX_FIELD_CHARACTERS
        if len(longest := max(texts, key=len, default="")) > limit:
            problem = f"{column!r} is longer than the limit of {limit:,} characters"
            raise RowError(self.places[texts.index(longest)], problem)
        return pa.array(texts, TEXT)

    @override
    def first_without(self, column: str) -> tuple[int, Record] | None:
        rows = zip(self.places, self._records, strict=True)
        return next(((place, record) for place, record in rows if column not in record), None)


class ColumnBlock(Block):
    """Whole rows of text, as Arrow's CSV reader gives them."""

    def __init__(self, places: np.ndarray, cells: pa.RecordBatch) -> None:
        self.places = places
        self.column_count = cells.num_columns
        self._cells = cells

    @override
    def take(self, rows: np.ndarray) -> Self:
        if len(rows) == len(self):
            return self
        return type(self)(self.places[rows], self._cells.take(rows))

    @override
    def records(self, columns: Iterable[str]) -> list[Record]:
        cells: dict[str, Any] = {column: self.texts(column).to_pylist() for column in columns}
        rows = zip(*cells.values(), strict=True) if cells else [()] * len(self)
        return [dict(zip(cells, row, strict=True)) for row in rows]

    @override
    def texts(self, column: str) -> pa.Array:
        is_there = column in self._cells.column_names  # `--fill` may be about to add it.
        return self._cells[column] if is_there else empty_texts(len(self))

    @override
    def distinct(self, columns: Sequence[str]) -> tuple[np.ndarray, np.ndarray]:
        numbers = np.zeros(len(self), np.int64)
        for column in columns:
            own = pc.dictionary_encode(self.texts(column)).indices.to_numpy()
            # Arrow numbers values in the order in which they first appear.
            numbers = pc.dictionary_encode(numbers * len(self) + own).indices.to_numpy()
            numbers = numbers.astype(np.int64)
        return np.unique(numbers, return_index=True)[1], numbers


def blocks_of(table: Table) -> Iterator[Block]:
    """Yields all of a table's rows. A key that JSON brings late starts a new block."""
    done = 0
    for block in table.column_blocks() if table.column_blocks else ():
        if block is None:
            return
        done = block.places[-1]
        yield block
    remaining = itertools.dropwhile(lambda row: row[0] <= done, table.records)
    for column_count, rows in itertools.groupby(remaining, lambda _: len(table.columns)):
        while chunk := list(itertools.islice(rows, _RECORDS_AT_ONCE)):
            places, records = zip(*chunk, strict=True)
            yield RecordBlock(np.array(places), list(records), column_count)
