"""BigCommerce's product exports: the modern one, and the legacy Bulk Edit template."""

from prodcls.data.notation import Notation
from prodcls.data.platforms.base import CategoryColumn, Importer, Platform, having, rows_where

_ADVICE = "Import it under Products, Import."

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
    categories=(CategoryColumn("Category", Notation("/", list_separator=";", escaped="/")),),
    variants=rows_where("Item Type", "^(sku|rule)$"),
    importer=Importer(
        ("Item Type", "Product ID, Product Code/SKU", "Product Name"),
        'Import it under Products, Import, with "Overwrite existing products" ticked.',
    ),
)
