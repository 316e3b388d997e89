"""The product export of Magento 2 and Adobe Commerce."""

import re

from prodcls.data.headings import Header
from prodcls.data.notation import Notation
from prodcls.data.platforms.base import CategoryColumn, Importer, Platform, RowTest, cell, having
from prodcls.data.table import Record, Scan

_CHILD_SKU = re.compile(r"(?:^|[|,])\s*sku=([^,|]+)")
_OWN_HEADINGS = (
    "store_view_code, attribute_set_code, product_websites, product_online, configurable_variations"
)


def _children_and_store_views(header: Header, scan: Scan) -> RowTest:
    """A configurable product lists its children, which are often in the rows before it."""
    sku = header.first("sku")
    store_view = header.first("store_view_code")
    variations = header.first("configurable_variations")
    children: set[str] = set()
    with_default_row = set()
    for record in scan():
        children.update(child.strip() for child in _CHILD_SKU.findall(cell(record, variations)))
        if not store_view or not cell(record, store_view):
            with_default_row.add(cell(record, sku))

    def belongs_to_another_row(record: Record) -> bool:
        is_translation = bool(store_view and cell(record, store_view))
        own = cell(record, sku)
        return own in children or (is_translation and own in with_default_row)

    return belongs_to_another_row


PLATFORM = Platform(
    "magento",
    "Magento",
    having("sku", _OWN_HEADINGS),
    id="sku",
    title="name",
    categories=(
        CategoryColumn(
            "categories",
            Notation("/", list_separator=",", escaped="/", rooted=True),
            no_label=("Default Category",),
            valid="[^,]*",
        ),
    ),
    ids_repeat=True,
    variants=_children_and_store_views,
    importer=Importer(("sku",), 'Import it under System, Import, as Products with "Add/Update".'),
)
