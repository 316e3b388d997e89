"""Shops with their labels taken away, sorted into Shopify's whole tree by `train` and `predict`.

The models stay in --work, where benchmarks/answers.py finds them.
"""

import os
from pathlib import Path

import numpy as np
import pandas as pd

from benchmarks import common
from prodcls.config import ReadOptions, Settings
from prodcls.data.catalogue import read_catalogue
from prodcls.ensemble.decoding import Prediction
from prodcls.evaluation.confidence import (
    ANCESTOR_ACCURACY,
    GENERAL_THRESHOLD,
    TARGET_ACCURACY,
    calibration_error,
)
from prodcls.inference.predictor import Predictor
from prodcls.library_setup import libraries_set_up
from prodcls.members.embedding.fit import training_embedder
from prodcls.recipes import recipe_settings
from prodcls.runs.layout import RunDir
from prodcls.taxonomy import CategoryPath, format_path
from prodcls.workflows.filling import FillRule

TAXONOMY = "taxonomies/shopify_categories.txt"
THRESHOLDS = (0.7, 0.75, 0.8, 0.85, 0.88, GENERAL_THRESHOLD, 0.92, 0.94)


def unlabelled_model(source: Path, data: Path, work: Path) -> tuple[Path, RunDir, float]:
    """Returns the shop's file without labels, its model, and the seconds that training took."""
    blank = work / f"{source.stem}_unlabelled.csv"
    table = pd.read_csv(source, dtype=str, keep_default_na=False)
    table.assign(**{"Product Category": ""}).to_csv(blank, index=False)
    folder = RunDir(work / f"{source.stem}_unlabelled")
    if folder.model.exists():
        return blank, folder, np.nan
    cost = common.prodcls("train", train=blank, taxonomy=data / TAXONOMY, model_dir=folder.path)
    return blank, folder, cost.seconds


def read_shop(source: Path, data: Path) -> pd.DataFrame:
    return read_catalogue([source], ReadOptions(taxonomy=str(data / TAXONOMY))).labelled


def hierarchical_f1(true: list[CategoryPath], predicted: list[CategoryPath]) -> float:
    pairs = zip(true, predicted, strict=True)
    return 100 * np.mean([2 * len(os.path.commonprefix([a, b])) / len(a + b) for a, b in pairs])


def plain_cosine(products: pd.DataFrame, classes: tuple[CategoryPath, ...]) -> list[CategoryPath]:
    """The node whose path is nearest to the product's text, by all-MiniLM-L6-v2."""
    embedder = training_embedder(Settings.from_dict(recipe_settings("embedding")))
    nodes, _ = embedder.embed_texts(list(map(format_path, classes)))
    texts, _ = embedder.embed_texts(list(products["name"] + " " + products["description"]))
    return [classes[number] for number in (texts @ nodes.T).argmax(axis=1)]


def fills(true: list[CategoryPath], prediction: Prediction, threshold: float) -> dict[str, int]:
    pairs = zip(FillRule(threshold, threshold).classes(prediction), true, strict=True)
    filled = [(prediction.taxonomy.classes[number], path) for number, path in pairs if number >= 0]
    right = sum(node == path[: len(node)] for node, path in filled)
    steps = sum(len(node) for node, _ in filled)
    return {"products": len(true), "filled": len(filled), "right": right, "steps": steps}


def shares(counts: pd.Series) -> dict[str, float]:
    filled = max(1, counts["filled"])
    return {
        "% filled": round(100 * counts["filled"] / counts["products"], 1),
        "% label or ancestor": round(100 * counts["right"] / filled, 1),
        "mean depth": round(counts["steps"] / filled, 2),
    }


def left_out_fills(counts: pd.DataFrame, accuracy: float) -> pd.Series:
    """Fills each shop at the lowest threshold that is accurate enough on all the others."""
    chosen = []
    for shop in counts.index.unique("shop"):
        others = counts.drop(shop).groupby("threshold").sum()
        enough = others.index[others["right"] >= accuracy * others["filled"]]
        chosen.append(counts.loc[shop, min(enough, default=THRESHOLDS[-1])])
    return pd.DataFrame(chosen).sum()


@libraries_set_up()
def main() -> None:
    flags = common.parser(__doc__).parse_args()
    flags.work.mkdir(parents=True, exist_ok=True)
    rows, counts, confidence, is_right = [], {}, [], []
    for source in sorted(flags.data.glob("shops/*.csv")):
        _, folder, seconds = unlabelled_model(source, flags.data, flags.work)
        products = read_shop(source, flags.data)
        true = list(products["path"])
        prediction = Predictor(folder).members.predict(products)
        counts |= {(source.stem, t): fills(true, prediction, t) for t in THRESHOLDS}
        confidence += list(prediction.confidence)
        is_right += [a == b for a, b in zip(true, prediction.paths, strict=True)]
        cosine = plain_cosine(products, prediction.taxonomy.classes)
        row = {"shop": source.stem, "products": len(true), "seconds": seconds}
        row |= {"plain cosine": hierarchical_f1(true, cosine)}
        row |= {"prodcls": hierarchical_f1(true, prediction.paths)}
        rows.append(row | shares(pd.Series(counts[source.stem, GENERAL_THRESHOLD])))
    table = pd.DataFrame(rows).round(1)
    common.show("Hierarchical F1, and what --fill writes", table.to_dict("records"))
    parts = {"all": table, "odd": table[::2], "even": table[1::2]}
    means = [
        {"shops": k, **v[["plain cosine", "prodcls"]].mean().round(1)} for k, v in parts.items()
    ]
    common.show("Means. The settings were chosen on the odd shops", means)
    by_threshold = pd.DataFrame(counts).T.rename_axis(["shop", "threshold"])
    pooled = {f"at {t}": own for t, own in by_threshold.groupby("threshold").sum().iterrows()}
    for aim in (ANCESTOR_ACCURACY, TARGET_ACCURACY):
        pooled[f"for {aim:.0%} on the other shops"] = left_out_fills(by_threshold, aim)
    common.show("Pooled fills", [{"threshold": k, **shares(v)} for k, v in pooled.items()])
    error = calibration_error(np.array(confidence), np.array(is_right))
    print(f"\nCalibration error of whole paths: {error:.3f}")


if __name__ == "__main__":
    main()
