"""Scores for each category, and the pairs that are taken for each other."""

import dataclasses
from collections import Counter
from collections.abc import Iterable

import pandas as pd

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
    def precision(self) -> float | None:
        return self.right / self.predicted if self.predicted else None

    @property
    def recall(self) -> float | None:
        return self.right / self.true if self.true else None

    @property
    def f1(self) -> float | None:
        return 2 * self.right / (self.true + self.predicted) if self.true else None


def _ancestry(path: CategoryPath) -> set[CategoryPath]:
    return {path[:depth] for depth in range(1, len(path) + 1)}


def category_tree(labelled: Iterable[CategoryPath], held_out: pd.DataFrame) -> list[Category]:
    """The top categories, largest first. `held_out` has the columns `path` and `predicted`."""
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
    true: CategoryPath
    predicted: CategoryPath
    count: int
    examples: list[tuple[str, str]]  # The id and name of the most confident mistakes.


def confusions(held_out: pd.DataFrame, pairs: int, examples: int) -> list[Confusion]:
    mistakes = held_out[held_out["path"] != held_out["predicted"]]
    found: dict[tuple[CategoryPath, CategoryPath], list[tuple[str, str]]] = {}
    for row in mistakes.sort_values("confidence", ascending=False).itertuples():
        found.setdefault((row.path, row.predicted), []).append((row.id, row.name))
    largest = sorted(found.items(), key=lambda item: -len(item[1]))[:pairs]
    return [Confusion(*pair, len(products), products[:examples]) for pair, products in largest]
