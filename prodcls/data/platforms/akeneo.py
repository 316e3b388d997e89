"""Akeneo's export of products, or of product models."""

import re

from prodcls.data.headings import Header
from prodcls.data.notation import Notation
from prodcls.data.platforms.base import CategoryColumn, Importer, Platform, cell
from prodcls.data.table import Table

_CODES = re.compile(r"[\w-]*(, ?[\w-]+)*")
_CHECKED_ROWS = 100


def _is_export(header: Header, table: Table) -> bool:
    own = ("family, family_variant", "enabled, groups, parent")
    if not header.has("sku, uuid, code", "categories", *own):
        return False
    column = header.first("categories")
    return all(_CODES.fullmatch(cell(record, column)) for record in table.peek(_CHECKED_ROWS))


PLATFORM = Platform(
    "akeneo",
    "Akeneo",
    _is_export,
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
