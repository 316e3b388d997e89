"""A file is read as it was meant, or refused with its line and a cure that works."""

import unicodedata

import pytest

from tests.data.helpers import CASES
from tests.helpers import read, refusal, write_csv

TABLES = CASES / "tables"


@pytest.mark.parametrize(
    ("file", "name", "path"),
    [
        ("feed_shift_jis.xml", "椅子", ("家具",)),
        ("array_bom.json", "Mug", ("Home",)),
    ],
)
def test_encodings(file, name, path):
    assert list(read(TABLES / file)[["name", "path"]].iloc[0]) == [name, path]


@pytest.mark.parametrize(
    ("file", "encoding", "path"),
    [
        ("polish_cp1250.csv", "cp1250", ("Meble", "Łóżka")),
        ("french_macroman.csv", "mac_roman", ("Épicerie", "Desserts")),
    ],
)
def test_an_unsure_encoding_is_asked_for(file, encoding, path):
    assert "--encoding" in refusal("inspect", input=TABLES / file)
    assert read(TABLES / file, encoding=encoding)["path"][0] == path


@pytest.mark.parametrize(
    ("encoding", "name"),
    [
        ("cp1254", "İnce belli çay bardağı, ışıltılı ve dayanıklı, altı kişilik takım için"),
        ("cp1253", "Κούπα καφέ από πορσελάνη με μεγάλη λαβή"),
        ("cp1251", "Кружка фарфоровая с широкой ручкой для чая"),
    ],
)
@pytest.mark.parametrize("english_rows", [0, 3000])
def test_turkish_greek_and_russian(tmp_path, encoding, name, english_rows):
    rows = [["id", "name"], *enumerate(["Plain mug with a wide handle"] * english_rows + [name])]
    assert read(write_csv(tmp_path / "a.csv", rows, encoding))["name"].iloc[-1] == name


def test_xml_in_an_unknown_encoding(tmp_path):
    feed = '<?xml version="1.0" encoding="x-own"?><rss><item><title>Thé</title></item></rss>'
    (tmp_path / "a.xml").write_text(feed, encoding="utf-8")
    assert list(read(tmp_path / "a.xml")["name"]) == ["Thé"]


@pytest.mark.parametrize(
    ("file", "message"),
    [
        ("stray_quote.csv", "line 2: a quote opens here"),
        ("short_rows.csv", "line 3: 3 cells under 4 headings"),
        ("unquoted_comma.csv", "line 3: 5 cells under 4 headings"),
        ("no_header.csv", "--column_names"),
        ("unknown_header.csv", "Its columns: Artikel, Bezeichnung, Größe, Warengruppe"),
        ("cut_sheet.xlsx", "is damaged"),
    ],
)
def test_refusals(file, message):
    assert message in refusal("inspect", input=TABLES / file)


def test_a_file_with_no_header():
    products = read(TABLES / "no_header.csv", column_names=("id", "name", "category"), max_depth=2)
    assert len(products) == 32
    assert list(products[["name", "path"]].iloc[0]) == ["Alder mug", ("Kitchen", "Drinkware")]


def test_a_placeholder_is_no_id():
    assert list(read(TABLES / "asin_repeats.csv")["id"]) == ["B01", "row 2", "row 3", "row 4"]


def test_a_separator_at_the_end_of_every_row(tmp_path):
    (tmp_path / "a.csv").write_text("id,name\n1,Mug,\n2,Pan,\n")
    assert list(read(tmp_path / "a.csv")["name"]) == ["Mug", "Pan"]
    (tmp_path / "a.csv").write_text("id,name,category\n1,Mug, large,\n2,Pan,\n")
    assert "line 2: 4 cells" in refusal("inspect", input=tmp_path / "a.csv")


def test_lines_of_prose_in_a_cell_are_no_rows(tmp_path):
    rows = [["name", "description", "category"], ["Mug", "Big, blue\nHot, cold, dry\nSize, 5", "A"]]
    assert len(read(write_csv(tmp_path / "a.csv", rows))) == 1


def test_a_flag_names_a_column_that_has_a_comma(tmp_path):
    rows = [["name", "GTIN, UPC, or EAN", "GTIN", "Brand"], ["Mug", "123", "x", "Alder"]]
    columns = ("GTIN", "UPC", "or EAN", "Brand")  # As the flag's parser cuts them.
    assert (
        read(write_csv(tmp_path / "a.csv", rows), extra_columns=columns)["extra"][0] == "123 Alder"
    )


def test_decomposed_accents_read_as_composed_ones_except_in_ids(tmp_path):
    text = "ID,Nom,Description,Catégories\né1,Crème,Brûlée,Épicerie\n2,Thé,,Non classé\n"
    (tmp_path / "a.csv").write_text(unicodedata.normalize("NFD", text), encoding="utf-8")
    assert read(tmp_path / "a.csv")[["id", "name", "description", "path"]].to_numpy().tolist() == [
        ["e\u03011", "Crème", "Brûlée", ("Épicerie",)],
        ["2", "Thé", "", ()],
    ]
