"""Scores for each category, and the pairs that are taken for each other."""

import dataclasses
import math
from collections import Counter
from collections.abc import Iterable

import pandas as pd

from prodcls.evaluation.metrics import ClassScores, class_scores
from prodcls.taxonomy import CategoryPath


@dataclasses.dataclass
class Category:
    """A node of the tree. Every count includes the categories below it."""

    name: str
    labelled: int
    true: int
    predicted: int
    right: int
    children: list["Category"] = dataclasses.field(default_factory=list)

    @property
    def scores(self) -> ClassScores:
        """Its precision, recall and F1. With no held-out product of its own, F1 is NaN."""
        scores = class_scores(self.right, self.true, self.predicted)
        return scores if self.true else scores._replace(f1=math.nan)


def _ancestry(path: CategoryPath) -> set[CategoryPath]:
    return {path[:depth] for depth in range(1, len(path) + 1)}


def category_tree(labelled: Iterable[CategoryPath], held_out: pd.DataFrame) -> list[Category]:
    """Returns the top categories, largest first. `held_out` has `path` and `predicted`."""
    sizes = Counter(node for path in labelled for node in _ancestry(path))
    true: Counter[CategoryPath] = Counter()
    predicted = true.copy()
    right = true.copy()
    for gold, guess in zip(held_out["path"], held_out["predicted"], strict=True):
        true.update(_ancestry(gold))
        predicted.update(_ancestry(guess))
        right.update(_ancestry(gold) & _ancestry(guess))
    families: dict[CategoryPath, list[Category]] = {(): []}
    for node in sorted(sizes, key=lambda node: (len(node), -sizes[node], node)):
        category = Category(node[-1], sizes[node], true[node], predicted[node], right[node])
        families[node[:-1]].append(category)
        families[node] = category.children
    return families[()]


@dataclasses.dataclass(frozen=True)
class Confusion:
    """A true category, the one that it was taken for, and how often."""

    true: CategoryPath
    predicted: CategoryPath
    count: int
    examples: list[tuple[str, str]]  # The id and name of the most confident mistakes.


def confusions(held_out: pd.DataFrame, pairs: int, examples: int) -> list[Confusion]:
    """Returns the most frequent confusions, with their most confident mistakes."""
    mistakes = held_out[held_out["path"] != held_out["predicted"]]
    found: dict[tuple[CategoryPath, CategoryPath], list[tuple[str, str]]] = {}
    for row in mistakes.sort_values("confidence", ascending=False).itertuples():
        found.setdefault((row.path, row.predicted), []).append((row.id, row.name))
    largest = sorted(found.items(), key=lambda item: -len(item[1]))[:pairs]
    return [Confusion(*pair, len(products), products[:examples]) for pair, products in largest]
