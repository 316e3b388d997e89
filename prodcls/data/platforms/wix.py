"""Wix Stores' product export, with collections or, in newer shops, categories."""

from prodcls.data.notation import Notation
from prodcls.data.platforms.base import CategoryColumn, Importer, Platform, having, rows_where

_HANDLE = "handleId, handle"

PLATFORM = Platform(
    "wix",
    "Wix",
    having(_HANDLE, "fieldType"),
    id=_HANDLE,
    title="name",
    descriptions=("description, plainDescription",),
    categories=(
        CategoryColumn(
            "collection, categorySlugs",
            Notation("", list_separator=";"),
            no_label=("All Products", "all-products"),
        ),
    ),
    ids_repeat=True,
    variants=rows_where("fieldType", "^(variant|media)$"),
    importer=Importer(
        (_HANDLE, "fieldType", "name"), "Import it under Store Products, More Actions, Import."
    ),
)
