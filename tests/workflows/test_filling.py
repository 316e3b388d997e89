import json
import re
import zipfile

import openpyxl
import pytest

from tests.helpers import SAMPLE, ok, read_csv, refusal, write_csv

SURE = "Waterproof Bluetooth speaker with subwoofer", "Stereo speakers with deep bass"
SPEAKERS = ["Electronics", "Audio", "Speakers"]


def fill(model, source, whole_file=True, **flags):
    output = source.with_stem("filled")
    ok(
        "predict",
        model_dir=model,
        input=source,
        output=output,
        fill=True,
        whole_file=whole_file,
        **{"min_confidence": 0.7} | flags,  # The sample is too small to vouch for a threshold.
    )
    return output


@pytest.mark.parametrize("encoding", ["utf-8-sig", "cp1252", "utf-16"])
def test_a_csv_file_changes_only_in_its_empty_categories(lexical_model, tmp_path, encoding):
    text = (
        "Café à côté\r\n\r\nid;name;description;price;category\r\n"
        '"007";"Crème";"a\nb";1,50;My>>Own\r\n'
        f"\r\n8;{';'.join(SURE)};=A1;%s\r\n9;=zzqx;;0;\r\n"
    )
    source = tmp_path / "shop.csv"
    source.write_bytes((text % "").encode(encoding))
    assert fill(lexical_model, source).read_bytes() == (text % ">>".join(SPEAKERS)).encode(encoding)
    review_encoding = "utf-16" if encoding == "utf-16" else "utf-8-sig"
    assert (tmp_path / "filled_review.csv").read_bytes().startswith("id;".encode(review_encoding))
    review = read_csv(tmp_path / "filled_review.csv", sep=";", encoding=review_encoding)
    assert review[["id", "name"]].to_numpy().tolist() == [["9", "'=zzqx"]]
    assert review[["candidate_1", "candidate_2", "candidate_3"]].iloc[0].nunique() == 3


def test_a_column_for_each_level(lexical_model, tmp_path):
    source = write_csv(
        tmp_path / "a.csv", [["name", "description", "l1", "l2", "l3"], [*SURE, "", "", ""]]
    )
    assert list(read_csv(fill(lexical_model, source)).iloc[0]) == [*SURE, *SPEAKERS]


def test_a_table_with_no_category_column_gains_one(lexical_model, tmp_path):
    source = write_csv(tmp_path / "a.csv", [["name", "description"], SURE, ["qqq", ""]])
    assert list(read_csv(fill(lexical_model, source))["category"]) == [" > ".join(SPEAKERS), ""]


def test_json_lines_keep_their_lists(lexical_model, tmp_path):
    first = '{"title": "Mug",  "categories": ["My", "Own"], "price": 1.50}\n'
    second = {"title": SURE[0], "description": [SURE[1]], "categories": [], "tags": {"a": None}}
    (tmp_path / "a.jsonl").write_text(first + json.dumps(second))
    lines = fill(lexical_model, tmp_path / "a.jsonl").read_text().splitlines(keepends=True)
    assert [lines[0], json.loads(lines[1])] == [first, second | {"categories": SPEAKERS}]


def test_a_workbook_keeps_its_other_cells_and_sheets(lexical_model, tmp_path):
    book = openpyxl.Workbook()
    rows = [("name", "description", "category", "price"), ("Mug", None, "A | B", 2.5)]
    for row in [*rows, (*SURE, None, "=D2*2")]:
        book.active.append(row)
    book.create_sheet("Notes")["A1"] = "kept"
    book.save(tmp_path / "a.xlsx")
    filled = openpyxl.load_workbook(fill(lexical_model, tmp_path / "a.xlsx"))
    assert list(filled.active.values) == [*rows, (*SURE, " | ".join(SPEAKERS), "=D2*2")]
    assert filled["Notes"]["A1"].value == "kept"


def workbook_with_formula(path, header):
    """Its formula has a stored value, as when Excel saves it, and it has a part of its own."""
    book = openpyxl.Workbook()
    book.active.append(header)
    book.active.append([*SURE, "=1+1"])
    book.save(path.with_stem("plain"))
    with zipfile.ZipFile(path.with_stem("plain")) as old, zipfile.ZipFile(path, "w") as new:
        for name in old.namelist():
            new.writestr(name, re.sub(rb"</f><v ?/>|</f><v></v>", b"</f><v>2</v>", old.read(name)))
        new.writestr("customXml/item1.xml", "<mine/>")
    return path


