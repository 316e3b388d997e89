"""What `--fill` writes, with fixed answers in place of a model's."""

import json

import openpyxl
import pandas as pd
import pytest

from prodcls.errors import UserError
from tests.data.helpers import CASES, fill
from tests.helpers import read, write_csv

TABLES = CASES / "tables"
PATH = ("Home", "Mugs")


@pytest.mark.parametrize(
    ("file", "empty", "filled", "changes"),
    [
        (
            "fill_inch.tsv",
            '24"\t\n',
            '24"\tHome > Mugs\n',
            'id\tname\tcategory\n1\tMonitor 24" screen\tHome > Mugs\n',
        ),
        (
            "fill_quoted.csv",
            '"007",""',
            '"007","Home > Mugs"',
            '"id","name","category"\r\n"1","Hiking boots","Home > Mugs"\r\n',
        ),
        (
            "fill_numbers.jsonl",
            "null",
            '"Home > Mugs"',
            '{"id":1, "name":"Hiking boots", "category":"Home > Mugs"}\n',
        ),
    ],
)
def test_copied_cells_keep_their_spelling(tmp_path, file, empty, filled, changes):
    fill(TABLES / file, tmp_path / file, PATH, whole_file=True)
    original = (TABLES / file).read_bytes().decode()
    assert (tmp_path / file).read_bytes().decode() == original.replace(empty, filled)
    fill(TABLES / file, tmp_path / file, PATH)
    assert (tmp_path / file).read_bytes().decode() == changes


def test_a_step_is_never_dropped(tmp_path):
    filled = fill(TABLES / "fill_levels.csv", tmp_path / "a.csv", ("A", "B", "C"))
    assert filled.problems == {0: "'A > B > C' has 3 levels, and the file has 2 columns for them"}
    assert (tmp_path / "a.csv").read_text() == "id,name,category,subcategory\n"


def test_a_table_with_no_ids_is_written_whole(tmp_path):
    source = write_csv(
        tmp_path / "a.csv", [["name", "price", "category"], ["A", 1, "X"], ["B", 2, ""]]
    )
    assert fill(source, tmp_path / "b.csv", PATH).is_whole
    assert (tmp_path / "b.csv").read_text() == "name,price,category\nA,1,X\nB,2,Home > Mugs\n"


def test_a_table_with_no_header(tmp_path):
    source = write_csv(tmp_path / "a.csv", [[1, "Mug"], [2, "Cup"]])
    fill(source, tmp_path / "b.csv", ("A",), whole_file=True, column_names=("id", "name"))
    assert (tmp_path / "b.csv").read_text() == "1,Mug,A\n2,Cup,A\n"
    fill(source, tmp_path / "b.csv", ("A",), column_names=("id", "name"))
    assert (tmp_path / "b.csv").read_text() == "id,name,category\n1,Mug,A\n2,Cup,A\n"


def test_no_apostrophe_and_no_formula_reaches_a_shop(tmp_path):
    rows = [["ID", "Name", "Regular price", "Categories"], [1, "Dress", 5, ""]]
    fill(write_csv(tmp_path / "a.csv", rows), tmp_path / "b.csv", ("+Size", "Age > 3, 4"))
    assert (tmp_path / "b.csv").read_text() == 'ID,Categories\n1," +Size > Age &gt; 3\\, 4"\n'
    rows = [["Handle", "Title", "Type"], ["dress", "Dress", ""]]
    filled = fill(write_csv(tmp_path / "a.csv", rows), tmp_path / "b.csv", ("=Size",))
    assert "formula" in filled.problems[0]


@pytest.mark.parametrize(
    ("file", "path"),
    [
        ("magento_paths.csv", ("Default Category", "Pots, Pans")),
        ("wix.csv", PATH),
        ("bigcommerce_v3.csv", ("Mugs",)),
        ("yandex_yml.xml", PATH),
    ],
)
def test_a_category_that_would_arrive_as_another_is_not_written(tmp_path, file, path):
    filled = fill(CASES / "platforms" / file, tmp_path / file, path)
    assert (list(filled.problems), len(filled.fills)) == ([0], 0)


