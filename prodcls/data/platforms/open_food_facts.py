"""Open Food Facts' exports and dumps."""

from prodcls.data.notation import Notation
from prodcls.data.platforms.base import CategoryColumn, Importer, Platform, having

PLATFORM = Platform(
    "open_food_facts",
    "Open Food Facts",
    having("code", "product_name*", "categories_tags, categories_en, categories_hierarchy"),
    id="code",
    title="product_name, product_name_en, product_name*",
    descriptions=("generic_name, generic_name_en, generic_name*",),
    # Each lists a product's categories from the broadest down. The first is in one language.
    categories=(
        CategoryColumn("categories_en", Notation(", ")),
        CategoryColumn("categories", Notation(", ")),
        CategoryColumn("categories_tags", Notation(",")),
    ),
    ids_repeat=True,
    importer=Importer(("code", "lc"), "Upload it on Open Food Facts' platform for producers."),
)
