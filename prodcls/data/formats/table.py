"""What every file format is read into."""

import dataclasses
import itertools
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import Any

Record = dict[str, Any]
# Says how many of a row's cells are column names that the caller is looking for.
HeaderScore = Callable[[Sequence[str]], int]

HEADER_SEARCH_ROWS = 50
_KEY_SEARCH_RECORDS = 1000


@dataclasses.dataclass
class Table:
    """A stream of records.

    Attributes:
        format: `csv`, `xlsx`, `jsonl`, `json`, `parquet`, `xml` or `frame`.
        columns: The column names. Where each record has its own keys, the list grows as new
            ones appear.
        records: Each record, with its place in the file.
        unit: What a place counts: `line`, `row`, `record` or `item`.
        details: What else was found out, such as the encoding.
    """

    format: str
    columns: list[str]
    records: Iterator[tuple[int, Record]]
    unit: str
    details: dict[str, Any] = dataclasses.field(default_factory=dict)


def keyed_table(format: str, records: Iterator[tuple[int, Record]], unit: str) -> Table:
    """A table of records that name their own fields."""
    head = list(itertools.islice(records, _KEY_SEARCH_RECORDS))
    columns = list(dict.fromkeys(key for _, record in head for key in record))

    def noting_keys() -> Iterator[tuple[int, Record]]:
        known = set(columns)
        for place, record in itertools.chain(head, records):
            if not known.issuperset(record):
                columns.extend(key for key in record if key not in known)
                known.update(record)
            yield place, record

    return Table(format, columns, noting_keys(), unit)


def find_header(rows: Iterable[Sequence[str]], score: HeaderScore) -> tuple[tuple[int, int], int]:
    """Picks the header from a sheet's first rows, passing over any title.

    Returns:
        The header's merit, to compare with another reading of the file, and its index.
    """
    merits = [(score(row), sum(1 for cell in row if cell.strip())) for row in rows]
    best = max(merits, default=(0, 0))
    return best, merits.index(best) if merits else 0


def name_columns(header: Sequence[str]) -> list[str]:
    """Makes names distinct: a second `Size` becomes `Size.1`."""
    seen: Counter[str] = Counter()
    names = []
    for cell in header:
        name = cell.strip()
        names.append(f"{name}.{seen[name]}" if seen[name] else name)
        seen[name] += 1
    return names
