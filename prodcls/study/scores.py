"""A study's tables: scores for each trial and class, and the line through them."""

import dataclasses
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import pandas as pd

from prodcls.evaluation.metrics import class_scores

METRICS = {
    "accuracy": "Accuracy",
    "macro_precision": "Macro precision",
    "macro_recall": "Macro recall",
    "macro_f1": "Macro F1",
}
_DECIMALS = 5


class Outcome(NamedTuple):
    """One trial. `confusion` counts test products, by true class and then by predicted one."""

    encoder: str
    seed: int
    seconds: float
    peak_memory_gb: float
    training_products: int
    confusion: list[list[int]]


@dataclasses.dataclass(frozen=True)
class Findings:
    """The tables that a study writes. Scores go from 0 to 1."""

    results: pd.DataFrame
    per_class: pd.DataFrame
    fits: pd.DataFrame


def gather_findings(classes: Sequence[str], outcomes: Sequence[Outcome]) -> Findings:
    """Builds the study's tables from its finished trials."""
    encoders = list(dict.fromkeys(outcome.encoder for outcome in outcomes))
    results = []
    per_class = []
    for trial in sorted(
        outcomes, key=lambda o: (encoders.index(o.encoder), len(o.confusion), o.seed)
    ):
        confusion = np.array(trial.confusion)
        right = confusion.diagonal()
        true = confusion.sum(axis=1)
        guessed = confusion.sum(axis=0)
        # A class that was never predicted has precision 0, as in scikit-learn.
        scores = {
            k: np.nan_to_num(v) for k, v in class_scores(right, true, guessed)._asdict().items()
        }
        key = {"encoder": trial.encoder, "classes": len(confusion), "seed": trial.seed}
        names = classes[: len(confusion)]
        per_class.append(pd.DataFrame({**key, "class": names, **scores, "test_products": true}))
        results.append(
            {
                **key,
                "accuracy": right.sum() / true.sum(),
                **{f"macro_{name}": values.mean() for name, values in scores.items()},
                "seconds": round(trial.seconds, 2),
                "peak_memory_gb": round(trial.peak_memory_gb, 3),
                "training_products": trial.training_products,
                "test_products": true.sum(),
            }
        )
    table = pd.DataFrame(results)
    fits = [
        {"encoder": encoder, "metric": metric, **_fit_line(own, metric)}
        for encoder, own in table.groupby("encoder", sort=False)
        for metric in METRICS
    ]
    tables = table, pd.concat(per_class, ignore_index=True), pd.DataFrame(fits)
    return Findings(*(part.round(_DECIMALS) for part in tables))


def _fit_line(results: pd.DataFrame, metric: str) -> dict[str, float]:
    """Least squares through the seeds' mean, with the range of the seeds' own slopes."""
    by_seed = results.pivot(index="classes", columns="seed", values=metric)
    counts = by_seed.index.to_numpy()
    means = by_seed.mean(axis=1).to_numpy()
    centred = counts - counts.mean()
    with np.errstate(invalid="ignore"):  # One K has no slope, and equal scores have no R².
        slopes = centred @ by_seed.to_numpy() / (centred @ centred)
        misses = means - means.mean() - slopes.mean() * centred
        r_squared = 1 - misses.var() / means.var()
    return {
        "slope": slopes.mean(),
        "intercept": means.mean() - slopes.mean() * counts.mean(),
        "r_squared": r_squared,
        "lowest_slope": slopes.min(),
        "highest_slope": slopes.max(),
    }
