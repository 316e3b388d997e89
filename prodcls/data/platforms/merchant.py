"""Google Merchant feeds: RSS, Atom and tables."""

import dataclasses
import re

from prodcls.data.headings import Header
from prodcls.data.notation import Notation
from prodcls.data.platforms.base import CategoryColumn, Importer, Platform, cell, rewrite_records
from prodcls.data.table import Record, Table

_STRUCTURED = "structured_title*, structured_description*"
_SOURCE_TYPE = "(?:default|trained_algorithmic_media)"
# A table has `trained_algorithmic_media:"Text"`, and XML has the two parts in either order.
_QUOTED_CONTENT = re.compile(rf'{_SOURCE_TYPE}?:\s*"(.*)"', re.DOTALL)
_SOURCE_TYPE_AT_AN_END = re.compile(rf"^(?:{_SOURCE_TYPE}\s|{_SOURCE_TYPE}?:)|\s{_SOURCE_TYPE}$")


def _is_feed(header: Header, table: Table) -> bool:
    if table.outline is not None:
        return table.outline.tag.rpartition("}")[2] in ("rss", "feed", "RDF")
    if header.has("category, categories") and not header.has("google_product_category"):
        return False
    own = f"image_link, google_product_category, item_group_id, {_STRUCTURED}"
    has_own_column = header.has(own) or header.has("link, availability", "product_type")
    return has_own_column and header.has("id", "title, structured_title*")


def _may_be_feed(header: Header, table: Table) -> bool:
    is_sheet = table.format in ("csv", "xlsx")
    return is_sheet and header.has("id", "title", "product_type") and not header.has("categor*")


def _content(text: str) -> str:
    if quoted := _QUOTED_CONTENT.fullmatch(text):
        return quoted[1].replace('""', '"')
    return _SOURCE_TYPE_AT_AN_END.sub("", text)


def _unwrap_structured_text(table: Table) -> None:
    columns = Header(table.columns).find_all(_STRUCTURED)

    def rewrite(record: Record) -> Record:
        return record | {column: _content(cell(record, column)) for column in columns}

    if columns:
        rewrite_records(table, rewrite)


PLATFORM = Platform(
    "merchant",
    "Google Merchant",
    _is_feed,
    id="id",
    title="title, structured_title*",
    descriptions=("description, structured_description*, summary, content",),
    categories=(
        CategoryColumn("product_type", likely_lists=",", first_is_main=True),
        CategoryColumn("google_product_category", Notation()),
        CategoryColumn("category"),
    ),
    taxonomy_column="google_product_category",
    text_under_taxonomy="product_type",
    adapt=_unwrap_structured_text,
    importer=Importer(
        ("id",),
        "Add it in Merchant Center as a supplemental feed.",
        trims=True,
        xml_namespace="http://base.google.com/ns/1.0",
    ),
)
# With so few columns it may be a plain table, whose own categories a taxonomy is meant to check.
FEW_COLUMNS = dataclasses.replace(PLATFORM, recognises=_may_be_feed, taxonomy_column="")
