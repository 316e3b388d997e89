"""Wix Stores' product export, with collections or, in newer shops, categories."""

import dataclasses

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

_HANDLE = "handleId, handle"
_LIST = Notation("", list_separator=";")
_COLLECTIONS = CategoryColumn("collection", _LIST, no_label=("All Products",))
_SLUGS = CategoryColumn("categorySlugs", _LIST, no_label=("all-products",), valid=r"\S+")


def _put_primary_category_first(table: Table) -> None:
    def rewrite(record: Record) -> Record:
        primary = cell(record, "primaryCategorySlug")
        slugs = cell(record, _SLUGS.headings)
        return record | {_SLUGS.headings: f"{primary};{slugs}"} if primary else record

    rewrite_records(table, rewrite)


PLATFORM = Platform(
    "wix",
    "Wix",
    having("handleId", "fieldType"),
    id=_HANDLE,
    title="name",
    descriptions=("description, plainDescription",),
    categories=(_COLLECTIONS, _SLUGS),
    ids_repeat=True,
    variants=rows_where("fieldType", "^(variant|media)$"),
    importer=Importer(
        (_HANDLE, "fieldType", "name"), "Import it under Store Products, More Actions, Import."
    ),
)
NEWER = dataclasses.replace(
    PLATFORM,
    recognises=having("handle", "fieldType"),
    categories=(_SLUGS, _COLLECTIONS),
    adapt=_put_primary_category_first,
)
