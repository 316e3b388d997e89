"""Open Food Facts' exports and dumps."""

from prodcls.data.notation import Notation
from prodcls.data.platforms.base import CategoryColumn, Importer, Platform, having

_PATH = Notation(",")
_TAGS = "categories_tags, tags_sources.categories.packaging.tags"

PLATFORM = Platform(
    "open_food_facts",
    "Open Food Facts",
    having("code", "product_name*", f"{_TAGS}, categories_en, categories_hierarchy, lc"),
    id="code",
    title="product_name, product_name_en, product_name*",
    descriptions=("generic_name, generic_name_en, generic_name*",),
    # Each lists a product's categories from the broadest down. The first is in one language.
    categories=(
        CategoryColumn("categories_en", _PATH),
        CategoryColumn("categories", _PATH),
        CategoryColumn(_TAGS, _PATH),
    ),
    ids_repeat=True,
    importer=Importer(("code", "lc"), "Upload it on Open Food Facts' platform for producers."),
)
