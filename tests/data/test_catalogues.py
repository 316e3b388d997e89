"""Categories, shop layouts, taxonomy files and `inspect`."""

import json

import pytest

from prodcls.data.text import plain_description
from tests.helpers import ok, read, refusal, write_csv


def inspected(path, **flags):
    return json.loads(ok("inspect", input=path, json=True, **flags).out)


def test_spellings_are_one_category_and_rows_stand_in_for_ids(tmp_path):
    labels = ["Home > Tea Pots", "HOME>tea  pots", " Home > Tea Pots ", "Uncategorized"]
    products = read(write_csv(tmp_path / "a.csv", [["Title", "Category"], *enumerate(labels)]))
    assert list(products["path"]) == [("Home", "Tea Pots")] * 3 + [()]
    assert list(products["id"]) == ["1", "2", "3", "4"]


def test_html_becomes_text():
    html = "<p>Fish&nbsp;&amp; <b>ch</b>ips</p><script>x()</script><li>5 < 6, <USB-C></li>"
    assert plain_description(html) == "Fish & chips 5 < 6, <USB-C>"


def test_only_whole_entities_are_resolved():
    assert plain_description("Pen&notebook; Cut&copy &not; &#233;") == "Pen&notebook; Cut&copy ¬ é"


def test_woocommerce(tmp_path):
    rows = [
        ["ID", "Type", "Name", "Published", "Short description", "Description", "Categories"],
        [1, "variable", "Tee", 1, "Soft", "<p>Cotton</p>\\nBlue", "Sale, Wear > Tops\\, Tees"],
        [2, "variation", "Tee - S", 1, "", "", ""],
        [3, "simple", "Mug", 1, "", "", "Uncategorized"],
    ]
    path = write_csv(tmp_path / "a.csv", rows)
    assert list(read(path)["path"]) == [("Wear", "Tops, Tees"), ()]
    assert read(path)["description"][0] == "Soft Cotton Blue"
    assert [inspected(path)[key] for key in ("joined_rows", "in_several_categories")] == [1, 1]


def test_shopify(tmp_path):
    rows = [["Handle", "Title", "Body (HTML)", "Product Category"], ["tee", "Tee", "", "A > B"]]
    products = read(write_csv(tmp_path / "a.csv", [*rows, ["tee", "", "", ""]]))
    assert (list(products["id"]), list(products["path"])) == (["tee"], [("A", "B")])


@pytest.mark.parametrize(
    ("lines", "official_id"),
    [
        ("# Version\n1 - Pets\n3 - Pets > Dog Beds\n", "3"),
        ("gid://shop/ap   : Pets\ngid://shop/ap-2 : Pets > Dog Beds\n", "gid://shop/ap-2"),
        ("gid://shop/ap   : Pets\ngid://shop/ap-2 : Pets > Dog Beds\n", "ap-2"),
        (
            '{"verticals": [{"name": "Pets", "categories": [{"id": "gid://shop/ap-2", '
            '"full_name": "Pets > Dog Beds", "attributes": [{"id": "1", "name": "Size"}]}]}]}',
            "ap-2",
        ),
        ("Pets > Dog Beds\n", "pets>dog beds"),
    ],
)
def test_a_taxonomy_file_resolves_labels_and_names_the_nearest_match(tmp_path, lines, official_id):
    taxonomy = tmp_path / "taxonomy.txt"
    taxonomy.write_text(lines)
    path = write_csv(tmp_path / "a.csv", [["name", "category"], ["Bed", official_id]])
    assert read(path, taxonomy=str(taxonomy))["path"][0] == ("Pets", "Dog Beds")
    assert read(path, taxonomy=str(taxonomy), max_depth=1)["path"][0] == ("Pets",)
    write_csv(path, [["name", "category"], ["Bed", "Pets > Dog Bed"]])
    assert "nearest match is 'Pets > Dog Beds'" in refusal("inspect", input=path, taxonomy=taxonomy)


def test_inspect_finds_what_would_hurt(tmp_path):
    rows = [["Mug", "Home > Mugs"], ["mug", "Home > Cups"], ["Blue jug XL", "Home > Blue jug..."]]
    path = write_csv(tmp_path / "a.csv", [["name", "category"], *rows])
    summary = inspected(path)
    assert summary["categories_per_level"] == [1, 3]
    assert summary["conflicting_copies"] == summary["last_step_repeats_name"] == 1
    assert summary["rare_categories"]["Home > Cups"] == 1
    assert "        3  Home\n        1    Blue jug...\n" in ok("inspect", input=path).out


@pytest.mark.parametrize(
    ("file", "count"),
    [
        ("mwpd/train.json", 10012),
        ("catalogues/flipkart_1050.csv", 1050),
        ("catalogues/shopee_multilingual.csv", 1000),
        ("catalogues/shopify_products_export.csv", 14),
        ("catalogues/woocommerce_export.csv", 1057),
        ("catalogues/google_feed.xml", 18),
        ("amazon/2014_metadata_head.json", 10),
        ("amazon/2018_meta_head.json.gz", 100),
        ("amazon/2023_meta_Gift_Cards.jsonl", 1137),
        ("amazon/2023_33_categories.jsonl", 2145),
    ],
)
def test_real_files_need_no_flags(real_data, file, count):
    summary = inspected(real_data / file)
    assert summary["products"] == count
    assert summary["labelled"] > count / 2


def test_real_files_that_need_a_word(real_data):
    ukrainian = real_data / "catalogues/ukrainian_semicolon.csv"
    assert "Назва_позиції" in refusal("inspect", input=ukrainian)
    flags = {"name_column": "Назва_позиції", "category_columns": "Назва_групи"}
    assert inspected(ukrainian, **flags)["labelled"] == 100
    assert "line 355" in refusal(
        "inspect", input=real_data / "catalogues/google_feed_malformed.xml"
    )
    google = real_data / "taxonomies/google_taxonomy-with-ids.en-US.txt"
    feed = inspected(real_data / "catalogues/google_feed.xml", taxonomy=google)
    assert feed["columns"]["category"] == ["google_product_category"]
    assert not feed["tree"][0]["path"][0].isdigit()
