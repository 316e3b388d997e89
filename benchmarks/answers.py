"""What answers gain, with the data's own labels standing in for the user's.

`shops` and `bigbasket` start from no labels, and ask ten questions at a time, chosen or at random.
`mwpd` gives 100 answers to the model of benchmarks/accuracy.py.
"""

import argparse
import shutil
from collections.abc import Iterator
from pathlib import Path

import numpy as np
import pandas as pd
from matplotlib.figure import Figure

from benchmarks import accuracy, common, no_labels
from prodcls.config import ReadOptions
from prodcls.data.catalogue import read_catalogue
from prodcls.evaluation.confidence import GENERAL_THRESHOLD, calibration_error
from prodcls.inference.predictor import Predictor
from prodcls.library_setup import libraries_set_up
from prodcls.runs.answers import Answer, change_answers
from prodcls.runs.layout import RunDir
from prodcls.taxonomy import format_path
from prodcls.workflows.question_queue import QuestionQueue
from prodcls.workflows.reviewing import Review

FEWEST_PRODUCTS = 50
RANDOM_SEEDS = range(3)


def rounds(
    review: Review, gold: pd.DataFrame, sizes: list[int], seed: int | None
) -> Iterator[pd.DataFrame]:
    """Yields each product's state at first, and after each round. With a seed, asks at random."""
    predictor = review.predictor
    everyone = np.arange(len(gold))
    order = np.random.default_rng(seed).permutation(len(gold))
    queue = QuestionQueue(predictor, review.scored, review.rule.threshold)
    asked: list[int] = []
    try:
        for size in (0, *sizes):
            chosen = (
                order[len(asked) :][:size] if seed is not None else queue.standing(size).questions
            )
            if len(chosen):
                review.scored.share_with_learner(np.array(chosen))
            asked += list(chosen)
            rows = zip(review.products.iloc[asked].itertuples(), gold["path"][asked], strict=True)
            change_answers(predictor.folder, lambda _, rows=rows: [Answer.about(*r) for r in rows])
            predictor.refresh()
            classes, confidence = review.scored.choices(everyone)
            labels = zip(
                predictor.taxonomy.paths(classes), gold["path"], gold["other_paths"], strict=True
            )
            is_right = [guess == path or guess in others for guess, path, others in labels]
            state = {"confidence": confidence, "right": is_right, "asked": np.isin(everyone, asked)}
            yield pd.DataFrame(state)
    finally:
        predictor.folder.answers.unlink()
        predictor.refresh()


def shops(flags: argparse.Namespace) -> None:
    states = {}
    for source in sorted(flags.data.glob("shops/*.csv")):
        gold = no_labels.read_shop(source, flags.data)
        if len(gold) >= FEWEST_PRODUCTS:
            blank, folder, _ = no_labels.unlabelled_model(source, flags.data, flags.work)
            review = Review(Predictor(folder), blank, ReadOptions(), None)
            for seed in (None, *RANDOM_SEEDS):
                for number, state in enumerate(rounds(review, gold, [10] * 10, seed)):
                    states[
                        "chosen" if seed is None else "random", 10 * number, source.stem, seed or 0
                    ] = state
    table = pd.concat(states, names=["questions", "answers", "shop", "seed"])
    by_shop = 100 * table.groupby(["questions", "answers", "shop"])["right"].mean()
    at_20 = by_shop.xs(20, level="answers").unstack("questions").round(1)
    common.show("% exactly right after 20 answers", at_20.reset_index().to_dict("records"))
    curve = by_shop.groupby(["answers", "questions"]).mean().unstack().round(1)
    rows = []
    for answers, means in curve.iterrows():
        state = table.loc["chosen", answers]
        others = state[~state["asked"]]
        sure = others[others["confidence"] >= GENERAL_THRESHOLD]
        error = calibration_error(others["confidence"].to_numpy(), others["right"].to_numpy())
        row = {"answers": answers, **means, "calibration error": round(error, 3)}
        rows.append(
            row | {"sure": len(sure), "% of those right": round(100 * sure["right"].mean(), 1)}
        )
    common.show("% exactly right, as a mean over shops; the rest is of unanswered products", rows)
    figure = Figure((6.4, 3.8), layout="constrained")
    axes = figure.subplots()
    for questions, style in {"chosen": "o-", "random": "o--"}.items():
        axes.plot(curve[questions], style, label=f"{questions} questions", markersize=4)
    axes.set(
        xlabel="Answers", ylabel="Products exactly right, %", ylim=(0, 100), xticks=curve.index
    )
    axes.grid(alpha=0.3)
    axes.legend(loc="lower right")
    figure.savefig(flags.work / "answers.png", dpi=110)


