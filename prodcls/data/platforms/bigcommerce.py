"""BigCommerce's product exports: the modern one, and the Bulk Edit and Default templates."""

import re

from prodcls.data.headings import Header
from prodcls.data.notation import Notation
from prodcls.data.platforms.base import (
    CategoryColumn,
    Importer,
    Platform,
    cell,
    having,
    rewrite_records,
    rows_where,
)
from prodcls.data.table import Record, Table

_ADVICE = "Import it under Products, Import."
_PATHS = Notation("/", list_separator=";", escaped="/")
_DETAILS = "Category Details"
# As in "Category ID: 7, Category Name: Mugs, Category Path: Home/Mugs|Category ID: 8, ...".
_DETAILED_PATH = re.compile(r"Category Path: (.*?)(?=\|\s*Category (?:ID|Name|Path):|$)")


def _take_paths_from_details(table: Table) -> None:
    column = Header(table.columns).first(_DETAILS)

    def rewrite(record: Record) -> Record:
        paths = _DETAILED_PATH.findall(cell(record, column))
        # A file that --fill wrote whole has its new categories in the importer's column.
        text = ";".join(paths) or cell(record, column) or cell(record, "Category")
        return record | {column: text} if text else record

    rewrite_records(table, rewrite)


MODERN = Platform(
    "bigcommerce",
    "BigCommerce",
    having("Item", "ID", "Name", "Categories", "Options, Channels, Inventory Tracking, Type, SKU"),
    id="ID",
    title="Name",
    categories=(CategoryColumn("Categories", Notation("", list_separator=";"), valid=r"\d+"),),
    variants=rows_where("Item", "^(variant|image|video)$"),
    importer=Importer(("Item", "ID"), _ADVICE),
)
LEGACY = Platform(
    "bigcommerce_legacy",
    "BigCommerce (legacy)",
    having("Product Name", "Category", "Product Code/SKU, Option Set, Product Visible?"),
    id="Product ID, Product Code/SKU",
    title="Product Name",
    categories=(CategoryColumn("Category", _PATHS),),
    variants=rows_where("Item Type", "^(sku|rule)$"),
    importer=Importer(
        ("Item Type", "Product ID, Product Code/SKU", "Product Name"),
        'Import it under Products, Import, with "Overwrite existing products" ticked.',
    ),
)
DEFAULT_TEMPLATE = Platform(
    "bigcommerce_default",
    "BigCommerce (default template)",
    having(
        "Name", _DETAILS, "Calculated Price, Product Visible, Allow Purchases, Product Inventoried"
    ),
    id="Product ID, Code",
    title="Name",
    categories=(CategoryColumn(_DETAILS, _PATHS, imported_as="Category"),),
    adapt=_take_paths_from_details,
    importer=Importer(
        ("Product ID, Code", "Name"),
        'Import it under Products, Import, with "Overwrite existing products" ticked and "Bulk '
        'Edit" not, and match each column to its field.',
    ),
)
