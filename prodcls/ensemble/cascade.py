"""Decides when the quickest member may answer alone, which saves running the others."""

import dataclasses
from collections.abc import Callable, Mapping

import numpy as np

from prodcls.arrays import Array
from prodcls.ensemble.decoding import Prediction
from prodcls.ensemble.held_out import HeldOutLabels
from prodcls.ensemble.merger import Merger
from prodcls.ensemble.probabilities import Probabilities
from prodcls.evaluation.confidence import operating_point
from prodcls.taxonomy import Taxonomy

_THRESHOLDS = (0.9, 0.93, 0.95, 0.97, 0.99)
_QUICK_THRESHOLDS = (0.6, 0.65, 0.7, 0.75, 0.8, 0.85, *_THRESHOLDS)
_FEWEST_PRODUCTS = 200
_MOST_CHANGED_SHARE = 0.002  # Of the products that the member answers alone.
_MOST_LOST_FILLS = 0.01  # This and the next are shares of all products.
_MOST_QUICKLY_CHANGED = 0.004


@dataclasses.dataclass(frozen=True)
class Cascade:
    """One member, calibrated by itself, and the confidence from which its answer stands.

    The other members seldom change a fairly sure answer, but they do tell better whether it is
    right. So fills ask them about more products than plain predictions do.

    Attributes:
        threshold: For fills and reviews; None if those always ask every member.
        quick_threshold: For plain predictions.
    """

    merger: Merger
    threshold: float | None
    quick_threshold: float

    @property
    def member(self) -> str:
        """The member that answers first."""
        return next(iter(self.merger.weights))

    def is_unsure(self, confidence: Array, for_fills: bool) -> Array:
        """Returns whether each of the first member's answers needs the other members."""
        threshold = self.threshold if for_fills else self.quick_threshold
        return confidence < (np.inf if threshold is None else threshold)

    def predict(
        self,
        taxonomy: Taxonomy,
        first: Probabilities,
        blend: Callable[[np.ndarray], Prediction],
        for_fills: bool,
    ) -> Prediction:
        """Answers from the first member's scores, and from `blend(rows)` where those are unsure."""
        alone = self.merger.merge(taxonomy, {self.member: first})
        unsure = np.flatnonzero(self.is_unsure(alone.confidence, for_fills))
        return alone.with_rows(unsure, blend(unsure)) if len(unsure) else alone


def fit_cascade(
    member: str, held_out: Mapping[str, Probabilities], labels: HeldOutLabels, blended: Prediction
) -> Cascade | None:
    """Takes the lowest thresholds at which the cascade hardly changes answers, or fills fewer."""
    merger = Merger.calibrate("blend", blended.taxonomy, {member: held_out[member]}, labels)
    alone = merger.merge(blended.taxonomy, held_out)
    least_filled = _filled_share(blended.confidence, blended.classes, labels) - _MOST_LOST_FILLS

    def changes_at(threshold: float) -> np.ndarray:
        return (alone.classes != blended.classes)[alone.confidence >= threshold]

    def keeps_answers(threshold: float) -> bool:
        is_changed = changes_at(threshold)
        most = _MOST_QUICKLY_CHANGED * len(alone.classes)
        return len(is_changed) >= _FEWEST_PRODUCTS and is_changed.sum() <= most

    def keeps_fills(threshold: float) -> bool:
        if not keeps_answers(threshold) or changes_at(threshold).mean() > _MOST_CHANGED_SHARE:
            return False
        is_alone = alone.confidence >= threshold
        confidence = np.where(is_alone, alone.confidence, blended.confidence)
        classes = np.where(is_alone, alone.classes, blended.classes)
        return _filled_share(confidence, classes, labels) >= least_filled

    quick_threshold = next(filter(keeps_answers, _QUICK_THRESHOLDS), None)
    if quick_threshold is None:
        return None
    return Cascade(merger, next(filter(keeps_fills, _THRESHOLDS), None), quick_threshold)


def _filled_share(confidence: np.ndarray, classes: np.ndarray, labels: HeldOutLabels) -> float:
    point = operating_point(confidence, labels.is_right(classes))
    return point.coverage if point else 0.0