def bigbasket(flags: argparse.Namespace) -> None:
    gold = read_catalogue(
        [flags.data / accuracy.CATALOGUES["bigbasket"][0]], ReadOptions()
    ).labelled
    blank, tree = (flags.work / f"bigbasket_unlabelled{suffix}" for suffix in (".csv", ".txt"))
    gold[["id", "name"]].to_csv(blank, index=False)
    tree.write_text("\n".join(sorted(set(map(format_path, gold["path"])))))
    common.prodcls("train", train=blank, taxonomy=tree, model_dir=blank.with_suffix(""))
    review = Review(Predictor(RunDir(blank.with_suffix(""))), blank, ReadOptions(), None)
    sizes = [250] * 4 + [500] * 4 + [1000] * 5
    table = pd.DataFrame({"answers": np.cumsum([0, *sizes])})
    for name, seed in {"chosen": None, "random": 0}.items():
        table[name] = [round(100 * s["right"].mean(), 1) for s in rounds(review, gold, sizes, seed)]
    common.show(f"% right of {len(gold):,} products", table.to_dict("records"))
    for name in ("chosen", "random"):
        needed = np.interp(80, table[name].cummax(), table["answers"], right=np.nan)
        count = f"over {sum(sizes):,}" if np.isnan(needed) else f"about {needed:,.0f}"
        print(f"80% takes {count} {name} answers")


def mwpd(flags: argparse.Namespace) -> None:
    validation = flags.data / "mwpd/validation.json"
    gold = read_catalogue([validation], ReadOptions()).labelled
    model = flags.work / "validation_learned"
    shutil.rmtree(model, ignore_errors=True)
    shutil.copytree(flags.work / "validation_default", model)
    file = flags.work / "validation_questions.csv"
    before = Predictor(RunDir(model), for_fills=True).predict(gold)
    unlabelled = file.with_suffix(".jsonl")
    gold[["id", "name", "description"]].to_json(unlabelled, orient="records", lines=True)
    common.prodcls(
        "review", model_dir=model, input=unlabelled, output=file, count=100, overwrite=True
    )
    questions = pd.read_csv(file, dtype=str, keep_default_na=False)
    paths = gold.set_index("id")["path"][questions["id"]]
    questions.assign(answer=list(map(format_path, paths))).to_csv(file, index=False)
    cost = common.prodcls("learn", model_dir=model, answers=file, new_categories=True)
    after = Predictor(RunDir(model), for_fills=True).predict(gold)
    others = np.flatnonzero(~gold["id"].isin(questions["id"]))
    rows = []
    for name, prediction in {"before": before, "after": after}.items():
        guessed = pd.Series(prediction.paths)
        is_right = (guessed == gold["path"]).to_numpy()
        row = {"": name, "mean F1": accuracy.score(gold, prediction.paths)[0]["mean F1"]}
        row["of the unanswered"] = accuracy.score(gold.iloc[others], list(guessed[others]))[0][
            "mean F1"
        ]
        error = calibration_error(prediction.confidence[others], is_right[others])
        rows.append(row | {"their calibration error": round(error, 3)})
    common.show(f"`learn` took {cost.seconds:.1f} s for {len(questions)} answers", rows)


@libraries_set_up()
def main() -> None:
    parts = {part.__name__: part for part in (shops, bigbasket, mwpd)}
    parser = common.parser(__doc__)
    parser.add_argument("part", choices=parts)
    flags = parser.parse_args()
    Path(flags.work).mkdir(parents=True, exist_ok=True)
    parts[flags.part](flags)


if __name__ == "__main__":
    main()