def test_a_supplemental_feed_as_a_table_or_as_xml(tmp_path):
    (tmp_path / "tree.txt").write_text("7 - Home > Mugs")
    source = CASES / "platforms/feed_no_gpc.xml"
    options = {"taxonomy": str(tmp_path / "tree.txt"), "official_ids": {PATH: "7"}}
    fill(source, tmp_path / "a.tsv", PATH, **options)
    assert (tmp_path / "a.tsv").read_text() == "id\tgoogle_product_category\n1\tHome > Mugs\n"
    fill(source, tmp_path / "a.xml", PATH, **options)
    category = "<g:google_product_category>Home &gt; Mugs</g:google_product_category>"
    assert f"<item><g:id>1</g:id>{category}</item>" in (tmp_path / "a.xml").read_text()


@pytest.mark.parametrize("prefix", ["", "gid://shop/"])
def test_ids_are_written_as_long_as_the_files_own(tmp_path, prefix):
    rows = [
        ["Handle", "Title", "Product Category"],
        ["a", "Mug", f"{prefix}hg-1"],
        ["b", "Cup", ""],
    ]
    source = write_csv(tmp_path / "a.csv", rows)
    fill(source, tmp_path / "b.csv", PATH, official_ids={PATH: "gid://shop/hg-1"})
    assert (tmp_path / "b.csv").read_text().endswith(f"\nb,Cup,{prefix}hg-1\n")


def test_changes_from_a_workbook_an_array_and_parquet(tmp_path):
    records = [{"id": "007", "name": "=Mug", "price": 5, "category": ""}]
    pd.DataFrame(records).to_parquet(tmp_path / "a.parquet")
    (tmp_path / "a.json").write_text(json.dumps(records))
    for source, output in (("a.parquet", "b.xlsx"), ("a.json", "b.json")):
        fill(tmp_path / source, tmp_path / output, PATH)
        assert list(read(tmp_path / output)[["id", "name", "path"]].iloc[0]) == [
            "007",
            "=Mug",
            PATH,
        ]
    book = openpyxl.Workbook()
    for row in (["ID", "Name", "Regular price", "Categories"], [7, "Mug", 5]):
        book.active.append(row)
    book.save(tmp_path / "a.xlsx")
    fill(tmp_path / "a.xlsx", tmp_path / "b.csv", PATH)
    assert (tmp_path / "b.csv").read_text() == "ID,Categories\n7,Home > Mugs\n"
    with pytest.raises(UserError, match="Leave --whole_file out"):
        fill(tmp_path / "a.json", tmp_path / "b.json", PATH, whole_file=True)


def test_a_copied_cell_neither_becomes_a_formula_nor_gains_an_apostrophe(tmp_path):
    source = write_csv(tmp_path / "a.csv", [["Handle", "Title", "Type"], ["ink", "+ Ink", ""]])
    fill(source, tmp_path / "b.csv", ("Pens",))
    assert (tmp_path / "b.csv").read_text() == "Handle,Title,Type\nink,+ Ink,Pens\n"

    pd.read_csv(source).to_excel(tmp_path / "a.xlsx", index=False)
    with pytest.raises(UserError, match=r"row 2: .* \.xlsx"):
        fill(tmp_path / "a.xlsx", tmp_path / "b.csv", ("Pens",))
    fill(tmp_path / "a.xlsx", tmp_path / "b.xlsx", ("Pens",))
    assert list(read(tmp_path / "b.xlsx")["name"]) == ["+ Ink"]

    (tmp_path / "a.xml").write_text("<rss><item><id>=A1</id><title>Ink</title></item></rss>")
    fill(tmp_path / "a.xml", tmp_path / "b.csv", ("Pens",))
    assert (tmp_path / "b.csv").read_text() == "id,product_type\n =A1,Pens\n"


def test_changes_from_an_api_keep_their_ids(tmp_path):
    product = {"id": 7, "title": "Mug", "handle": "mug", "product_type": ""}
    (tmp_path / "a.json").write_text(json.dumps({"products": [product | {"vendor": "Alder"}]}))
    fill(tmp_path / "a.json", tmp_path / "b.json", ("Mugs",))
    assert json.loads((tmp_path / "b.json").read_text()) == [product | {"product_type": "Mugs"}]


def test_a_file_of_plain_ascii_takes_a_category_in_any_script(tmp_path):
    (tmp_path / "a.csv").write_text("id,name,category\n1,Mug,\n2,Spade,Tools\n")
    fill(tmp_path / "a.csv", tmp_path / "b.csv", ("Küche", "Чашки"))
    assert (tmp_path / "b.csv").read_bytes() == "id,name,category\n1,Mug,Küche > Чашки\n".encode()
