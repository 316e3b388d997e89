"""Decides when the lexical member may answer alone, which saves running the encoders."""

import dataclasses
from collections.abc import Mapping

import numpy as np

from prodcls.config import LEXICAL
from prodcls.ensemble.decoding import Prediction
from prodcls.ensemble.merger import Merger
from prodcls.ensemble.probabilities import Probabilities

_THRESHOLDS = (0.9, 0.93, 0.95, 0.97, 0.99)
_FEWEST_PRODUCTS = 200
_MOST_CHANGED_SHARE = 0.002


@dataclasses.dataclass(frozen=True)
class Cascade:
    """The lexical member, calibrated by itself, and the confidence from which its answer stands."""

    merger: Merger
    threshold: float


def fit_cascade(
    held_out: Mapping[str, Probabilities], classes: np.ndarray, blended: Prediction
) -> Cascade | None:
    """Takes the lowest threshold above which the blend hardly ever gave another answer."""
    merger = Merger.fit("blend", blended.taxonomy, {LEXICAL: held_out[LEXICAL]}, classes)
    alone = merger.merge(blended.taxonomy, held_out)
    for threshold in _THRESHOLDS:
        is_changed = (alone.classes != blended.classes)[alone.confidence >= threshold]
        if len(is_changed) >= _FEWEST_PRODUCTS and np.mean(is_changed) <= _MOST_CHANGED_SHARE:
            return Cascade(merger, threshold)
    return None
