"""One catalogue in every format and every way of saving it reads the same."""

import csv
import gzip
import json
import random

import openpyxl
import pandas as pd
import pytest

from prodcls.data import limits
from prodcls.data.writing.tables import write_table
from tests.helpers import read, refusal, write_csv

HEADER = ["id", "name", "description", "category"]
ROWS = [
    ["007", "Café crème mug", 'Holds 12 oz; "big", très solide', "Home > Mugs, Cups"],
    ["NA", "Pâté à l'ancienne", "", "Food > Meat/Poultry"],
    ["1.0", "Gâteau tin", "Two\nlines", ""],
]
EXPECTED = [
    ("007", "Café crème mug", 'Holds 12 oz; "big", très solide', ("Home", "Mugs, Cups")),
    ("NA", "Pâté à l'ancienne", "", ("Food", "Meat/Poultry")),
    ("1.0", "Gâteau tin", "Two lines", ()),
]
RECORDS = [dict(zip(HEADER, row, strict=True)) for row in ROWS]


def seen(path, **options):
    columns = read(path, **options)[["id", "name", "description", "path"]]
    return list(columns.itertuples(index=False, name=None))


@pytest.mark.parametrize("delimiter", ",;\t|")
@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1252"])
@pytest.mark.parametrize("title", [[], [["Export of 3 products, May"], [], ["", "", "", ""]]])
def test_csv(tmp_path, delimiter, encoding, title):
    rows = [*title, [f" {name.upper()}" for name in HEADER], ROWS[0], [], [""] * 4, *ROWS[1:]]
    assert seen(write_csv(tmp_path / "a.csv", rows, encoding, delimiter=delimiter)) == EXPECTED


@pytest.mark.parametrize("pack", [bytes, gzip.compress])
@pytest.mark.parametrize(
    "text",
    [
        "\r\n\r\n".join(map(json.dumps, RECORDS)),
        "\n".join(map(repr, RECORDS)),
        json.dumps(RECORDS, indent=1, ensure_ascii=False),
        json.dumps({"products": RECORDS}),
    ],
)
def test_json(tmp_path, text, pack):
    (tmp_path / "a.json").write_bytes(pack(text.encode()))
    assert seen(tmp_path / "a.json") == EXPECTED


def test_parquet(tmp_path):
    pd.DataFrame(RECORDS).to_parquet(tmp_path / "a.parquet")
    assert seen(tmp_path / "a.parquet") == EXPECTED


def test_workbook_with_a_cover_sheet_and_a_padded_number(tmp_path):
    book = openpyxl.Workbook()
    book.active.append(["Notes about this export"])
    sheet = book.create_sheet("Products")
    for row in [["Our shop"], [], HEADER, [7, *ROWS[0][1:]], [], *ROWS[1:]]:
        sheet.append(row)
    sheet["A4"].number_format = "000"
    book.save(tmp_path / "a.xlsx")
    assert seen(tmp_path / "a.xlsx") == EXPECTED


def test_merchant_feed(tmp_path):
    items = "".join(
        f"<item><g:id>{id}</g:id><title>{name}</title><description><![CDATA[{text}]]></description>"
        f"<g:product_type>{category.replace('>', '&gt;')}</g:product_type></item>"
        for id, name, text, category in ROWS
    )
    feed = f'<rss xmlns:g="http://base.google.com/ns/1.0"><channel>{items}</channel></rss>'
    (tmp_path / "a.xml").write_text(feed, encoding="utf-8")
    assert seen(tmp_path / "a.xml") == EXPECTED


def test_encoding_overrides_the_guess(tmp_path):
    path = write_csv(tmp_path / "a.csv", [["name"], ["Łyżka"]], "cp1250")
    assert list(read(path, encoding="cp1250")["name"]) == ["Łyżka"]
    assert "--encoding" in refusal("inspect", input=path, encoding="utf-8")


@pytest.mark.parametrize("seed", range(20))
def test_no_row_is_lost_whatever_the_cells_hold(tmp_path, seed):
    rng = random.Random(seed)
    names = ["x" + "".join(rng.choices("ab ,;|\t\"'\n\r\\", k=12)) for _ in range(30)]
    dialect = {"delimiter": rng.choice(",;\t|"), "quoting": rng.choice([0, csv.QUOTE_ALL])}
    path = write_csv(tmp_path / "a.csv", [["id", "name"], *enumerate(names)], **dialect)
    assert list(read(path)["name"]) == [" ".join(name.split()) for name in names]


@pytest.mark.parametrize("suffix", ["csv", "tsv", "csv.gz", "xlsx", "jsonl"])
def test_our_files_read_back_with_the_same_ids(tmp_path, suffix):
    ids = ["007", "NA", "=1+1", "'=1+1", "-5", "+1", "@x", "1e5", 'a"b,c']
    write_table(tmp_path / f"a.{suffix}", [pd.DataFrame({"id": ids, "name": "x"})])
    assert list(read(tmp_path / f"a.{suffix}")["id"]) == ids


def test_formulas_stay_text_in_spreadsheets(tmp_path):
    for suffix in ("csv", "xlsx"):
        write_table(tmp_path / f"a.{suffix}", [pd.DataFrame({"name": ["=1+1"]})])
    assert (tmp_path / "a.csv").read_text() == "name\n'=1+1\n"
    cell = openpyxl.load_workbook(tmp_path / "a.xlsx").active["A2"]
    assert (cell.value, cell.data_type) == ("=1+1", "s")


@pytest.mark.parametrize(
    ("name", "text", "message"),
    [
        ("a.jsonl", '{"name": "a"}\n{"name": \n', "line 2: not valid JSON"),
        ("a.json", '[{"name": "a"}, 5]', "record 2: expected an object"),
        ("a.csv", 'id,name\n1,"open\n2,b\n', "line 2: a quoted cell"),
        ("a.csv", "id,name\n1,a,b\n", "line 2: 3 cells"),
        ("a.csv", "id,name\n1,a\n1,b\n", "line 3: the id '1' is also on line 2"),
        ("a.csv", "code,text\n1,a\n", "--name_column.\nIts columns: code, text"),
        ("a.csv", "name,title\na,b\n", "'name' and 'title' could both be meant"),
        ("a.csv", "name,lvl1,lvl2\na,,x\n", "level 1 is empty"),
        ("a.csv", "", "no products"),
        ("a.csv", "id,name\n", "no products"),
        ("a.csv", f"name,category\na,{'x>' * 21}\n", "the limit is 20"),
        ("a.xml", '<!DOCTYPE a [<!ENTITY b "c">]><a>&b;</a>', "entities"),
    ],
)
def test_a_mistake_names_its_place(tmp_path, name, text, message):
    (tmp_path / name).write_text(text)
    assert message in refusal("inspect", input=tmp_path / name)


def test_limits_on_fields_and_on_unpacking(tmp_path):
    path = write_csv(tmp_path / "a.csv", [["name"], ["x" * (limits.MAX_FIELD_CHARACTERS + 1)]])
    assert "line 2: a cell is longer than the limit" in refusal("inspect", input=path)
    path.write_bytes(gzip.compress(b"name\n" + b"x" * 2 * limits.COMPRESSION_ALLOWANCE_BYTES))
    assert "unpacks to more than" in refusal("inspect", input=path)
