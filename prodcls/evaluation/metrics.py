"""Scores of predicted paths against true ones."""

import dataclasses
import os
from collections.abc import Iterable
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from prodcls.taxonomy import CategoryPath

_BOOTSTRAP_SAMPLES = 1000


@dataclasses.dataclass(frozen=True)
class LevelScores:
    """One level's scores, over label names as in MWPD. `products` counts paths that reach it."""

    level: int
    products: int
    weighted_f1: float
    macro_f1: float
    accuracy: float


@dataclasses.dataclass(frozen=True)
class Scores:
    """The scores of a set of predictions. The means are over the levels."""

    products: int
    mean_weighted_f1: float
    mean_macro_f1: float
    path_accuracy: float
    hierarchical_precision: float
    hierarchical_recall: float
    levels: list[LevelScores]


class ClassScores(NamedTuple):
    """Precision, recall and F1, for one class or as arrays. Each is NaN where it is 0 / 0."""

    precision: Any
    recall: Any
    f1: Any


def class_scores(right: ArrayLike, true: ArrayLike, predicted: ArrayLike) -> ClassScores:
    """Scores classes from their counts of right answers, true products and predictions."""
    with np.errstate(invalid="ignore"):
        f1 = 2 * np.divide(right, np.add(true, predicted))
        return ClassScores(np.divide(right, predicted), np.divide(right, true), f1)


class Comparison:
    """True and predicted paths, coded as numbers so that resamples are quick to score."""

    def __init__(self, gold: Iterable[CategoryPath], predicted: Iterable[CategoryPath]) -> None:
        pairs = list(zip(gold, predicted, strict=True))
        self._gold_depths = np.array([len(true) for true, _ in pairs])
        self._predicted_depths = np.array([len(guess) for _, guess in pairs])
        self._common_depths = np.array([len(os.path.commonprefix(pair)) for pair in pairs])
        self._exact = np.array([true == guess for true, guess in pairs])
        self._codes = []  # For each level, [products, 2], with 0 for a path that has ended.
        for level in range(self._gold_depths.max()):
            names = [path[level] if level < len(path) else None for pair in pairs for path in pair]
            self._codes.append(pd.factorize(np.array(names, dtype=object))[0].reshape(-1, 2) + 1)

    def scores(self, rows: np.ndarray | slice = slice(None)) -> Scores:
        """Scores all products, or those in `rows`."""
        levels = [_score_level(n, *codes[rows].T) for n, codes in enumerate(self._codes, 1)]
        reached = [level for level in levels if level.products]
        common = self._common_depths[rows].sum()
        return Scores(
            products=len(self._exact[rows]),
            mean_weighted_f1=float(np.mean([level.weighted_f1 for level in reached])),
            mean_macro_f1=float(np.mean([level.macro_f1 for level in reached])),
            path_accuracy=float(self._exact[rows].mean()),
            hierarchical_precision=float(common / max(1, self._predicted_depths[rows].sum())),
            hierarchical_recall=float(common / self._gold_depths[rows].sum()),
            levels=levels,
        )

    def resampled_scores(self) -> list[Scores]:
        """Scores bootstrap samples. Comparisons of one size get the same ones, so they pair."""
        rng = np.random.default_rng(0)
        count = len(self._exact)
        return [self.scores(rng.integers(count, size=count)) for _ in range(_BOOTSTRAP_SAMPLES)]

    def resampled_f1(self) -> np.ndarray:
        """Returns the mean weighted F1 of each of those samples."""
        return np.array([scores.mean_weighted_f1 for scores in self.resampled_scores()])


def _score_level(level: int, gold: np.ndarray, predicted: np.ndarray) -> LevelScores:
    """Having no label is not a class, but a label below a true path's end is a false positive."""
    size = max(gold.max(), predicted.max()) + 1
    true, guessed, right = (
        np.bincount(codes, minlength=size)[1:]
        for codes in (gold, predicted, gold[gold == predicted])
    )
    products = int(true.sum())
    present = true + guessed > 0
    if not products:
        return LevelScores(level, 0, np.nan, np.nan, np.nan)
    f1 = class_scores(right, true, guessed).f1[present]
    weighted = float(f1 @ true[present] / products)
    return LevelScores(level, products, weighted, float(f1.mean()), float(right.sum() / products))


def score_paths(gold: Iterable[CategoryPath], predicted: Iterable[CategoryPath]) -> Scores:
    """Scores predicted paths against true ones."""
    return Comparison(gold, predicted).scores()


def interval(values: Iterable[float]) -> tuple[float, float]:
    """Returns the middle 95% of a score's resamples."""
    low, high = np.nanpercentile(list(values), [2.5, 97.5])
    return float(low), float(high)
