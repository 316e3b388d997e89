"""The product export of Magento 1 and OpenMage."""

from collections.abc import Iterator

from prodcls.data.headings import Header
from prodcls.data.notation import Notation
from prodcls.data.platforms.base import CategoryColumn, Importer, Platform, RowTest, cell
from prodcls.data.table import Record, Records, Scan, Several, Table

_CATEGORY = "_category"


def _is_export(header: Header, table: Table) -> bool:
    return {"sku", "_attribute_set", _CATEGORY} <= set(header.names)


def _rows_by_product(records: Records) -> Iterator[list[tuple[int, Record]]]:
    rows: list[tuple[int, Record]] = []
    for place, record in records:
        if rows and cell(record, "sku"):
            yield rows
            rows = []
        rows.append((place, record))
    if rows:
        yield rows


def _with_all_categories(records: Records) -> Records:
    """Each further category of a product is in a further row, which has no SKU."""
    for rows in _rows_by_product(records):
        if categories := Several(filter(None, (cell(record, _CATEGORY) for _, record in rows))):
            rows[0][1][_CATEGORY] = categories
        yield from rows


def _gather_categories(table: Table) -> None:
    table.rewrite(_with_all_categories)


def _children_and_further_rows(header: Header, scan: Scan) -> RowTest:
    children = {cell(record, "_super_products_sku") for record in scan()}
    return lambda record: cell(record, "sku") in children or not cell(record, "sku")


PLATFORM = Platform(
    "magento_1",
    "Magento 1",
    _is_export,
    id="sku",
    title="name",
    categories=(CategoryColumn(_CATEGORY, Notation("/")),),
    variants=_children_and_further_rows,
    adapt=_gather_categories,
    importer=Importer(
        ("sku",), 'Import it under System, Import/Export, Import, with "Append Complex Data".'
    ),
)
