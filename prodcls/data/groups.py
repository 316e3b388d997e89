"""Tells which products are variants of one another, where each stays a product."""

from prodcls.data.blocks import Block
from prodcls.data.headings import Header
from prodcls.data.platforms.base import Platform, cell
from prodcls.data.table import Record

_SHARED = "item_group_id, variant_group_id"
# A bare `parent` or `group` is left out, since in a plain table it may well be a category.
_PARENTS = "parent_asin, parent_sku, parent_product_id, parent_id"
_NO_GROUP = frozenset({"", "0", "-", "n/a", "#n/a", "na", "nan", "none", "null"})


class GroupReader:
    """Reads the key that a product shares with its variants. A parent's key is its own id."""

    def __init__(self, header: Header, platform: Platform, id_column: str) -> None:
        shared = header.first(_SHARED)
        self._column = shared or header.first(f"{platform.group}, {_PARENTS}")
        # An id that no two products share groups nothing.
        if self._column == id_column:
            self._column = ""
        names_sku = Header([self._column]).has("parent_sku")
        own_column = header.first("sku") if names_sku else ""
        is_shared = shared or Header([self._column]).has("group_id")
        self._own_column = "" if is_shared else own_column or id_column

    def read(self, block: Block) -> list[str]:
        """Returns each row's group, or an empty string."""
        if not self._column:
            return [""] * len(block)
        columns = list(filter(None, (self._column, self._own_column)))
        return [_first_group(record, columns) for record in block.records(columns)]


def _first_group(record: Record, columns: list[str]) -> str:
    groups = (cell(record, column) for column in columns)
    return next((group for group in groups if group.casefold() not in _NO_GROUP), "")
