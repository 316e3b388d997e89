"""Models of a whole taxonomy: with no labels, a few, and many."""

import numpy as np
import pandas as pd
import pytest

from prodcls import ProductClassifier
from prodcls.config import ReadOptions
from prodcls.data.catalogue import read_catalogue
from prodcls.inference.predictor import Predictor
from prodcls.runs.layout import RunDir
from tests.helpers import SAMPLE, ok, read, read_csv, refusal, write_csv
from tests.serving import assert_agree, served

TEST = SAMPLE / "test.csv"
BRAKES = ("Vehicles", "Car Parts", "Brake Pads")


def accuracy(model):
    products = read(TEST)
    return (products["path"] == pd.Series(Predictor(RunDir(model)).predict(products).paths)).mean()


def named(*names):
    return pd.DataFrame({"name": names, "description": "", "extra": ""})


def test_no_labels_give_a_model_that_predicts_and_exports(unlabelled_shop, tmp_path):
    model = unlabelled_shop / "model"
    assert accuracy(model) > 0.7
    ok("predict", model_dir=model, input=TEST, output=tmp_path / "p.csv", exact=True)
    ok("export", model_dir=model, output_dir=tmp_path / "served")
    inputs = read_csv(TEST)[["name", "description"]]
    assert_agree(served(tmp_path / "served/1", inputs), read_csv(tmp_path / "p.csv"))
    assert "too few labels" in refusal("report", model_dir=model)


def test_an_answer_depends_on_its_product_alone(unlabelled_shop):
    predictor = Predictor(RunDir(unlabelled_shop / "model"))
    products = read(TEST)
    together, alone = (
        predictor.predict(rows).probabilities[0] for rows in (products, products[:1])
    )
    np.testing.assert_allclose(together, alone, atol=1e-5)
    odd = predictor.predict(named("Ceramic front brake pad set", "", "xq7 zzkw"))
    assert odd.paths[0] == BRAKES and odd.level_confidence()[1:, 0].max() < 0.5


def test_fill_writes_the_deepest_sure_node(unlabelled_shop, tmp_path):
    flags = {"model_dir": unlabelled_shop / "model", "input": unlabelled_shop / "shop.csv"}
    assert "general estimate" in ok("predict", **flags, output=tmp_path / "f.csv", fill=True).out
    filled = read_csv(tmp_path / "f.csv").merge(read_csv(SAMPLE / "train.csv"), on="id")
    pairs = list(zip(filled["category_x"], filled["category_y"], strict=True))
    assert len(pairs) > 100 and np.mean([label.startswith(node) for node, label in pairs]) > 0.9
    is_broader = [label.startswith(f"{node} >") for node, label in pairs]
    assert any(is_broader)
    assert set(filled["id"][is_broader]) & set(read_csv(tmp_path / "f_review.csv")["id"])


def test_more_labels_do_better_and_an_unlabelled_node_stays_in_reach(unlabelled_shop, tmp_path):
    shop = read_csv(SAMPLE / "train.csv").sample(frac=1, random_state=0)
    scores = [accuracy(unlabelled_shop / "model")]
    for count in (49, 50, len(shop)):
        labels = shop["category"].where(np.arange(len(shop)) < count, "")
        shop.assign(category=labels).to_csv(tmp_path / "shop.csv", index=False)
        model = tmp_path / str(count)
        flags = {"train": tmp_path / "shop.csv", "taxonomy": unlabelled_shop / "tree.txt"}
        assert ("general estimate" in ok("train", model_dir=model, **flags).out) == (count < 50)
        scores.append(accuracy(model))
    assert min(np.diff(scores)) > -0.03 and scores[-1] > 0.9
    assert Predictor(RunDir(model)).predict(named("Ceramic front brake pads")).paths == [BRAKES]
    ok("report", model_dir=model)
    ok("predict", model_dir=model, input=TEST, output=tmp_path / "p.csv", exact=True)
    ok("export", model_dir=model, output_dir=tmp_path / "served")
    inputs = read_csv(TEST)[["name", "description"]]
    assert_agree(served(tmp_path / "served/1", inputs), read_csv(tmp_path / "p.csv"))
    (tmp_path / "other.txt").write_text(flags["taxonomy"].read_text() + "999 - Toys\n")
    other = flags | {"taxonomy": tmp_path / "other.txt"}
    assert "other categories" in refusal("train", model_dir=model, **other)


def test_a_category_with_no_labels_is_found_beside_labelled_ones(tmp_path):
    shop = read_csv(SAMPLE / "train.csv")
    paths = sorted(set(shop["category"]))
    (tmp_path / "tree.txt").write_text("\n".join(paths))
    unlabelled = paths[::4]
    shop.loc[shop["category"].isin(unlabelled), "category"] = ""
    shop.to_csv(tmp_path / "shop.csv", index=False)
    model = tmp_path / "model"
    ok("train", train=tmp_path / "shop.csv", taxonomy=tmp_path / "tree.txt", model_dir=model)
    ok("predict", model_dir=model, input=TEST, output=tmp_path / "p.csv", exact=True, top_k=3)
    predicted, gold = read_csv(tmp_path / "p.csv"), read_csv(TEST)["category"]
    is_right, is_new = predicted["category"] == gold, gold.isin(unlabelled)
    is_offered = predicted.filter(regex=r"candidate_\d$").eq(gold, axis=0).any(axis=1)
    assert is_right[is_new].mean() > 0.7 and is_offered[is_new].mean() > 0.9
    assert is_right[~is_new].mean() > 0.95
    ok("export", model_dir=model, output_dir=tmp_path / "served")
    inputs = read_csv(TEST)[["name", "description"]]
    assert_agree(served(tmp_path / "served/1", inputs), predicted.filter(regex="^(?!candidate)"))


def test_python_needs_no_labels_either(tmp_path):
    (tmp_path / "tree.txt").write_text("Pets > Dog food\nKitchen > Frying pans\nKitchen > Knives\n")
    names = ["Puppy kibble with chicken", "Cast iron skillet", "Serrated bread knife"]
    model = ProductClassifier(taxonomy=tmp_path / "tree.txt").fit(names)
    assert list(model.predict(names)) == [
        "Pets > Dog food",
        "Kitchen > Frying pans",
        "Kitchen > Knives",
    ]


@pytest.mark.parametrize(
    ("header", "category", "extra"),
    [
        (
            "ID,Name,Categories,Tags,Published,Regular price",
            "google_product_category",
            "Categories,Tags",
        ),
        (
            "Handle,Title,Product Category,Type,Tags,Vendor",
            "Google Shopping / Google Product Category",
            "Product Category,Type,Tags",
        ),
    ],
)
def test_a_shops_own_categories_are_text_and_are_never_filled(
    unlabelled_shop, tmp_path, header, category, extra
):
    rows = [[n, f"Ceramic brake pads {n}", "Garage > Stopping", "cars", 1, 5] for n in range(1, 6)]
    shop = write_csv(tmp_path / "shop.csv", [header.split(","), *rows])
    tree = unlabelled_shop / "tree.txt"
    catalogue = read_catalogue([shop], ReadOptions(taxonomy=str(tree)))
    assert catalogue.labelled.empty and catalogue.columns.extra == tuple(extra.split(","))
    ok("train", train=shop, taxonomy=tree, model_dir=tmp_path / "m")
    ok("predict", model_dir=tmp_path / "m", input=shop, output=tmp_path / "f.csv", fill=True)
    filled = read_csv(tmp_path / "f.csv")
    assert extra.split(",")[0] not in filled
    assert list(filled[category].str.startswith("Vehicles")) == [True] * 5
