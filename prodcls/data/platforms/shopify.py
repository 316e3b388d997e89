"""Shopify's product export, under its older and its newer headings."""

from prodcls.data.notation import Notation
from prodcls.data.platforms.base import CategoryColumn, Importer, Platform, having

_HANDLE = "Handle, URL handle"
_CATEGORY = "Product Category, Standardized Product Type, Standard Product Type, Category"
_TYPE = "Type, Custom Product Type, Product Type"

PLATFORM = Platform(
    "shopify",
    "Shopify",
    having(_HANDLE, "Title"),
    categories=(
        CategoryColumn(_CATEGORY, Notation()),
        CategoryColumn(_TYPE, Notation(), last_resort=True),
    ),
    taxonomy_column=_CATEGORY,
    google_column="Google Shopping / Google Product Category",
    text_under_taxonomy=f"{_TYPE}, Tags",
    ids_repeat=True,
    importer=Importer(
        (_HANDLE, "Title"),
        'Import it under Products, Import, with "Overwrite products with matching handles" ticked.',
        # Without them it refuses the file, or replaces a product's variants with a default one.
        variant_columns="Option1*, Option2*, Option3*",
    ),
)
