"""Akeneo's export of products, or of product models."""

from prodcls.data.notation import Notation
from prodcls.data.platforms.base import CategoryColumn, Importer, Platform, having

PLATFORM = Platform(
    "akeneo",
    "Akeneo",
    having("sku, uuid, code", "categories", "family, family_variant", "enabled, groups, parent"),
    id="sku, code, uuid",
    # An attribute has a column for each language and channel, as in description-en_US-ecommerce.
    title="name, name-en*, name*, product_name*, title*, label*, erp_name*, variation_name*",
    descriptions=(
        "short_description-en*, short_description*",
        "description, description-en*, description*",
    ),
    categories=(CategoryColumn("categories", Notation("", list_separator=","), valid=r"[\w-]+"),),
    group="parent",
    importer=Importer(("uuid", "sku, code"), "Upload it in an import profile for CSV products."),
)
