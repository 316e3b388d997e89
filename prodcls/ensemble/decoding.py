"""The one decoder: from merged probabilities to the table that users get."""

import dataclasses

import numpy as np
import pandas as pd

from prodcls.taxonomy import CategoryPath, Taxonomy, spell_path

_DECIMALS = 4


@dataclasses.dataclass(frozen=True)
class Verdict:
    """The merged answer for some products.

    Attributes:
        probabilities: [products, ends], each row summing to 1.
        ends: [products], the chosen end.
        trust: [products], below 1 for empty or unfamiliar text. It scales every confidence.
    """

    taxonomy: Taxonomy
    probabilities: np.ndarray
    ends: np.ndarray
    trust: np.ndarray

    @classmethod
    def of_nothing(cls, taxonomy: Taxonomy) -> "Verdict":
        return cls(taxonomy, np.zeros((0, len(taxonomy.ends))), np.zeros(0, int), np.zeros(0))

    @property
    def paths(self) -> list[CategoryPath]:
        return [self.taxonomy.ends[end] for end in self.ends]

    @property
    def confidence(self) -> np.ndarray:
        return self.confidence_in(self.ends)

    def confidence_in(self, ends: np.ndarray) -> np.ndarray:
        """The chance that each product's whole path is the given one."""
        return _rounded(self.probabilities[np.arange(len(ends)), ends] * self.trust)

    def with_rows(self, rows: np.ndarray, other: "Verdict") -> "Verdict":
        """A copy in which `other` answers for the products `rows`."""
        probabilities, ends, trust = self.probabilities.copy(), self.ends.copy(), self.trust.copy()
        probabilities[rows], ends[rows], trust[rows] = other.probabilities, other.ends, other.trust
        return Verdict(self.taxonomy, probabilities, ends, trust)

    def level_confidence(self) -> np.ndarray:
        """[products, depth]: the chance that the path is right down to each level, or NaN."""
        route = self.taxonomy.route_table[self.ends]
        masses = self.taxonomy.choice_masses(self.probabilities)
        is_step = (route >= 0) & (route < len(self.taxonomy.nodes))
        along_route = np.take_along_axis(masses, route, axis=1) * self.trust[:, None]
        return np.where(is_step, _rounded(along_route), np.nan)

    def candidates(self, count: int) -> np.ndarray:
        """[products, count]: the chosen end, then the most probable others."""
        ranked = self.probabilities.copy()
        ranked[np.arange(len(ranked)), self.ends] = 2
        count = min(count, ranked.shape[1])
        best = np.argpartition(-ranked, count - 1, axis=1)[:, :count]
        order = np.argsort(-np.take_along_axis(ranked, best, axis=1), axis=1, kind="stable")
        return np.take_along_axis(best, order, axis=1)


def _rounded(confidence: np.ndarray) -> np.ndarray:
    """Rounded once, so that a threshold is compared with the number that users see."""
    return np.minimum(1, confidence.astype(np.float64).round(_DECIMALS))


def candidate_columns(verdict: Verdict, count: int) -> dict[str, object]:
    columns: dict[str, object] = {}
    for rank, ends in enumerate(verdict.candidates(count).T, 1):
        paths = [verdict.taxonomy.ends[end] for end in ends]
        columns[f"candidate_{rank}"] = list(map(spell_path, paths))
        columns[f"candidate_{rank}_confidence"] = verdict.confidence_in(ends)
        if verdict.taxonomy.official_ids:
            columns[f"candidate_{rank}_id"] = [verdict.taxonomy.official_ids.get(p) for p in paths]
    return columns


def prediction_table(
    verdict: Verdict, top_k: int = 1, min_confidence: float = 0.0, ids: pd.Series | None = None
) -> pd.DataFrame:
    """Below `min_confidence` a path backs off to its deepest sure ancestor, or to nothing."""
    levels, whole = verdict.level_confidence(), verdict.confidence
    is_sure = levels >= min_confidence  # Confidence never rises along a path.
    depths = is_sure.sum(axis=1)
    paths = [path[:depth] for path, depth in zip(verdict.paths, depths, strict=True)]
    # With no category left, the figure is that of the top level, which fell short.
    backed_off = levels[np.arange(len(depths)), np.maximum(depths - 1, 0)]
    columns: dict[str, object] = {
        **({} if ids is None else {"id": ids.to_numpy()}),
        "category": list(map(spell_path, paths)),
        "confidence": np.where(whole >= min_confidence, whole, backed_off),
    }
    for level in range(verdict.taxonomy.depth):
        columns[f"level_{level + 1}"] = [path[level] if level < len(path) else "" for path in paths]
    for level in range(verdict.taxonomy.depth):
        sure = np.where(is_sure[:, level], levels[:, level], np.nan)
        columns[f"level_{level + 1}_confidence"] = sure
    if verdict.taxonomy.official_ids:
        columns["category_id"] = [verdict.taxonomy.official_ids.get(path, "") for path in paths]
    if top_k > 1:
        columns |= candidate_columns(verdict, top_k)
    return pd.DataFrame(columns)
