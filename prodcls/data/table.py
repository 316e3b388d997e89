"""The stream of records that every format is read into, and every platform reads from."""

import dataclasses
import itertools
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from typing import TYPE_CHECKING, Any
from xml.etree.ElementTree import Element

if TYPE_CHECKING:
    from prodcls.data.blocks import Block

Record = dict[str, Any]
# Each record with its place in the file.
Records = Iterator[tuple[int, Record]]
# Reads a table again from its start.
Scan = Callable[[], Iterator[Record]]

_KEY_SEARCH_RECORDS = 1000


class Several(tuple[Any, ...]):
    """The values of a field that a record has more than once."""


@dataclasses.dataclass
class Table:
    """A stream of records.

    Attributes:
        format: `csv`, `xlsx`, `jsonl`, `json`, `parquet`, `xml` or `frame`.
        columns: The column names. Where each record has its own keys, the list grows as new
            ones appear.
        records: Each record, with its place in the file. A short row lacks its last keys.
        unit: What a place counts: `line`, `row`, `record` or `item`.
        details: What else was found out, such as the encoding.
        outline: An XML document's root, with what has been read so far besides the records.
        column_blocks: A quicker way to the same rows from the start, if there is one. It yields
            None at their end, and may stop short of that.
    """

    format: str
    columns: list[str]
    records: Records
    unit: str
    details: dict[str, Any] = dataclasses.field(default_factory=dict)
    outline: Element | None = None
    column_blocks: Callable[[], Iterator["Block | None"]] | None = None

    def rewrite(self, change: Callable[[Records], Records]) -> None:
        """Passes the records through a function as they are read."""
        self.records = change(self.records)
        self.column_blocks = None

    def peek(self, count: int) -> list[Record]:
        """Returns the next records, and leaves them to be read."""
        head = list(itertools.islice(self.records, count))
        self.records = itertools.chain(iter(head), self.records)
        return [record for _, record in head]


def keyed_table(format: str, records: Records, unit: str) -> Table:
    """Returns a table of records that name their own fields."""
    head = list(itertools.islice(records, _KEY_SEARCH_RECORDS))
    columns = list(dict.fromkeys(key for _, record in head for key in record))

    def noting_keys() -> Records:
        known = set(columns)
        for place, record in itertools.chain(head, records):
            if not known.issuperset(record):
                columns.extend(key for key in record if key not in known)
                known.update(record)
            yield place, record

    return Table(format, columns, noting_keys(), unit)


def name_columns(header: Sequence[str]) -> list[str]:
    """Makes names distinct: a second `Size` becomes `Size.1`."""
    seen: Counter[str] = Counter()
    names = []
    for cell in header:
        name = cell.strip()
        names.append(f"{name}.{seen[name]}" if seen[name] else name)
        seen[name] += 1
    return names
