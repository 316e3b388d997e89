"""The one decoder: from merged probabilities to the table that users get."""

import dataclasses
from typing import Any

import numpy as np
import pandas as pd

from prodcls.taxonomy import CategoryPath, Taxonomy, format_path

_DECIMALS = 4


@dataclasses.dataclass(frozen=True)
class Prediction:
    """The merged answer for some products.

    Attributes:
        probabilities: [products, classes], each row summing to 1.
        classes: [products], the chosen class.
        trust: [products], below 1 for empty or unfamiliar text. It scales every confidence.
        is_answered: [products], whether the user gave this very answer; None if never.
    """

    taxonomy: Taxonomy
    probabilities: np.ndarray
    classes: np.ndarray
    trust: np.ndarray
    is_answered: np.ndarray | None = None

    @classmethod
    def of_nothing(cls, taxonomy: Taxonomy) -> "Prediction":
        """Returns the prediction for no products."""
        return cls(taxonomy, np.zeros((0, len(taxonomy.classes))), np.zeros(0, int), np.zeros(0))

    @property
    def paths(self) -> list[CategoryPath]:
        """Each product's chosen path."""
        return self.taxonomy.paths(self.classes)

    @property
    def confidence(self) -> np.ndarray:
        """The chance that each chosen path is right."""
        return self.confidence_in(self.classes)

    def confidence_in(self, classes: np.ndarray) -> np.ndarray:
        """Returns the chance that each product's whole path is the given one."""
        return _rounded(self.probabilities[np.arange(len(classes)), classes] * self.trust)

    def with_rows(self, rows: np.ndarray, other: "Prediction") -> "Prediction":
        """Returns a copy in which `other` answers for the products `rows`."""
        probabilities = self.probabilities.copy()
        classes = self.classes.copy()
        trust = self.trust.copy()
        probabilities[rows] = other.probabilities
        classes[rows] = other.classes
        trust[rows] = other.trust
        return Prediction(self.taxonomy, probabilities, classes, trust)

    def level_confidence(self) -> np.ndarray:
        """[products, depth]: the chance that the path is right down to each level, or NaN."""
        route = self.taxonomy.route_table[self.classes]
        masses = self.taxonomy.edge_masses(self.probabilities)
        is_step = (route >= 0) & (route < len(self.taxonomy.nodes))
        along_route = np.take_along_axis(masses, route, axis=1) * self.trust[:, None]
        return np.where(is_step, _rounded(along_route), np.nan)

    def most_likely(self) -> "Prediction":
        """Returns a copy that never backs off. A question should offer the exact category first."""
        return dataclasses.replace(self, classes=self.probabilities.argmax(axis=1))

    def sure_ancestors(self, threshold: float) -> np.ndarray:
        """Returns the deepest class on each chosen path that is sure enough, or -1."""
        depths = (self.level_confidence() >= threshold).sum(axis=1)
        nodes = self.taxonomy.route_table[self.classes, np.maximum(depths - 1, 0)]
        return np.where(depths > 0, self.taxonomy.node_classes[nodes], -1)

    def candidates(self, count: int) -> np.ndarray:
        """[products, count]: the chosen class, then the most probable others."""
        ranked = self.probabilities.copy()
        ranked[np.arange(len(ranked)), self.classes] = 2
        count = min(count, ranked.shape[1])
        best = np.argpartition(-ranked, count - 1, axis=1)[:, :count]
        order = np.argsort(-np.take_along_axis(ranked, best, axis=1), axis=1, kind="stable")
        return np.take_along_axis(best, order, axis=1)

    def candidate_paths(self, count: int) -> list[list[CategoryPath]]:
        """Returns the paths of each product's `candidates`."""
        return [self.taxonomy.paths(classes) for classes in self.candidates(count)]


def _rounded(confidence: np.ndarray) -> np.ndarray:
    """Rounded once, so that a threshold is compared with the number that users see."""
    return np.minimum(1, confidence.astype(np.float64).round(_DECIMALS))


def candidate_columns(prediction: Prediction, count: int) -> dict[str, object]:
    """Returns the columns `candidate_N`, with each one's confidence and any official id."""
    columns: dict[str, object] = {}
    for rank, classes in enumerate(prediction.candidates(count).T, 1):
        paths = prediction.taxonomy.paths(classes)
        columns[f"candidate_{rank}"] = list(map(format_path, paths))
        columns[f"candidate_{rank}_confidence"] = prediction.confidence_in(classes)
        if prediction.taxonomy.official_ids:
            columns[f"candidate_{rank}_id"] = [
                prediction.taxonomy.official_ids.get(p) for p in paths
            ]
    return columns


def prediction_table(
    prediction: Prediction,
    top_k: int = 1,
    min_confidence: float = 0.0,
    ids: pd.Series | None = None,
) -> pd.DataFrame:
    """Returns the table that `predict` writes."""
    columns = prediction_columns(prediction, top_k, min_confidence)
    return pd.DataFrame(columns if ids is None else {"id": ids.to_numpy(), **columns})


def prediction_columns(
    prediction: Prediction, top_k: int = 1, min_confidence: float = 0.0
) -> dict[str, Any]:
    """Returns each column of that table, as a list of texts or an array of numbers.

    Below `min_confidence` a path backs off to its deepest sure ancestor, or to nothing.
    """
    levels = prediction.level_confidence()
    whole = prediction.confidence
    is_sure = levels >= min_confidence  # Confidence never rises along a path.
    depths = is_sure.sum(axis=1)
    paths = [path[:depth] for path, depth in zip(prediction.paths, depths, strict=True)]
    # With no category left, the figure is that of the top level, which fell short.
    backed_off = levels[np.arange(len(depths)), np.maximum(depths - 1, 0)]
    columns: dict[str, object] = {
        "category": list(map(format_path, paths)),
        "confidence": np.where(whole >= min_confidence, whole, backed_off),
    }
    for level in range(prediction.taxonomy.depth):
        columns[f"level_{level + 1}"] = [path[level] if level < len(path) else "" for path in paths]
    for level in range(prediction.taxonomy.depth):
        sure = np.where(is_sure[:, level], levels[:, level], np.nan)
        columns[f"level_{level + 1}_confidence"] = sure
    if prediction.taxonomy.official_ids:
        columns["category_id"] = [prediction.taxonomy.official_ids.get(path, "") for path in paths]
    if top_k > 1:
        columns |= candidate_columns(prediction, top_k)
    return columns
