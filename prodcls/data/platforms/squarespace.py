"""Squarespace's product export."""

from prodcls.data.headings import Header
from prodcls.data.notation import Notation
from prodcls.data.platforms.base import CategoryColumn, Importer, Platform, RowTest, cell
from prodcls.data.table import Scan, Table

_ID = "Product ID [Non Editable]"


def _is_export(header: Header, table: Table) -> bool:
    return header.has(_ID) or header.has("Product URL", "Title", "Hosted Image URLs")


def _variants(header: Header, scan: Scan) -> RowTest:
    """A new product has no id yet either, but it has a title."""
    columns = header.find_all(f"{_ID}, Title")
    return lambda record: not any(cell(record, column) for column in columns)


PLATFORM = Platform(
    "squarespace",
    "Squarespace",
    _is_export,
    id=f"{_ID}, Product URL",
    title="Title",
    categories=(CategoryColumn("Categories", Notation("/", list_separator=",", prefix="/")),),
    ids_repeat=True,
    variants=_variants,
    importer=Importer(
        (f"{_ID}, Product URL",),
        "Squarespace takes only whole rows, so importing also sets these products' stock and "
        "prices to those in the export. Use a fresh one.",
        whole_rows=True,
    ),
)
