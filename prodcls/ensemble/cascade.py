"""Decides when the quickest member may answer alone, which saves running the others."""

import dataclasses
from collections.abc import Callable, Mapping

import numpy as np

from prodcls.ensemble.decoding import Prediction
from prodcls.ensemble.held_out import HeldOutLabels
from prodcls.ensemble.merger import Merger
from prodcls.ensemble.probabilities import Probabilities
from prodcls.evaluation.confidence import operating_point
from prodcls.taxonomy import Taxonomy

_THRESHOLDS = (0.9, 0.93, 0.95, 0.97, 0.99)
_FEWEST_PRODUCTS = 200
_MOST_CHANGED_SHARE = 0.002
_MOST_LOST_FILLS = 0.01  # As a share of all products.


@dataclasses.dataclass(frozen=True)
class Cascade:
    """One member, calibrated by itself, and the confidence from which its answer stands."""

    merger: Merger
    threshold: float

    @property
    def member(self) -> str:
        """The member that answers first."""
        return next(iter(self.merger.weights))

    def predict(
        self, taxonomy: Taxonomy, first: Probabilities, blend: Callable[[np.ndarray], Prediction]
    ) -> Prediction:
        """Answers from the first member's scores, and from `blend(rows)` where those are unsure."""
        alone = self.merger.merge(taxonomy, {self.member: first})
        unsure = np.flatnonzero(alone.confidence < self.threshold)
        return alone.with_rows(unsure, blend(unsure)) if len(unsure) else alone


def fit_cascade(
    member: str, held_out: Mapping[str, Probabilities], labels: HeldOutLabels, blended: Prediction
) -> Cascade | None:
    """Takes the lowest threshold at which the cascade hardly changes answers, or fills fewer."""
    merger = Merger.calibrate("blend", blended.taxonomy, {member: held_out[member]}, labels)
    alone = merger.merge(blended.taxonomy, held_out)
    least_filled = _filled_share(blended.confidence, blended.classes, labels) - _MOST_LOST_FILLS
    for threshold in _THRESHOLDS:
        is_alone = alone.confidence >= threshold
        is_changed = (alone.classes != blended.classes)[is_alone]
        if len(is_changed) < _FEWEST_PRODUCTS or np.mean(is_changed) > _MOST_CHANGED_SHARE:
            continue
        confidence = np.where(is_alone, alone.confidence, blended.confidence)
        classes = np.where(is_alone, alone.classes, blended.classes)
        if _filled_share(confidence, classes, labels) >= least_filled:
            return Cascade(merger, threshold)
    return None


def _filled_share(confidence: np.ndarray, classes: np.ndarray, labels: HeldOutLabels) -> float:
    point = operating_point(confidence, labels.is_right(classes))
    return point.coverage if point else 0.0
