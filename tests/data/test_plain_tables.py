"""A table that only resembles a platform's export is read as it stands."""

import pytest

from tests.helpers import read, refusal, write_csv

HEADERS = ["id,name,category", "ID,Name,Categories", "id,title,product_type"]


def table(tmp_path, header, cells):
    rows = [[number, "Thing", cell] for number, cell in enumerate(cells)]
    return write_csv(tmp_path / "a.csv", [header.split(","), *rows])


@pytest.mark.parametrize("header", HEADERS)
@pytest.mark.parametrize(
    "cells",
    [
        ["Pots, Pans & Lids", "Pots", "Home/Garden", "T-Shirts/Tops"],
        ["Food > Tea, Coffee and Cocoa > Beans", "Food > Bread"],
        [*(f"Toys > Cars, Set {n}" for n in range(20)), "Toys > Dolls, Toys"],
    ],
)
def test_commas_and_slashes_stay_in_names(tmp_path, header, cells):
    assert [" > ".join(path) for path in read(table(tmp_path, header, cells))["path"]] == cells


@pytest.mark.parametrize("header", HEADERS)
def test_a_comma_in_doubt_is_asked_about(tmp_path, header):
    source = table(tmp_path, header, ["Food > Fruit, Nuts", "Food > Fruit"])
    assert "--list_separator" in refusal("inspect", input=source)


def test_a_category_on_each_line_of_a_cell(tmp_path):
    source = table(tmp_path, HEADERS[0], ["Gear\nBags", "Gear\nBalls"])
    assert "line 2" in refusal("inspect", input=source)
    assert list(read(source, list_separator="\n")["path"]) == [("Bags",), ("Balls",)]


@pytest.mark.parametrize(
    "text",
    [
        'handle,title,type,categories\na,Wok,simple,"Home > Pots, Pans"',
        'handle,title,type,lvl1,lvl2\na,Wok,simple,Home,"Pots, Pans"',
        'id,title,image_link,product_type,category\n1,Wok,,physical,"Home > Pots, Pans"',
        'id,name,regular_price,categories\n1,Wok,5,"Home > Pots, Pans"',
        'sku,name,family,enabled,categories\n1,Wok,a,1,"Home > Pots, Pans"',
        '{"id":1,"name":"Wok","categories":[{"id":1,"name":"Home"},{"id":2,"name":"Pots, Pans"}]}',
    ],
)
def test_a_few_of_a_platforms_headings(tmp_path, text):
    (tmp_path / "a.txt").write_text(text)
    assert list(read(tmp_path / "a.txt")["path"]) == [("Home", "Pots, Pans")]
