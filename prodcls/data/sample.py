"""Looks ahead in a table, apart from the pass that reads its products."""

import itertools
from collections.abc import Callable, Iterable, Iterator
from typing import Any

from prodcls.data.cells import clean_path
from prodcls.data.platforms.base import Platform
from prodcls.data.table import Record, Table
from prodcls.data.text import cell_text

_RECORDS = 1000


class Sample:
    """A table's first records, and the way to the rest.

    Args:
        table: Already adapted by its platform.
        reopen: Opens the table anew. Without it, the first records stand for all.
    """

    def __init__(
        self, table: Table, platform: Platform, reopen: Callable[[], Table] | None
    ) -> None:
        self.records = table.peek(_RECORDS)
        self._platform = platform
        self._reopen = reopen
        self._labels: dict[str, list[Any]] = {}

    def scan(self) -> Iterator[Record]:
        """Yields every record."""
        if self._reopen is None or len(self.records) < _RECORDS:
            return iter(self.records)
        table = self._reopen()
        if self._platform.adapt:
            self._platform.adapt(table)
        return (record for _, record in table.records)

    def labels(self, column: str) -> list[Any]:
        """Returns a column's cells with labels: in the first records or, failing that, later."""
        if column not in self._labels:
            first = _labels_in(self.records, column)
            self._labels[column] = first or _labels_in(self.scan(), column)
        return self._labels[column]


def _labels_in(records: Iterable[Record], column: str) -> list[Any]:
    values = (record.get(column) for record in records)
    labelled = (value for value in values if clean_path([cell_text(value)]))
    return list(itertools.islice(labelled, _RECORDS))
