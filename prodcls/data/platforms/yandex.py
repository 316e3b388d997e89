"""Yandex Market's YML feed."""

import functools

from prodcls.data import limits
from prodcls.data.cells import clean_path, plain_cell, texts_of
from prodcls.data.headings import Header
from prodcls.data.notation import Notation
from prodcls.data.platforms.base import CategoryColumn, Importer, Platform, cell, rewrite_records
from prodcls.data.table import Record, Table
from prodcls.errors import UserError
from prodcls.taxonomy import CategoryPath

_CATEGORY = "categoryId"
_NAME_PARTS = ("typePrefix", "vendor", "model")


def _is_feed(header: Header, table: Table) -> bool:
    return table.outline is not None and table.outline.tag == "yml_catalog"


def _paths_by_id(table: Table) -> dict[str, CategoryPath]:
    """The feed lists its categories before its offers, each with the id of its parent."""
    listed = table.outline.iterfind(".//categories/category") if table.outline is not None else ()
    elements = {element.get("id", "").strip(): element for element in listed}
    paths = {}
    for category in elements:
        lineage = [category]
        while len(lineage) <= limits.MAX_DEPTH:
            parent = elements[lineage[-1]].get("parentId", "").strip()
            if parent not in elements or parent in lineage:
                break
            lineage.append(parent)
        paths[category] = clean_path(elements[step].text or "" for step in reversed(lineage))
    return paths


def _resolve_offer(paths: dict[str, CategoryPath], record: Record) -> Record:
    ids = [text.strip() for text in texts_of([plain_cell(record.get(_CATEGORY))])]
    if ids and not paths:
        raise UserError("The YML feed lists no <categories> before its offers. Move them there.")
    # An id that the feed does not list, such as 0, puts the offer in no category.
    categories = [paths[category] for category in ids if category in paths]
    name = cell(record, "name") or " ".join(cell(record, part) for part in _NAME_PARTS)
    return record | {"name": name, _CATEGORY: categories}


def _resolve_offers(table: Table) -> None:
    resolve = functools.partial(_resolve_offer, _paths_by_id(table))
    rewrite_records(table, resolve, "name", _CATEGORY)


def _references(table: Table) -> dict[CategoryPath, str]:
    return {path: category for category, path in _paths_by_id(table).items()}


PLATFORM = Platform(
    "yandex",
    "Yandex YML",
    _is_feed,
    id="id",
    title="name",
    descriptions=("description",),
    categories=(CategoryColumn(_CATEGORY, Notation(None, lists=2)),),
    group="group_id",
    adapt=_resolve_offers,
    importer=Importer(
        ("id",),
        "A YML feed replaces all offers, so set these categories in the shop that makes the feed, "
        "or pass --whole_file.",
        references=_references,
    ),
)
