"""A random catalogue in each platform's notation is read, filled, imported and read again.

The exporters and the importer here are written apart from the product's own code.
"""

import csv
import json
import random
from collections.abc import Callable
from typing import NamedTuple
from xml.sax.saxutils import escape

import pytest

from prodcls.config import ReadOptions
from prodcls.data.reader import ProductReader
from tests.data.helpers import fill
from tests.helpers import read, write_csv

WORDS = ["Mugs", "Pâté", "Küche", "Tools & Co", "Чай", '24" TVs', "Kid's", "Size 5"]


class Export(NamedTuple):
    header: str  # Rows give the id, name and category of a product where they have braces.
    row: str
    spell: Callable
    needed: str  # The columns of the file to import; empty for all.
    variant: str = ""
    words: tuple = tuple(WORDS)
    depth: int = 3
    list_separator: str = ""
    delimiter: str = ","


def joined(separator, escaped=""):
    return lambda path: separator.join(
        step.replace(escaped, f"\\{escaped}") if escaped else step for step in path
    )


ARROWS = joined(" > ")
NUMBERS = tuple(map(str, range(11, 19)))
SLUGS = ("mugs", "tea-pots", "kids", "size-5", "tools", "new-in")
EXPORTS = {
    "woocommerce": Export(
        "ID;Type;Name;Published;Stock;Categories",
        "{id};variable;{name};1;5;{category}",
        joined(" > ", ","),
        "ID;Categories",
        "9{id};variation;{name} S;1;5;",
        (*WORDS, "Pots, Pans", "A/V"),
        list_separator=", ",
    ),
    "woocommerce in German": Export(
        "Typ;Artikelnummer;Name;Veröffentlicht;Kategorien",
        "simple;{id};{name};1;{category}",
        joined(" > ", ","),
        "Artikelnummer;Kategorien",
        words=(*WORDS, "Pots, Pans"),
        list_separator=", ",
    ),
    "wp_all_export": Export(
        "ID;Title;Content;Parent Product ID;Price;Product categories",
        "{id};{name};;0;5;{category}",
        joined(">"),
        "ID;Product categories",
        "9{id};{name} S;;{id};5;",
        (*WORDS, "Pots, Pans"),
        list_separator="|",
    ),
    "shopify": Export(
        "URL handle;Title;Product category;Type;Price",
        "{id};{name};{category};Own;5",
        ARROWS,
        "URL handle;Title;Product category",
        "{id};;;;6",
        (*WORDS, "Pots, Pans"),
    ),
    "magento": Export(
        "sku;store_view_code;product_type;categories;name;qty",
        "{id};;simple;{category};{name};5",
        joined("/", "/"),
        "sku;categories",
        "{id};de;simple;;Tasse;",
        (*WORDS, "A/V"),
        list_separator=",",
    ),
    "wix": Export(
        "handleId;fieldType;name;collection;inventory",
        "{id};Product;{name};{category};5",
        ARROWS,
        "handleId;fieldType;name;collection",
        "{id};Variant;;;5",
        (*WORDS, "Pots, Pans", "A/V", "Age > 3"),
        depth=1,
        list_separator=";",
    ),
    "squarespace": Export(
        "Product ID [Non Editable];Product Type [Non Editable];Title;Stock;Categories",
        "{id};PHYSICAL;{name};5;{category}",
        lambda path: "/" + "/".join(path),
        "",
        ";;;6;",
        SLUGS,
        list_separator=", ",
    ),
    "bigcommerce": Export(
        "Item;ID;Name;Type;Price;Categories",
        "Product;{id};{name};physical;5;{category}",
        ARROWS,
        "Item;ID;Categories",
        "Image;{id};;;;",
        NUMBERS,
        depth=1,
        list_separator=";",
    ),
    "bigcommerce_legacy": Export(
        "Item Type;Product ID;Product Name;Product Code/SKU;Price;Category",
        "Product;{id};{name};;5;{category}",
        joined("/", "/"),
        "Item Type;Product ID;Product Name;Category",
        "  Rule;{id};[S]Size=S;;5;",
        (*WORDS, "Pots, Pans", "A/V"),
        list_separator=";",
    ),
    "prestashop": Export(
        "Product ID;Active (0/1);Name *;Categories (x,y,z...);Quantity",
        "{id};1;{name};{category};5",
        joined("/"),
        "Product ID;(leave empty);Name *;Categories (x,y,z...)",
        list_separator=",",
        delimiter=";",
    ),
    "akeneo": Export(
        "sku;categories;enabled;family;name-de_DE;name-en_US",
        "{id};{category};1;home;{name};",
        ARROWS,
        "sku;categories",
        words=SLUGS,
        depth=1,
        list_separator=",",
        delimiter=";",
    ),
    "open_food_facts": Export(
        "code;lc;product_name_fr;categories;categories_tags",
        "{id};fr;{name};{category};",
        joined(","),
        "code;lc;categories",
        delimiter="\t",
    ),
    "merchant": Export(
        "id;title;price;image_link;product_type",
        "{id};{name};5 EUR;;{category}",
        ARROWS,
        "id;product_type",
        delimiter="\t",
    ),
}


def random_catalogue(seed, words=WORDS, depth=3):
    """Each product's true path by id, and the ids of those that the shop has not labelled."""
    rng = random.Random(seed)
    paths = [tuple(rng.sample(words, rng.randint(1, depth))) for _ in range(6)]
    truth = {str(100 + n): path for n, path in enumerate(paths + rng.choices(paths, k=24))}
    return truth, set(rng.sample(sorted(truth)[len(paths) :], 8))


