"""Gives each row of a table its product's id."""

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

    def take(self, cell: str, place: int, number: int) -> str | None:
        """Returns the id of product `number`, or None for a further row of an earlier product.

        Raises:
            ValueError: Another product has the id.
        """
        product_id = cell.strip()
        folded = product_id.casefold()
        if folded in _NO_ID:
            return f"{ROW_ID}{number}"
        first_place = self._first_places.note(product_id, place)
        if first_place == place:
            return product_id
        if folded in _PLACEHOLDERS:
            return f"{ROW_ID}{number}"
        if self._may_repeat:
            return None
        raise ValueError(
            f"the id {product_id!r} is also on {self._unit} {first_place}. "
            "Remove one of them, or choose another column with --id_column"
        )

    def close(self) -> None:
        """Frees the memory and any temporary file."""
        self._first_places.close()
