"""Finds the header of a sheet or a CSV file, below any title."""

from collections.abc import Callable, Iterable, Sequence
from typing import NamedTuple

# Says how many of a row's cells are column names that the caller is looking for.
HeaderScore = Callable[[Sequence[str]], int]

HEADER_SEARCH_ROWS = 50


class HeaderRow(NamedTuple):
    """The row that is taken for the header.

    Attributes:
        score: How many of its cells are known column names.
        width: How many of its cells are filled.
        rows_above: How many rows come before it.
    """

    score: int = 0
    width: int = 0
    rows_above: int = 0

    @property
    def merit(self) -> tuple[int, int]:
        """Higher for a likelier header, also across readings of one file."""
        return self.score, self.width


def find_header(rows: Iterable[Sequence[str]], score: HeaderScore) -> HeaderRow:
    """Picks the header from a table's first rows."""
    best = HeaderRow()
    widest_above = 0
    for number, cells in enumerate(rows):
        row = HeaderRow(score(cells), sum(1 for cell in cells if cell.strip()), number)
        if _may_be_header(row, widest_above) and row.merit > best.merit:
            best = row
        widest_above = max(widest_above, row.width)
    return best


def _may_be_header(row: HeaderRow, widest_above: int) -> bool:
    """A product's cell may read `Body` by chance, so one name alone does not prove a header."""
    if row.score > 1:
        return True
    return row.width > widest_above if row.score else row.width >= 2 * widest_above
