"""Accuracy against the number of labels for each category, and of categories that have none.

`validation`, `bigbasket`: the training file keeps all its products, and the labels of a few in each
category. Its categories are the taxonomy.
`left_out`: catalogues without the products of a fifth of the taxonomy's categories.
"""

import argparse
from pathlib import Path

import numpy as np
import pandas as pd
from sklearn.linear_model import LogisticRegression

from benchmarks import accuracy, common, peers
from prodcls.config import ReadOptions, Settings
from prodcls.data.catalogue import read_catalogue
from prodcls.inference.predictor import Predictor
from prodcls.library_setup import libraries_set_up
from prodcls.members.embedding.fit import training_embedder
from prodcls.recipes import recipe_settings
from prodcls.runs.layout import RunDir
from prodcls.taxonomy import CategoryPath, Taxonomy, format_path

LEFT_OUT_CATALOGUES = ("flipkart", "amazon", "mercadona")


def logistic(training: pd.DataFrame, products: pd.DataFrame) -> list[CategoryPath]:
    """On the embeddings that the default takes for catalogues of this size."""
    embedder = training_embedder(Settings.from_dict(recipe_settings("embedding")))
    learned, scored = (
        embedder(p).views.numpy()[:, :2].reshape(len(p), -1) for p in (training, products)
    )
    taxonomy = Taxonomy(training["path"])
    model = LogisticRegression(C=30).fit(learned, taxonomy.class_numbers(training["path"]))
    return taxonomy.paths(model.predict(scored))


def with_taxonomy(
    folder: Path, training: pd.DataFrame, paths: pd.Series, test: Path, gold: pd.DataFrame
) -> list[CategoryPath]:
    train, taxonomy = (folder.with_suffix(suffix) for suffix in (".jsonl", ".txt"))
    table = training[["id", "name", "description"]].assign(
        category=training["path"].map(format_path)
    )
    table.to_json(train, orient="records", lines=True)
    taxonomy.write_text("\n".join(sorted(set(map(format_path, paths)))))
    return accuracy.train_and_predict(folder, [train], test, gold, taxonomy=taxonomy)[0]


def curve(flags: argparse.Namespace, name: str, train: Path, test: Path) -> None:
    products = read_catalogue([train], ReadOptions()).labelled.sample(frac=1, random_state=0)
    gold = read_catalogue([test], ReadOptions()).labelled
    ranks = products.groupby("path").cumcount()
    rows = []
    for count in flags.counts.split(","):
        is_kept = ranks < (len(products) if count == "all" else int(count))
        if count == "all":  # This is the model of benchmarks/accuracy.py.
            ours, _ = accuracy.train_and_predict(
                flags.work / f"{name}_default", [train], test, gold
            )
        else:
            paths = [
                path if kept else () for path, kept in zip(products["path"], is_kept, strict=True)
            ]
            training = products.assign(path=paths)
            ours = with_taxonomy(
                flags.work / f"{name}_{count}", training, products["path"], test, gold
            )
        answers = {"default": ours}
        if is_kept.any():
            answers[peers.LINEAR] = peers.linear(products[is_kept], gold)
            answers["logistic regression"] = logistic(products[is_kept], gold)
        scores = {system: accuracy.score(gold, own)[0] for system, own in answers.items()}
        cells = {k: f"{v['mean F1']:.1f} / {v['whole path']:.1f}" for k, v in scores.items()}
        rows.append({"for each category": count, "labels": is_kept.sum(), **cells})
    common.show(f"{name}: mean F1 / whole path", rows)


def left_out(flags: argparse.Namespace, name: str, train: Path, test: Path) -> accuracy.Row:
    products = read_catalogue([train], ReadOptions()).labelled
    gold = read_catalogue([test], ReadOptions()).labelled
    classes = sorted(set(products["path"]))
    missing = {classes[n] for n in np.random.default_rng(0).permutation(len(classes))[::5]}
    folder = flags.work / f"{name}_left_out"
    with_taxonomy(folder, products[~products["path"].isin(missing)], products["path"], test, gold)
    candidates = Predictor(RunDir(folder), exact=True).predict(gold).candidate_paths(3)
    is_missing = gold["path"].isin(missing).to_numpy()
    row: accuracy.Row = {"catalogue": name, "products of that fifth": is_missing.sum()}
    for count in (1, 3):
        pairs = zip(gold["path"], candidates, strict=True)
        is_found = np.array([path in own[:count] for path, own in pairs])
        row[f"that fifth, top {count}"] = f"{is_found[is_missing].mean():.1%}"
        row[f"the others, top {count}"] = f"{is_found[~is_missing].mean():.1%}"
    return row


@libraries_set_up()
def main() -> None:
    parser = common.parser(__doc__)
    parser.add_argument("part", choices=["validation", "bigbasket", "left_out"])
    parser.add_argument("--counts", default="0,1,5,20,all")
    flags = parser.parse_args()
    flags.work.mkdir(parents=True, exist_ok=True)
    mwpd = (flags.data / "mwpd/train.json", flags.data / "mwpd/validation.json")
    if flags.part == "left_out":
        files = {name: accuracy.split_catalogue(flags, name) for name in LEFT_OUT_CATALOGUES}
        rows = [left_out(flags, name, *own) for name, own in {**files, "validation": mwpd}.items()]
        common.show("The true path among the first candidates", rows)
    elif flags.part == "validation":
        curve(flags, flags.part, *mwpd)
    else:
        curve(flags, flags.part, *accuracy.split_catalogue(flags, flags.part))


if __name__ == "__main__":
    main()
