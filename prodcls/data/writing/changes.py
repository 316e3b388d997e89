"""The cells that `--fill` changes in a table."""

import array
import bisect
import json
from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import Any

# The new value of each category column.
Cells = Mapping[str, Any]
# For each place in the file, its new cells.
Changes = Mapping[int, Cells]


class Fills(Changes):
    """Changes that take eight bytes for each filled row.

    Args:
        cells: For each class, the cells that spell it.
    """

    def __init__(self, cells: Sequence[Cells]) -> None:
        self._places = array.array("I")
        self._classes = array.array("I")
        self._cells = cells

    def add(self, places: Iterable[int], classes: Iterable[int]) -> None:
        """Gives each place a class. Places must come in rising order."""
        self._places.extend(places)
        self._classes.extend(classes)

    def __getitem__(self, place: int) -> Cells:
        at = bisect.bisect_left(self._places, place)
        if at == len(self) or self._places[at] != place:
            raise KeyError(place)
        return self._cells[self._classes[at]]

    def __iter__(self) -> Iterator[int]:
        return iter(self._places)

    def __len__(self) -> int:
        return len(self._places)


def as_text(value: Any) -> str:
    """Returns a value for a format that holds only text, with lists and numbers as JSON."""
    if value is None:
        return ""
    return value if isinstance(value, str) else json.dumps(value, ensure_ascii=False, default=str)