def test_a_workbook_keeps_its_formulas_values_and_unknown_parts(lexical_model, tmp_path):
    source = workbook_with_formula(tmp_path / "a.xlsx", ["name", "description", "price"])
    filled = fill(lexical_model, source)
    assert list(openpyxl.load_workbook(filled, data_only=True).active.values) == [
        ("name", "description", "price", "category"),
        (*SURE, 2, " > ".join(SPEAKERS)),
    ]
    assert zipfile.ZipFile(filled).read("customXml/item1.xml") == b"<mine/>"


def test_a_formula_is_not_written_over(lexical_model, tmp_path):
    book = openpyxl.Workbook()
    for row in (["name", "description", "category"], [*SURE, '=IF(TRUE,"")']):
        book.active.append(row)
    book.save(tmp_path / "a.xlsx")
    flags = {
        "input": tmp_path / "a.xlsx",
        "output": tmp_path / "b.xlsx",
        "fill": True,
        "min_confidence": 0.7,
    }
    assert "row 2: the category is a formula" in refusal(
        "predict", model_dir=lexical_model, **flags
    )
    assert not (tmp_path / "b.xlsx").exists()


def test_official_ids_are_in_the_output_and_are_filled_in_as_ids(tmp_path):
    table = read_csv(SAMPLE / "train.csv")
    ids = {path: str(100 + n) for n, path in enumerate(sorted(set(table["category"])))}
    (tmp_path / "tree.txt").write_text("".join(f"{id} - {path}\n" for path, id in ids.items()))
    table["category"] = table["category"].map(ids)
    table.loc[len(table)] = ["new", *SURE, ""]
    source, model = tmp_path / "a.csv", tmp_path / "model"
    table.to_csv(source, index=False)
    flags = {"recipe": "lexical", "taxonomy": tmp_path / "tree.txt", "min_held_out": 1}
    ok("train", train=source, model_dir=model, **flags)
    ok("predict", model_dir=model, input=source, output=tmp_path / "p.csv")
    speakers = ids[" > ".join(SPEAKERS)]
    assert read_csv(tmp_path / "p.csv")["category_id"].iloc[-1] == speakers
    assert read_csv(fill(model, source, min_confidence=0.3))["category"].iloc[-1] == speakers


def test_by_default_only_changed_products_are_written(lexical_model, tmp_path):
    rows = [
        ["ID", "Type", "Name", "Published", "Description", "Stock", "Categories"],
        [1, "simple", "Mug", 1, "", 5, "My > Own"],
        [2, "variable", SURE[0], -1, SURE[1], 7, "Uncategorized"],
        [3, "variation", SURE[0], 1, SURE[1], 7, ""],
        ["", "simple", SURE[0], 1, SURE[1], 7, ""],
    ]
    source = write_csv(tmp_path / "a.csv", rows)
    output = tmp_path / "b.csv"
    result = ok(
        "predict",
        model_dir=lexical_model,
        input=source,
        output=output,
        fill=True,
        min_confidence=0.7,
    )
    assert output.read_text() == f"ID,Categories\n2,{' > '.join(SPEAKERS)}\n"
    assert "Update existing products" in result.out
    assert "1 sure product left because the importer could not find" in result.out
    assert list(read_csv(tmp_path / "b_review.csv")["id"]) == ["row 3"]


def test_a_path_too_deep_for_the_columns_is_left_for_review(lexical_model, tmp_path):
    rows = [["id", "name", "description", "category", "subcategory"], [1, *SURE, "", ""]]
    source = write_csv(tmp_path / "a.csv", rows)
    output = tmp_path / "b.csv"
    result = ok(
        "predict",
        model_dir=lexical_model,
        input=source,
        output=output,
        fill=True,
        min_confidence=0.7,
    )
    assert "has 3 levels, and the file has 2 columns" in result.out
    assert output.read_text() == "id,name,category,subcategory\n"
    assert list(read_csv(tmp_path / "b_review.csv")["candidate_1"]) == [" > ".join(SPEAKERS)]


def test_the_real_woocommerce_export(real_data, tmp_path):
    source = real_data / "catalogues/woocommerce_export.csv"
    model = tmp_path / "model"
    ok("train", recipe="lexical", train=source, model_dir=model, min_held_out=1)
    flags = {"output": tmp_path / "a.csv", "fill": True, "min_confidence": 0.5}
    ok("predict", model_dir=model, input=source, **flags)
    before = read_csv(source).set_index("ID")["Categories"]
    changed = read_csv(tmp_path / "a.csv")
    assert list(changed.columns) == ["ID", "Categories"]
    assert set(before[changed["ID"]]) == {"Uncategorized"}
    assert len(changed) + len(read_csv(tmp_path / "a_review.csv")) == 52
