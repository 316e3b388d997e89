"""What shop platforms do differently, over the same readers."""

import dataclasses
from collections.abc import Callable

from prodcls.data.columns import ColumnFinder
from prodcls.data.formats.table import Record
from prodcls.data.text import cell_text


@dataclasses.dataclass(frozen=True)
class Platform:
    """The habits of one kind of export.

    Attributes:
        ids_repeat: A later row with the same id is another row of the same product.
        is_variant: Tells a row that belongs to a product in another row.
        comma_lists: A comma separates categories, and `\\,` is a comma inside a name.
        escaped_newlines: Line breaks in descriptions are spelled `\\n`.
    """

    name: str = ""
    ids_repeat: bool = False
    is_variant: Callable[[Record], bool] | None = None
    comma_lists: bool = False
    escaped_newlines: bool = False


_WOOCOMMERCE_MARKS = ("visibilityincatalog", "regularprice", "isfeatured", "published", "parent")


def find_platform(finder: ColumnFinder) -> Platform:
    if finder.has("title") and (finder.has("handle") or finder.has("urlhandle")):
        return Platform("Shopify", ids_repeat=True)
    if finder.has("type", "name", "categories") and any(map(finder.has, _WOOCOMMERCE_MARKS)):
        kind = finder.named("type", "name_column")
        return Platform(
            "WooCommerce",
            is_variant=lambda record: "variation" in cell_text(record.get(kind)).lower(),
            comma_lists=True,
            escaped_newlines=True,
        )
    if finder.has("title", "asin"):  # The 2018 metadata lists some products twice.
        return Platform("Amazon", ids_repeat=True)
    return Platform()
