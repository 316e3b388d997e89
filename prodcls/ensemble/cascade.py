"""Decides when the quickest member may answer alone, which saves running the others."""

import dataclasses
from collections.abc import Callable, Mapping

import numpy as np

from prodcls.ensemble.decoding import Prediction
from prodcls.ensemble.held_out import HeldOutLabels
from prodcls.ensemble.merger import Merger
from prodcls.ensemble.probabilities import Probabilities
from prodcls.taxonomy import Taxonomy

_THRESHOLDS = (0.9, 0.93, 0.95, 0.97, 0.99)
_FEWEST_PRODUCTS = 200
_MOST_CHANGED_SHARE = 0.002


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
    """Takes the lowest threshold above which the blend hardly ever gave another answer."""
    merger = Merger.calibrate("blend", blended.taxonomy, {member: held_out[member]}, labels)
    alone = merger.merge(blended.taxonomy, held_out)
    for threshold in _THRESHOLDS:
        is_changed = (alone.classes != blended.classes)[alone.confidence >= threshold]
        if len(is_changed) >= _FEWEST_PRODUCTS and np.mean(is_changed) <= _MOST_CHANGED_SHARE:
            return Cascade(merger, threshold)
    return None
