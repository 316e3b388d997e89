"""Confidence and thresholds, on the catalogues that once misled them."""

import itertools
import json
import re

import pandas as pd
import pytest

from prodcls.runs.layout import RunDir
from prodcls.runs.run import Run
from prodcls.workflows.reporting import gather_evidence
from tests.helpers import CONFIDENCE_CASES, SAMPLE, ok, read, read_csv, write_csv

SALES_TEXT = "Our lily collection is polished by hand, comes in a velvet box and never tarnishes."
each_recipe = pytest.mark.parametrize("recipe", ["default", "lexical"])


def answers(model, source, folder):
    """Each product's prediction, and whether the model's threshold lets it be filled in."""
    ok("predict", model_dir=model, input=source, output=folder / "p.csv")
    point = json.loads((model / "model.json").read_text())["assurance"]["point"]
    table = pd.read_csv(folder / "p.csv")
    return table.assign(is_filled=table["confidence"] >= (point["threshold"] if point else 2))


@each_recipe
def test_variants_do_not_flatter_the_held_out_score(recipe, tmp_path):
    train, model = CONFIDENCE_CASES / "variants_train.csv", tmp_path / "m"
    assert "120 held-out products" in ok("train", recipe=recipe, train=train, model_dir=model).out
    held_out = gather_evidence(RunDir(model)).held_out
    table = answers(model, CONFIDENCE_CASES / "variants_new.csv", tmp_path)
    is_right = table["category"] == read_csv(CONFIDENCE_CASES / "variants_gold.csv")["category"]
    claimed = (held_out["path"] == held_out["predicted"]).mean()
    # Each share is good to about 0.09, and the new products lean to the rarer categories.
    assert claimed < 0.95 and claimed == pytest.approx(is_right.mean(), abs=0.17)
    assert (~is_right[table["is_filled"]]).sum() <= 0.1 * table["is_filled"].sum()
    assert table["is_filled"].mean() > 0.4 or recipe == "lexical"


def test_rows_with_one_item_group_id_share_a_fold_in_any_recipe(tmp_path):
    source = CONFIDENCE_CASES / "merchant_item_groups.tsv"
    ok("split", train=source, run_dir=tmp_path, members="lexical", rounds=1)
    labelled = Run(RunDir(tmp_path)).labelled
    assert set(labelled.groupby(labelled["id"].str.split("-").str[0])["fold"].nunique()) == {1}


@each_recipe
def test_shared_sales_text_does_not_make_a_ring(recipe, tmp_path):
    """The shop has labels enough to vouch for its rings."""
    makes = [
        "".join(parts).title()
        for parts in itertools.product("bdfghjklm", ["ara", "elo", "inu", "oska", "ynne"])
    ]
    rows = [[f"{make} Lily Ring", SALES_TEXT, "Rings"] for make in makes[:40]]
    rows += [
        [f"{make} Chain Bracelet", "A fine chain with a clasp.", "Bracelets"] for make in makes[:8]
    ]
    write_csv(tmp_path / "a.csv", [["name", "description", "category"], *rows])
    ok("train", recipe=recipe, train=tmp_path / "a.csv", model_dir=tmp_path / "m")
    strangers = ["Lily Candle", "Lily Bouquet", "Isla Lily Necklace", "Lily Earrings", "Product"]
    rows = [[name, SALES_TEXT] for name in [f"{make} Lily Ring" for make in makes[40:]] + strangers]
    new = write_csv(tmp_path / "b.csv", [["name", "description"], *rows])
    table = answers(tmp_path / "m", new, tmp_path)
    assert list(table["is_filled"]) == [True] * 5 + [False] * 5
    assert table["confidence"][5:].max() < 0.5


def test_a_placeholder_or_another_trade_gets_low_confidence(small_model, tmp_path):
    names = ["Product", "New product", "Test", "Untitled", "Amoxicillin 500mg x21", "Brake pads"]
    source = write_csv(tmp_path / "a.csv", [["name"], *([name] for name in names)])
    assert answers(small_model, source, tmp_path)["confidence"].max() < 0.5


@each_recipe
def test_three_departments_do_not_take_in_a_pharmacy(recipe, real_data, tmp_path):
    products = read(real_data / "catalogues/flipkart_1050.csv", max_depth=1)
    products = products.assign(category=products["path"].str[0]).filter(
        ["name", "description", "category"]
    )
    own = products[products["category"].isin(["Watches", "Computers", "Kitchen & Dining"])]
    own[own.index % 5 > 0].to_csv(tmp_path / "a.csv", index=False)
    pharmacy = read(real_data / "catalogues/woocommerce_export.csv")[:400]
    new = pd.concat([pharmacy, own[own.index % 5 == 0]])[["name", "description"]]
    new.to_csv(tmp_path / "b.csv", index=False)
    ok("train", recipe=recipe, train=tmp_path / "a.csv", model_dir=tmp_path / "m")
    is_filled = answers(tmp_path / "m", tmp_path / "b.csv", tmp_path)["is_filled"]
    assert is_filled[:400].mean() <= 0.03
    assert is_filled[400:].mean() > 0.8


def test_a_product_in_several_categories_is_right_in_any(tmp_path):
    """A fifth of the products are listed under Sale first, and then under their own category."""
    table = read_csv(SAMPLE / "train.csv")
    own = table["category"].str.split(" > ").str[0]
    on_sale = table.index % 5 == 0
    table = table.assign(category=own.where(~on_sale, "Sale, " + own), Type="simple", Published=1)
    table.rename(columns={"category": "Categories"}).to_csv(tmp_path / "a.csv", index=False)
    ok("train", recipe="lexical", train=tmp_path / "a.csv", model_dir=tmp_path / "m")
    held_out = gather_evidence(RunDir(tmp_path / "m")).held_out.set_index("id")
    sale = held_out.loc[held_out.index.intersection(table["id"][on_sale])]
    in_own = sale["predicted"].str[0] == own.set_axis(table["id"])[sale.index]
    assert in_own.sum() > 20 and (sale["path"] == sale["predicted"])[in_own].all()
    for source in ({"model_dir": tmp_path / "m"}, {"input": tmp_path / "a.csv"}):
        ok("audit", output=tmp_path / "audit.csv", **source)
        suspects = read_csv(tmp_path / "audit.csv").set_index("id")
        assert not (suspects["suggestion"] == own.set_axis(table["id"])[suspects.index]).any()


def test_labels_that_cannot_vouch_fill_nothing_and_say_what_a_threshold_would(tmp_path):
    table = read_csv(CONFIDENCE_CASES / "shopify_small_overconfident.csv")
    table.loc[len(table)] = ["new", "Wren Lily Ring (Gold)", table["Body (HTML)"][0], ""]
    table.to_csv(source := tmp_path / "shop.csv", index=False)
    model = {"model_dir": tmp_path / "m"}
    assert "cannot vouch" in ok("train", recipe="lexical", train=source, **model).out
    flags = {"input": source, "output": tmp_path / "filled.csv", "fill": True, **model}
    said = ok("predict", **flags).out
    assert "filled none" in said and read_csv(tmp_path / "filled.csv").empty
    threshold, count = re.search(
        r"--min_confidence=(\S+) would fill (\d+), with about", said
    ).groups()
    ok("predict", min_confidence=threshold, **flags)
    filled = read_csv(tmp_path / "filled.csv")
    assert len(filled) == int(count) and filled["Title"].str.contains(" Ring").all()
