"""WP All Export, and other plugins that export WooCommerce's products as WordPress posts."""

import dataclasses

from prodcls.data.headings import Header
from prodcls.data.platforms.base import CategoryColumn, Importer, Platform, RowTest, cell, having
from prodcls.data.table import Scan

_CATEGORIES = (
    "Product categories, Produktkategorien, Catégories de produits, Categorías del producto,"
    "Categorías de producto, Categorie prodotto, Categorias de produto, Productcategorieën,"
    "Kategorie produktów, Ürün kategorileri, Категории товаров"
)
_PARENT = "Parent Product ID, Post parent, Parent ID, Parent"


def _variations(header: Header, scan: Scan) -> RowTest:
    """Variations may be exported without their parents, and are then the products."""
    id_column = header.first("ID")
    parent = header.first(_PARENT)
    if not id_column or not parent:
        kind = header.first("Post Type")
        return lambda record: cell(record, kind) == "product_variation"
    ids = {cell(record, id_column) for record in scan()} - {"", "0"}
    return lambda record: cell(record, parent) in ids and record[parent] != record.get(id_column)


PLATFORM = Platform(
    "wp_all_export",
    "WP All Export",
    having(_CATEGORIES, "Post Type, Parent Product ID, Content, Excerpt, Permalink, Product tags"),
    id="ID, SKU",
    title="Title, Post title, Product Name",
    descriptions=(
        "Excerpt, Short Description, Product short description",
        "Content, Post content, Product description, Description",
    ),
    categories=(CategoryColumn(_CATEGORIES, likely_lists="|,"),),
    group=_PARENT,
    variants=_variations,
    importer=Importer(
        ("ID, SKU",),
        "In WP All Import, import it into existing items, and update only the categories.",
    ),
)
WEBTOFFEE = dataclasses.replace(
    PLATFORM,
    key="webtoffee",
    name="WebToffee",
    recognises=having("post_title", "tax:product_cat"),
    descriptions=("post_excerpt", "post_content"),
    categories=(CategoryColumn("tax:product_cat", likely_lists="|"),),
    importer=Importer(("ID, SKU",), "Import it with the same plugin, updating existing products."),
)
