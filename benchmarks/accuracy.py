"""The accuracy of `prodcls train` beside its peers. Finished models in --work are used again."""

import argparse
import time
from pathlib import Path

import numpy as np
import pandas as pd

from benchmarks import common
from benchmarks.peers import LINEAR, PEERS
from prodcls.config import ReadOptions
from prodcls.data.catalogue import read_catalogue
from prodcls.data.folds import assign_folds
from prodcls.data.labels import read_predictions
from prodcls.data.variants import variant_groups
from prodcls.evaluation.confidence import calibration_error
from prodcls.evaluation.metrics import Comparison, interval
from prodcls.taxonomy import CategoryPath, Taxonomy

CATALOGUES = {
    "flipkart": ("catalogues/flipkart_1050.csv", ReadOptions(max_depth=3)),
    "shopee": ("catalogues/shopee_multilingual.csv", ReadOptions()),
    "woocommerce": ("catalogues/woocommerce_export.csv", ReadOptions()),
    "amazon": ("amazon/2023_33_categories.jsonl", ReadOptions()),
    "mercadona": ("catalogues/mercadona_es.csv.gz", ReadOptions()),
    "bigbasket": ("catalogues/bigbasket.csv.gz", ReadOptions()),
    "russian": ("catalogues/uhtt_ru.csv.gz", ReadOptions()),
}
Row = dict[str, object]


def score(gold: pd.DataFrame, predicted: list[CategoryPath]) -> tuple[Row, np.ndarray]:
    """Also returns the mean F1 of each resample. All systems get the same resamples."""
    comparison = Comparison(gold["path"], predicted)
    resampled = 100 * comparison.resampled_f1()
    scores = comparison.scores()
    row = {
        "mean F1": round(100 * scores.mean_weighted_f1, 2),
        "95% interval": "{:.1f} to {:.1f}".format(*interval(resampled)),
        "macro F1": round(100 * scores.mean_macro_f1, 2),
        "whole path": round(100 * scores.path_accuracy, 2),
    }
    return row, resampled


def train_and_predict(
    folder: Path, train: list[Path], test: Path, gold: pd.DataFrame, **flags: object
) -> tuple[list[CategoryPath], Row]:
    is_new = not folder.exists()
    output = folder.with_suffix(".csv")
    cost = common.prodcls("train", train=",".join(map(str, train)), model_dir=folder, **flags)
    common.prodcls("predict", model_dir=folder, input=test, output=output, exact=True)
    by_id = read_predictions(output, ReadOptions())
    predicted = [by_id[product] for product in gold["id"]]
    table = pd.read_csv(output, dtype={"id": str}).set_index("id")
    confidence = table["confidence"][gold["id"]].to_numpy()
    is_right = np.array([a == b for a, b in zip(predicted, gold["path"], strict=True)])
    row: Row = {
        "calibration error": round(calibration_error(confidence, is_right), 3),
        "placed at 95%": f"{common.best_in_hindsight(confidence, is_right) / len(gold):.1%}",
        "MB": round(sum(f.stat().st_size for f in folder.rglob("*") if f.is_file()) / 1e6),
    }
    if is_new:
        row |= {"seconds": round(cost.seconds), "peak GB": round(cost.peak_gb, 1)}
    return predicted, row


def compare(
    flags: argparse.Namespace, name: str, train: list[Path], test: Path, gold: Path, **more: object
) -> list[Row]:
    training = read_catalogue(train, ReadOptions()).labelled
    products = read_catalogue([gold], ReadOptions()).labelled
    answers = {}
    for peer in filter(None, flags.peers.split(",") if not more else ()):
        started = time.perf_counter()
        predicted = PEERS[peer](training, products)
        answers[peer] = predicted, {"seconds": round(time.perf_counter() - started)}
    for recipe in flags.recipes.split(","):
        folder = flags.work / f"{name}_{Path(recipe).stem}"
        answers[recipe] = train_and_predict(folder, train, test, products, recipe=recipe, **more)

    rows = []
    resamples = {}
    for system, (predicted, details) in answers.items():
        row, resamples[system] = score(products, predicted)
        if LINEAR in resamples and system not in PEERS:
            gain = interval(resamples[system] - resamples[LINEAR])
            row["gain on the linear peer"] = "{:.1f} to {:.1f}".format(*gain)
        rows.append({"system": system, **row, **details})
    common.show(f"{name}: {len(training):,} products to learn, {len(products):,} to score", rows)
    return rows


def split_catalogue(flags: argparse.Namespace, name: str) -> tuple[Path, Path]:
    """Sets a third of the labelled products aside, with copies of one text on one side."""
    source, options = CATALOGUES[name]
    products = read_catalogue([flags.data / source], options).labelled
    classes = Taxonomy(products["path"]).class_numbers(products["path"])
    is_scored = assign_folds(variant_groups(products, near_copies=False), classes, 3, 0) == 0
    table = products[["id", "name", "description"]].assign(category=products["path"])
    train, test = (flags.work / f"{name}_{part}.jsonl" for part in ("train", "test"))
    table[~is_scored].to_json(train, orient="records", lines=True)
    table[is_scored].to_json(test, orient="records", lines=True)
    return train, test


def compare_on_catalogue(flags: argparse.Namespace, name: str) -> list[Row]:
    train, test = split_catalogue(flags, name)
    return compare(flags, name, [train], test, test)


def main() -> None:
    parser = common.parser(__doc__)
    parser.add_argument(
        "part", choices=["validation", "test", "extra", "extra_test", "pseudo", "catalogues"]
    )
    parser.add_argument("--recipes", default="lexical,default")
    parser.add_argument("--peers", default=",".join(PEERS))
    parser.add_argument("--catalogues", default=",".join(CATALOGUES))
    flags = parser.parse_args()
    flags.work.mkdir(parents=True, exist_ok=True)
    if flags.part == "catalogues":
        rows = {name: compare_on_catalogue(flags, name) for name in flags.catalogues.split(",")}
        f1 = pd.DataFrame({name: {r["system"]: r["mean F1"] for r in rows[name]} for name in rows})
        f1 = f1.assign(mean=f1.mean(axis=1).round(2)).reset_index(names="system")
        common.show("Mean weighted F1", f1.to_dict("records"))
        return
    train, validation, test, test_labels = (
        flags.data / "mwpd" / name
        for name in ("train.json", "validation.json", "test_public.json", common.MWPD_TEST_LABELS)
    )
    more: dict[str, object] = {}
    if flags.part.startswith("extra"):
        more["extra_columns"] = "CategoryText,URL"
    if flags.part == "pseudo":
        more["unlabelled"] = validation  # Its labels are not read.
    if flags.part.endswith("test"):
        compare(flags, flags.part, [train, validation], test, test_labels, **more)
    else:
        compare(flags, flags.part, [train], validation, validation, **more)


if __name__ == "__main__":
    main()
