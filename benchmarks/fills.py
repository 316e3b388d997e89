"""How many of `--fill`'s answers are right, with default settings, on shops and catalogues.

Each file's labelled products are halved at random. A model learns from one half and fills the
other, and products of another trade. A second model learns without a third of the categories.
"""

import logging
import tempfile
from pathlib import Path

import numpy as np
import pandas as pd

from benchmarks import common
from prodcls.config import ReadOptions, Resources
from prodcls.data.catalogue import Catalogue, gather
from prodcls.data.reader import ProductReader
from prodcls.errors import UserError
from prodcls.inference.predictor import Predictor
from prodcls.library_setup import libraries_set_up
from prodcls.runs.layout import RunDir
from prodcls.workflows.model_training import model_request, train_model
from prodcls.workflows.recipe_choice import choose_settings

CATALOGUES = {
    "flipkart": "catalogues/flipkart_1050.csv",
    "shopee": "catalogues/shopee_multilingual.csv",
    "woocommerce": "catalogues/woocommerce_export.csv",
    "amazon": "amazon/2023_33_categories.jsonl",
    "mercadona": "catalogues/mercadona_es.csv.gz",
}
# The other trade is a pharmacy's, but a clothes shop's for the files that sell health goods.
PHARMACY, CLOTHES = "woocommerce", "shop_08"
SELL_HEALTH_GOODS = ("woocommerce", "amazon", "mercadona", "shop_14")
FEWEST_PRODUCTS = 50
STRANGERS = 150
MANY_FILLS = 30


def read_files(data: Path) -> dict[str, Catalogue]:
    paths = {path.stem: path for path in sorted(data.glob("shops/*.csv"))}
    paths |= {name: data / path for name, path in CATALOGUES.items()}
    files = {
        name: gather([ProductReader.open(path, ReadOptions())]) for name, path in paths.items()
    }
    return {name: file for name, file in files.items() if len(file.labelled) >= FEWEST_PRODUCTS}


def fill(source: Catalogue, training: pd.DataFrame, new: pd.DataFrame, recipe: str) -> pd.DataFrame:
    """Trains as `prodcls train` does, and says of each new product what `--fill` would do."""
    catalogue = Catalogue(training, source.columns, source.notation, {})
    with tempfile.TemporaryDirectory() as scratch:
        request = model_request(catalogue, choose_settings(recipe, {}, catalogue))
        try:
            train_model(RunDir(scratch), request, Resources())
        except UserError as error:  # As when all its products are in one category.
            print("Not trained, and not counted:", error)
            return new[:0].assign(confidence=0.0, is_filled=False, is_right=False)
        predictor = Predictor(RunDir(scratch), for_fills=True)
        prediction = predictor.predict(new)
    point = predictor.assurance.point
    rows = zip(prediction.paths, new["path"], new["other_paths"], strict=True)
    return new.assign(
        confidence=prediction.confidence,
        is_filled=prediction.confidence >= (point.threshold if point else np.inf),
        is_right=[guess == path or guess in others for guess, path, others in rows],
    )


def measure(files: dict[str, Catalogue], name: str, seed: int, recipe: str) -> dict[str, object]:
    rng = np.random.default_rng(seed)
    products = files[name].labelled
    products = products.iloc[rng.permutation(len(products))].reset_index(drop=True)
    training = products[: len(products) // 2]
    new = products[len(products) // 2 :]
    other_trade = files[CLOTHES if name in SELL_HEALTH_GOODS else PHARMACY].labelled
    strangers = other_trade.sample(min(STRANGERS, len(other_trade)), random_state=seed)

    answers = fill(files[name], training, pd.concat([new, strangers], ignore_index=True), recipe)
    own = answers[: len(new)]
    best = common.best_in_hindsight(own["confidence"].to_numpy(), own["is_right"].to_numpy())
    foreign = answers[len(new) :]
    row = {"file": name, "seed": seed, "products": len(own), "hindsight": best}
    row |= {"filled": own["is_filled"].sum(), "right": own["is_right"][own["is_filled"]].sum()}
    row |= {"strangers": len(foreign), "strangers filled": foreign["is_filled"].sum()}

    classes = sorted(set(products["path"]))
    left_out = {classes[n] for n in rng.permutation(len(classes))[: round(len(classes) / 3)]}
    unseen = new[new["path"].isin(left_out)]
    if unseen.empty:
        return row | {"left out": 0, "left out filled": 0}
    answers = fill(files[name], training[~training["path"].isin(left_out)], unseen, recipe)
    return row | {"left out": len(answers), "left out filled": answers["is_filled"].sum()}


def with_shares(counts: pd.DataFrame) -> pd.DataFrame:
    def share(part: str, whole: str) -> pd.Series:
        return (100 * counts[part] / counts[whole]).round(1)

    return counts[["products", "filled"]].assign(
        **{
            "% right": share("right", "filled"),
            "% of hindsight": share("filled", "hindsight"),
            "% of left out": share("left out filled", "left out"),
            "% of strangers": share("strangers filled", "strangers"),
        }
    )


@libraries_set_up()
def main() -> None:
    parser = common.parser(__doc__)
    parser.add_argument("--seeds", default="3,4,5")
    parser.add_argument("--recipe", default="default")
    flags = parser.parse_args()
    logging.getLogger("prodcls").setLevel(logging.ERROR)
    files = read_files(flags.data)
    rows = []
    for name in files:
        rows += [measure(files, name, int(seed), flags.recipe) for seed in flags.seeds.split(",")]
        print(name, "is done", flush=True)
    table = pd.DataFrame(rows)
    flags.work.mkdir(parents=True, exist_ok=True)
    table.to_csv(flags.work / f"fills_{Path(flags.recipe).stem}.csv", index=False)

    counts = table.drop(columns="seed").groupby("file", sort=False).sum()
    counts.loc["pooled"] = counts.sum()
    common.show("Over all seeds", with_shares(counts).reset_index().to_dict("records"))
    many = table[table["filled"] >= MANY_FILLS]
    worst = many.loc[(many["right"] / many["filled"]).idxmin()]
    print(
        f"\nThe worst single run with {MANY_FILLS} fills or more: {worst['file']}, seed "
        f"{worst['seed']}, {worst['right']} right of {worst['filled']}."
    )


if __name__ == "__main__":
    main()
