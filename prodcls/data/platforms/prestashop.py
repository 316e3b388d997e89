"""PrestaShop: the layout of its importer, and the export of its product list."""

import dataclasses

from prodcls.data.notation import Notation
from prodcls.data.platforms.base import SPACER, CategoryColumn, Importer, Platform, having

_CATEGORIES = "Categories (x y z...), Catégories (x y z...), Categorías (x y z...), Kategorien xyz"
_MAIN_CATEGORY = "Category, Catégorie"
_ID = "Product ID, ID, Reference"
_NAME = "Name, Nom, Nombre"
# The importer puts a product that has no category under the shop's root, whose id is 2.
_ROOTS = ("2", "Home", "Accueil", "Inicio", "Startseite")

IMPORT_LAYOUT = Platform(
    "prestashop",
    "PrestaShop",
    having(_CATEGORIES),
    id=_ID,
    title=_NAME,
    descriptions=("Summary, Short description, Résumé, Resumen", "Description, Descripción"),
    categories=(
        CategoryColumn(_CATEGORIES, Notation("/", list_separator=","), no_label=_ROOTS),
        CategoryColumn(_MAIN_CATEGORY, Notation(""), no_label=_ROOTS, valid="[^,/]*"),
    ),
    importer=Importer(
        (_ID, SPACER, _NAME),  # Its second field is "Active", which an empty cell leaves alone.
        'Import it under Advanced Parameters, Import, with "Force all ID numbers" on. The '
        "next page should match the columns to ID, Active, Name and Categories.",
        by_position=True,
        trims=True,
    ),
)
PRODUCT_LIST = dataclasses.replace(
    IMPORT_LAYOUT,
    recognises=having(
        "Product ID", "Reference, Référence", _MAIN_CATEGORY, "Price (tax excl.), Montant HT"
    ),
)
