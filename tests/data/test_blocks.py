"""Reading a column at a time gives what reading a row at a time would."""

import csv
import io
import random
import sys
import unicodedata

import numpy as np
import pyarrow as pa
import pytest

from prodcls.config import ReadOptions
from prodcls.data import text, text_columns
from prodcls.data.blocks import ColumnBlock, blocks_of
from prodcls.data.first_places import FirstPlaces
from prodcls.data.formats import regular_csv
from prodcls.data.reader import ProductReader
from prodcls.data.summary import summarise
from prodcls.errors import UserError

PIECES = [
    *("mug", "Чашка", "杯", "é", "e\u0301", "\u212b", "7", '"', ",", ";", "'=", "\ufeff"),
    *(" ", " ", "  ", "\t", "\n", "\r\n", "\r", "\xa0", "\x1c", "\x85", "\u2003"),
    *("&", "&amp;", "&#233;", "<b>", "<", "<script>"),
]


def random_text(rng):
    return "".join(rng.choices(PIECES, k=rng.randrange(5)))


def random_file(rng, faults):
    content = io.StringIO()
    separator, line_end = rng.choice(",;\t|"), rng.choice(["\n", "\r\n"])
    quoting = rng.choice([csv.QUOTE_MINIMAL, csv.QUOTE_ALL])
    header = ["id", "name", "description", "category"]
    rows = [header]
    for number in range(60):
        label = rng.choice(["A > B", "A > C", "D", ""])
        rows.append([f"p{number}", random_text(rng), random_text(rng), label])
        if rng.random() < 0.1:
            rows.append(rng.choice([[], ["", " ", "", ""], header]))
    for row in rows:
        line = io.StringIO()
        csv.writer(line, delimiter=separator, quoting=quoting).writerow(row)
        content.write(line.getvalue().removesuffix("\r\n") + line_end)
        if row is not header and rng.random() < 0.02:
            cells = rng.choice(faults).format(content.tell()).replace(",", separator)
            content.write(cells + line_end)
    return content.getvalue().removesuffix(rng.choice(["", line_end]))


def outcome(path, by_rows):
    try:
        reader = ProductReader.open(path, ReadOptions(encoding="utf-8"))
        if by_rows:
            reader.table.column_blocks = None
        return list(reader)
    except UserError as error:
        return str(error)


@pytest.mark.parametrize(
    "faults",
    [
        ['q{},5" nail,x,D'],
        ["q{},short", "q{},a,b,D,wide", 'q{},"open,x,D', 'q{},"a"b,x,D', "p1,again,x,D"],
    ],
)
def test_arrow_reads_what_the_csv_module_reads(tmp_path, monkeypatch, faults):
    monkeypatch.setattr(regular_csv, "_BLOCK_BYTES", 500)
    monkeypatch.setattr("prodcls.data.sample._RECORDS", 1)  # Or it would meet every fault first.
    path, rng = tmp_path / "a.csv", random.Random(0)
    for _ in range(40):
        content = rng.choice(["", "\ufeff"]) + random_file(rng, faults)
        path.write_bytes(content.encode())
        ours, theirs = outcome(path, by_rows=False), outcome(path, by_rows=True)
        if len(faults) == 1:
            table = ProductReader.open(path, ReadOptions(encoding="utf-8")).table
            assert {type(block) for block in blocks_of(table)} == {ColumnBlock}
        # Of several faults, each may name another first.
        assert ours == theirs or "is also on line" in ours


def test_texts_that_are_left_alone_needed_no_change():
    rng = random.Random(1)
    texts = [random_text(rng) for _ in range(3000)]
    plain = text_columns.made_plain(pa.array(texts, text_columns.TEXT), text.plain_description)
    assert plain.to_pylist() == list(map(text.plain_description, texts))


def test_settled_characters_are_no_spaces_and_never_compose():
    settled = {chr(n) for a, b in text_columns.SETTLED_RANGES for n in range(a, b + 1)}
    assert not any(c.isspace() or unicodedata.combining(c) for c in settled)
    assert all(text.composed(c) == c for c in settled)
    taken_apart = (unicodedata.normalize("NFD", chr(n)) for n in range(sys.maxunicode // 8))
    assert settled.isdisjoint(c for parts in taken_apart for c in parts[1:])


def test_first_places_are_those_of_a_dictionary():
    rng, places, known = random.Random(2), FirstPlaces(), {}
    for start in range(0, 2000, 50):
        ids = [rng.choice(["", "0", "a\0"]) + str(rng.randrange(400)) for _ in range(50)]
        expected = [known.setdefault(text, start + row) for row, text in enumerate(ids)]
        assert places.note(ids, np.arange(start, start + 50)).tolist() == expected


def test_copies_are_found_across_blocks(tmp_path, monkeypatch):
    monkeypatch.setattr(regular_csv, "_BLOCK_BYTES", 30)
    rows = ["1,Чашка,", "2,Mug,A", "3,ЧАШКА,A", "4,,A", "5,,B", "6,MUG,a", "7,чашка,B", "8,Чашка,C"]
    (tmp_path / "a.csv").write_text("\n".join(["id,name,category", *rows]), encoding="utf-8")
    summary = summarise(ProductReader.open(tmp_path / "a.csv", ReadOptions()))
    assert (summary["copies"], summary["conflicting_copies"], summary["without_text"]) == (4, 1, 2)
    assert summary["conflict_examples"] == [{"name": "чашка", "labels": {"3": "A", "7": "B"}}]


def test_copies_are_found_as_the_folds_find_them(tmp_path):
    source = tmp_path / "export.csv"
    source.write_text("name,category\nMaßkrug,Mugs\nMASSKRUG,Mugs\nSpaten,Tools\n")
    assert summarise(ProductReader.open(source, ReadOptions()))["copies"] == 1


def test_a_row_of_totals_is_no_product(tmp_path):
    rows = ["1,Mug,A,5", "Subtotal,,,5", "total,Total toothpaste,,2", "2,,,1", "Grand Total:,,,8"]
    (tmp_path / "a.csv").write_text("\n".join(["id,name,category,price", *rows]))
    reader = ProductReader.open(tmp_path / "a.csv", ReadOptions())
    assert [product.id for product in reader] == ["1", "total", "2"]
    assert reader.joined_rows == 0