def labels(path, **options):
    reader = ProductReader.open(path, ReadOptions(**options), wanted="labels")
    return {product.id: product.path for product in reader}


def check_filling(source, truth, unlabelled, whole_file):
    """Returns the filled file."""
    assert labels(source) == {id: () if id in unlabelled else truth[id] for id in truth}
    assert list(read(source)["name"]) == [f"Item, no. {id}" for id in truth]
    output = source.with_stem("whole" if whole_file else "changes")
    assert not fill(source, output, lambda product: truth[product.id], whole_file).problems
    return output


def rows_of(path, delimiter):
    with path.open(newline="", encoding="utf-8") as file:
        return list(csv.DictReader(file, delimiter=delimiter))


@pytest.mark.parametrize("seed", range(3))
@pytest.mark.parametrize("platform", EXPORTS)
def test_a_table(tmp_path, platform, seed):
    export = EXPORTS[platform]
    truth, unlabelled = random_catalogue(seed, export.words, export.depth)
    rows = [export.header.split(";")]
    for number, (id, path) in enumerate(truth.items()):
        category = "" if id in unlabelled else export.spell(path)
        if category and export.list_separator and number % 2:
            category += export.list_separator + export.spell(truth["100"][:1])
        values = {"id": id, "name": f"Item, no. {id}", "category": category}
        templates = [export.row, export.variant] if export.variant else [export.row]
        rows += [[cell.format(**values) for cell in row.split(";")] for row in templates]
    source = write_csv(tmp_path / "export.csv", rows, delimiter=export.delimiter)

    whole = check_filling(source, truth, unlabelled, whole_file=True)
    assert labels(whole) == truth
    changes = rows_of(check_filling(source, truth, unlabelled, False), export.delimiter)
    needed = (export.needed or export.header).split(";")
    id_column = rows[0][export.row.split(";").index("{id}")]
    category_column = rows[0][export.row.split(";").index("{category}")]
    assert list(changes[0]) == needed
    assert {row[id_column]: row[category_column] for row in changes if row[id_column]} == {
        id: export.spell(truth[id]) for id in unlabelled
    }
    assert len(changes) == len(unlabelled) * (1 if export.needed else 2)
    filled_rows = [{c: row.get(c, "") for c in needed} for row in rows_of(whole, export.delimiter)]
    assert all(row in filled_rows for row in changes)


def merchant_feed(truth, unlabelled):
    items = "\n".join(
        f"<item><m:id>{id}</m:id><title><![CDATA[Item, no. {id}]]></title><m:price>5</m:price>"
        f"<m:product_type>{'' if id in unlabelled else escape(ARROWS(path))}</m:product_type>"
        "</item>"
        for id, path in truth.items()
    )
    return f'<rss xmlns:m="http://base.google.com/ns/1.0"><channel>{items}</channel></rss>'


def yandex_feed(truth, unlabelled):
    nodes = sorted({path[:n] for path in truth.values() for n in range(len(path) + 1)})
    categories = "".join(
        f'<category id="{number}" parentId="{nodes.index(node[:-1])}">{escape(node[-1])}</category>'
        for number, node in reversed(list(enumerate(nodes)))
        if node
    )
    offers = "".join(
        f'<offer id="{id}"><vendor>Item,</vendor><model>no. {id}</model><price>5</price>'
        + ("" if id in unlabelled else f"<categoryId>{nodes.index(path)}</categoryId>")
        + "</offer>"
        for id, path in truth.items()
    )
    return (
        '<!DOCTYPE yml_catalog SYSTEM "shops.dtd"><yml_catalog><shop><name>Shop</name>'
        f"<categories>{categories}</categories><offers>{offers}</offers></shop></yml_catalog>"
    )


@pytest.mark.parametrize("seed", range(3))
@pytest.mark.parametrize("feed", [merchant_feed, yandex_feed])
def test_a_feed(tmp_path, feed, seed):
    truth, unlabelled = random_catalogue(seed)
    source = tmp_path / "feed.xml"
    source.write_text(feed(truth, unlabelled), encoding="utf-8")
    whole = check_filling(source, truth, unlabelled, whole_file=True)
    assert labels(whole) == truth
    assert whole.read_text().count("price>5<") == len(truth)
    changes = check_filling(source, truth, unlabelled, whole_file=False)
    assert labels(changes) == {id: truth[id] for id in unlabelled}
    assert "price" not in changes.read_text()


@pytest.mark.parametrize("seed", range(3))
def test_the_rest_api(tmp_path, seed):
    truth, unlabelled = random_catalogue(seed, depth=1)
    cells = {id: [{"id": WORDS.index(name), "name": escape(name)}] for id, (name,) in truth.items()}
    none = [{"id": 99, "name": "Uncategorized"}]
    products = [
        {"id": int(id), "name": f"Item, no. {id}", "categories": none if id in unlabelled else cell}
        for id, cell in cells.items()
    ]
    source = tmp_path / "products.json"
    source.write_text(json.dumps(products))
    changes = check_filling(source, truth, unlabelled, whole_file=False)
    update = [{"id": int(id), "categories": cells[id]} for id in sorted(unlabelled)]
    assert json.loads(changes.read_text()) == {"update": update}
    assert labels(changes, platform="woocommerce_rest") == {id: truth[id] for id in unlabelled}
