"""A column has one notation, which its cells or the flags give."""

import pytest

from prodcls.config import ReadOptions
from prodcls.data.categories import read_cell
from prodcls.data.cells import is_json_text, plain_cell
from prodcls.data.notation import infer_notation
from prodcls.data.reader import ProductReader
from tests.data.helpers import CASES
from tests.helpers import read, refusal, write_csv


def table(tmp_path, *cells):
    return write_csv(tmp_path / "a.csv", [["name", "category"], *(["Mug", cell] for cell in cells)])


@pytest.mark.parametrize(
    "cell",
    [
        *(f"A, B{separator}C/D" for separator in (" > ", ">>", " | ", " -> ", " → ", "::", " › ")),
        '["A, B", "C/D"]',
        '["A, B >> C/D"]',
        '[{"name": "A, B"}, {"name": "C/D"}]',
        [["A, B", "C/D"]],
    ],
)
def test_each_notation_is_read_and_written_back(cell):
    assert read_cell(cell).path == ("A, B", "C/D")
    assert infer_notation([plain_cell(cell)], is_json_text(cell)).write(("A, B", "C/D")) == cell


def test_a_sign_in_a_name_is_no_separator(tmp_path):
    cells = ["TVs > Screens >55 inch", "Toys>Cars", "Toys > Age -> 3", "Toys > Men|Women"]
    assert list(read(table(tmp_path, *cells))["path"]) == [
        ("TVs", "Screens >55 inch"),
        ("Toys", "Cars"),
        ("Toys", "Age -> 3"),
        ("Toys", "Men|Women"),
    ]


def test_mixed_notations_stop_until_a_flag_names_one():
    source = CASES / "tables/paths.csv"
    assert "line 4: the category 'Toys -> Age 3+'" in refusal("inspect", input=source)
    paths = list(read(source, step_separator=" > ", list_separator="none")["path"])
    assert paths[:3] == [("TVs", "Screens >55 inch"), ("Toys", "Age <3"), ("Toys -> Age 3+",)]


@pytest.mark.parametrize(
    ("cells", "flag", "value", "path", "unsplit"),
    [
        (["Toys/Cars", "Toys/Dolls"], "step_separator", "/", ("Toys", "Cars"), ("Toys/Cars",)),
        (["A > B; C > D"], "list_separator", ";", ("A", "B"), ("A", "B; C", "D")),
        (["A > B, Sale", "A > B"], "list_separator", ",", ("A", "B"), ("A", "B, Sale")),
        (["Mugs|Sale", "Sale|Mugs"], "list_separator", "|", ("Mugs",), ("Mugs", "Sale")),
        (
            ['["Mugs", "Sale"]', '["Sale", "Mugs"]'],
            "list_separator",
            ",",
            ("Mugs",),
            ("Mugs", "Sale"),
        ),
    ],
)
def test_a_doubt_names_a_flag_that_works(tmp_path, cells, flag, value, path, unsplit):
    source = table(tmp_path, *cells)
    message = refusal("inspect", input=source)
    assert "line 2" in message
    assert f"--{flag}={value!r}" in message
    assert read(source, **{flag: value})["path"][0] == path
    assert read(source, **{flag: "none"})["path"][0] == unsplit


def test_a_model_remembers_the_separators_that_flags_gave(tmp_path):
    source = table(tmp_path, "Toys/Cars;Sale", "Toys/Dolls")
    trained = ProductReader.open(source, ReadOptions(step_separator="/", list_separator=";"))
    later = ProductReader.open(source, ReadOptions(), trained.columns, notation=trained.notation)
    assert [product.path for product in later] == [("Toys", "Cars"), ("Toys", "Dolls")]


def test_the_notation_is_found_past_many_unlabelled_rows(tmp_path):
    assert read(table(tmp_path, *[""] * 1500, "A >> B"))["path"].iloc[-1] == ("A", "B")


def test_objects_with_names_are_a_path():
    assert list(read(CASES / "tables/json_objects.csv")["path"]) == [
        ("Home", "Furniture", "Cabinets"),
        ("Home", "Furniture", "Tables"),
        ("Jewellery", "Earrings"),
    ]
