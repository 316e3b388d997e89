"""WooCommerce: its CSV export in the shop's language, and its REST API."""

import dataclasses
from typing import Any

from prodcls.data.cells import clean_path
from prodcls.data.headings import Header
from prodcls.data.notation import Notation
from prodcls.data.platforms.base import (
    CategoryColumn,
    Importer,
    Platform,
    RowTest,
    cell,
    rows_where,
)
from prodcls.data.table import Scan, Table
from prodcls.data.text import cell_text, composed
from prodcls.taxonomy import CategoryPath

# English, German, French, Spanish, Italian, Portuguese, Dutch, Polish, Turkish and Russian.
_ID = "ID, Identyfikator, Kimlik, Identifiant"
_SKU = "SKU, Artikelnummer, UGS, COD, REF, Stok kodu (SKU), Артикул"
_TYPE = "Type, Typ, Tipo, Rodzaj, Tür, Тип"
_NAME = "Name, Nom, Nombre, Nome, Naam, Nazwa, İsim, Ad, Имя, Название, Наименование"
_SHORT_DESCRIPTION = (
    "Short description, Kurzbeschreibung, Description courte, Descripción corta, Breve descrizione,"
    "Descrizione breve, Descrição curta, Descrição breve, Breve descrição, Korte beschrijving,"
    "Korte omschrijving, Krótki opis, Kısa açıklama, Краткое описание, Короткое описание"
)
_DESCRIPTION = (
    "Description, Beschreibung, Descripción, Descrizione, Descrição, Beschrijving, Omschrijving,"
    "Opis, Açıklama, Описание"
)
_TRANSLATED_CATEGORIES = (
    "Kategorien, Catégories, Categorías, Categorie, Categorias, Categorieën, Kategorie,"
    "Kategoriler, Категории"
)
_CATEGORIES = f"Categories, {_TRANSLATED_CATEGORIES}"
_PARENT = (
    "Parent, Übergeordnetes Produkt, Superior, Genitore, Ascendente, Pai, Hoofd, Nadrzędny,"
    "Element nadrzędny, Ebeveyn, Родительский"
)
_PUBLISHED = (
    "Published, Veröffentlicht, Publié, Publicado, Pubblicato, Gepubliceerd, Opublikowano,"
    "Opublikowany, Yayımlanmış, Опубликован"
)
_OWN_HEADINGS = (
    "Visibility in catalog, Visibility in catalogue, Sichtbarkeit im Katalog,"
    "Visibilité dans le catalogue, Visibilidad en el catálogo, Visibilità nel catalogo,"
    "Visibilidade no catálogo, Zichtbaarheid in catalogus, Widoczność w katalogu,"
    "Katalogda görünürlük, Видимость в каталоге, Regular price, Regulärer Preis, Tarif régulier,"
    "Is featured?, Tax status, Backorders allowed?, Sold individually?"
)
_TYPES = {"simple", "variable", "variation", "grouped", "external"}
_TYPED_ROWS = 20
_REST_KEYS = "permalink, catalog_visibility, regular_price, stock_status"
_REST_CATEGORY_KEYS = {"id", "name", "slug", "link"}


def _is_export(header: Header, table: Table) -> bool:
    if not header.has(_NAME, _CATEGORIES):
        return False
    # Any table may have `regular_price`; WooCommerce spells its headings as words.
    in_words = Header([name for name in header.names if "_" not in name])
    if in_words.has(_OWN_HEADINGS) or header.has(_TYPE, f"{_PUBLISHED}, {_PARENT}"):
        return True
    # The kinds of product are never translated.
    kinds = [cell(record, header.first(_TYPE)) for record in table.peek(_TYPED_ROWS)]
    return header.has(_TYPE) and all(kind.partition(",")[0] in _TYPES for kind in kinds)


def _may_be_export(header: Header, table: Table) -> bool:
    """With few columns chosen, all that shows is that each is spelled as WooCommerce spells it."""
    spellings = {name.strip() for name in f"{_ID},{_SKU},{_NAME},{_CATEGORIES}".split(",")}
    own = Header([name for name in header.names if composed(name) in spellings])
    return table.format in ("csv", "xlsx") and own.has(_NAME, _CATEGORIES)


def _variations(header: Header, scan: Scan) -> RowTest:
    if header.has(_TYPE):
        return rows_where(_TYPE, "variation")(header, scan)
    # With no type to go by: a variation has a parent, and no categories of its own.
    parent = header.first(_PARENT)
    categories = header.first(_CATEGORIES)
    return lambda record: bool(parent and cell(record, parent) and not cell(record, categories))


def _rest_categories(record: dict[str, Any]) -> list[dict[str, Any]]:
    value = record.get("categories")
    return [item for item in value if isinstance(item, dict)] if isinstance(value, list) else []


def _is_rest_response(header: Header, table: Table) -> bool:
    if not header.has("id", "name", "categories"):
        return False
    found = [item for record in table.peek(1000) for item in _rest_categories(record)]
    if header.has(_REST_KEYS):
        return bool(found) or table.format == "json"
    # Elsewhere such objects are the steps of a path, so JSON Lines needs the API's slugs too.
    keys = {"id", "name"} if table.format == "json" else {"id", "name", "slug"}
    return bool(found) and all(keys <= set(item) <= _REST_CATEGORY_KEYS for item in found)


def _rest_references(table: Table) -> dict[CategoryPath, Any]:
    """The API sets categories by id. A name that two categories share tells neither."""
    by_name: dict[CategoryPath, dict[Any, Any]] = {}
    for _, record in table.records:
        for item in _rest_categories(record):
            path = clean_path([cell_text(item.get("name"))])
            by_name.setdefault(path, {})[item.get("id")] = item
    return {path: list(items.values()) for path, items in by_name.items() if len(items) == 1}


EXPORT = Platform(
    "woocommerce",
    "WooCommerce",
    _is_export,
    id=f"{_ID}, {_SKU}",
    title=_NAME,
    descriptions=(_SHORT_DESCRIPTION, _DESCRIPTION),
    categories=(CategoryColumn(_CATEGORIES, Notation(list_separator=",", escaped=",>")),),
    variants=_variations,
    escaped_newlines=True,
    importer=Importer(
        (f"{_ID}, {_SKU}",),
        'Import it under Products, Import, with "Update existing products" ticked.',
        trims=True,
    ),
)
FEW_COLUMNS = dataclasses.replace(
    EXPORT,
    recognises=_may_be_export,
    categories=(CategoryColumn(_CATEGORIES, likely_lists=",", escaped=","),),
)
REST = Platform(
    "woocommerce_rest",
    "WooCommerce REST API",
    _is_rest_response,
    categories=(CategoryColumn("categories", Notation("", lists=1, as_objects=True)),),
    importer=Importer(
        ("id",),
        "Send it to /wp-json/wc/v3/products/batch, which takes 100 products at a time.",
        json_key="update",
        references=_rest_references,
    ),
)
