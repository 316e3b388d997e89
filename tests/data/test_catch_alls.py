"""Of a product's equally deep categories, the one that says what it is becomes its label."""

import pytest

from tests.helpers import read, write_csv


def products(tmp_path, cells):
    rows = [[f"p{n}", "Product", "Thing", cell] for n, cell in enumerate(cells)]
    return read(
        write_csv(tmp_path / "a.csv", [["handleId", "fieldType", "name", "collection"], *rows])
    )


@pytest.mark.parametrize(
    ("cells", "learned"),
    [
        ("Alles;Mugs Alles;Pans Pans;Alles Alles;Mugs Alles", "Mugs Pans Pans Mugs Alles"),
        ("Sale;Mugs Mugs Mugs Sale;Pans Pans", "Mugs Mugs Mugs Pans Pans"),
        ("All;Sale;Mugs All;Mugs All;Sale;Pans All;Pans", "Mugs Mugs Pans Pans"),
        # A shop's main line is no catch-all, and with no evidence the first is learned.
        ("Rings Rings Rings Rings;Sale Rings;New", "Rings Rings Rings Rings Rings"),
        ("Mugs;Gifts Pans;Steel Hats", "Mugs Pans Hats"),
    ],
)
def test_the_main_category(tmp_path, cells, learned):
    found = products(tmp_path, cells.split())
    assert [path[0] for path in found["path"]] == learned.split()
    for cell, path, others in zip(cells.split(), found["path"], found["other_paths"], strict=True):
        assert {name for (name,) in (path, *others)} == set(cell.split(";"))


def test_an_export_sorted_by_category_is_judged_as_a_whole(tmp_path):
    cells = ["All;Mugs;Blue", "All;Mugs;Red"] * 550 + ["All;Pans"] * 600
    assert set(products(tmp_path, cells)["path"]) == {("Mugs",), ("Pans",)}


def test_a_catch_all_is_known_by_the_products_in_deeper_categories_too(tmp_path):
    cells = ["All, Hats", *["All, Home > Mugs"] * 5]
    rows = [["Name", "Regular price", "Categories"], *(["Thing", 5, cell] for cell in cells)]
    assert read(write_csv(tmp_path / "a.csv", rows))["path"][0] == ("Hats",)
