"""Gives each row of a table its product's id."""

import numpy as np

from prodcls.data.blocks import RowError
from prodcls.data.first_places import FirstPlaces

# Starts the id of a product that has none in the file.
ROW_ID = "row "

_NO_ID = frozenset({"", "n/a", "#n/a"})
# Each may be a real id, unless it comes twice.
_PLACEHOLDERS = frozenset({"na", "nan", "null", "none", "-"})


class ProductIds:
    """Follows the ids of one pass through a table.

    Args:
        may_repeat: A later row with the same id is another row of the same product.
        unit: What a place counts, for messages.
    """

    def __init__(self, may_repeat: bool, unit: str) -> None:
        self._may_repeat = may_repeat
        self._unit = unit
        self._first_places = FirstPlaces()

    def take(
        self, cells: list[str], places: np.ndarray, first: int
    ) -> tuple[list[str], np.ndarray]:
        """Returns the ids of the products that these rows start, and those rows.

        Args:
            first: The number of the next product.

        Raises:
            RowError: Two products have one id.
        """
        ids = list(map(str.strip, cells))
        is_repeat = self._first_places.note(ids, places) != places
        if not is_repeat.any() and _NO_ID.isdisjoint(map(str.casefold, ids)):
            return ids, np.arange(len(ids))
        taken: list[str] = []
        rows = []
        for row, product_id in enumerate(ids):
            folded = product_id.casefold()
            if folded in _NO_ID or (is_repeat[row] and folded in _PLACEHOLDERS):
                taken.append(f"{ROW_ID}{first + len(taken)}")
            elif not is_repeat[row]:
                taken.append(product_id)
            elif self._may_repeat:
                continue
            else:
                raise self._repeated(product_id, places[row : row + 1])
            rows.append(row)
        return taken, np.array(rows, int)

    def _repeated(self, product_id: str, place: np.ndarray) -> RowError:
        (first_place,) = self._first_places.note([product_id], place)
        return RowError(
            place[0],
            f"the id {product_id!r} is also on {self._unit} {first_place}. "
            "Remove one of them, or choose another column with --id_column",
        )
