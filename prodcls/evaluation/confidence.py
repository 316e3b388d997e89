"""How well confidence foretells being right."""

import dataclasses
from collections.abc import Mapping
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

TARGET_ACCURACY = 0.95
_BINS = 10
# The curve leaves out points with fewer products than this, which would be noise.
_LEAST_PLACED = 20
# Where held-out products are all easy, a threshold of zero would let anything through.
_LOWEST_THRESHOLD = 0.5
# A small sample says little of how many new products will be doubtful, so none of those count.
_SMALL_SAMPLE = 1000
_LOWEST_THRESHOLD_ON_FEW = 0.8
_OFFERED_THRESHOLDS = (0.9, 0.7, 0.5)


@dataclasses.dataclass(frozen=True)
class OperatingPoint:
    """At `threshold` or above, `coverage` of the products are placed with `accuracy`."""

    threshold: float
    coverage: float
    accuracy: float

    def __str__(self) -> str:
        return (
            f"At confidence {self.threshold:.2f}, {self.coverage:.0%} of products are placed "
            f"with {self.accuracy:.0%} accuracy."
        )


def reliability(confidence: np.ndarray, right: np.ndarray) -> pd.DataFrame:
    """Mean confidence, accuracy and count in each occupied bin of width 0.1."""
    bins = np.minimum((confidence * _BINS).astype(int), _BINS - 1)
    groups = pd.DataFrame({"confidence": confidence, "accuracy": right}).groupby(bins)
    return groups.mean().assign(products=groups.size())


def calibration_error(confidence: np.ndarray, right: np.ndarray) -> float:
    """Returns the mean gap between confidence and accuracy, over ten bins."""
    bins = reliability(confidence, right)
    return float(
        np.average((bins["confidence"] - bins["accuracy"]).abs(), weights=bins["products"])
    )


def coverage_curve(
    confidence: np.ndarray, right: np.ndarray, least_placed: int = _LEAST_PLACED
) -> list[OperatingPoint]:
    """A point for each threshold in hundredths, from 0 up, that places enough products."""
    points = []
    for threshold in np.arange(101) / 100:
        placed = confidence >= threshold
        if placed.sum() >= least_placed:
            accuracy = float(right[placed].mean())
            points.append(OperatingPoint(float(threshold), float(placed.mean()), accuracy))
    return points


def operating_point(confidence: np.ndarray, right: np.ndarray) -> OperatingPoint | None:
    """Returns the lowest threshold at which new products should be 95% right, if there is one.

    The next product is counted as one more mistake, as in conformal risk control. That allows for
    a small sample: 19 products must be placed with no mistake, 39 with one, and so on.
    """
    lowest = _LOWEST_THRESHOLD_ON_FEW if len(right) < _SMALL_SAMPLE else _LOWEST_THRESHOLD
    for point in coverage_curve(confidence, right, least_placed=1):
        placed = round(point.coverage * len(right))
        is_enough = round(point.accuracy * placed) / (placed + 1) >= TARGET_ACCURACY
        if is_enough and point.threshold >= lowest:
            return point
    return None


@dataclasses.dataclass(frozen=True)
class Assurance:
    """What held-out products show about filling categories in.

    Attributes:
        point: The threshold for 95% accuracy, if the labels can vouch for one.
        error_rates: For a few thresholds, the share of mistakes to expect from there up.
    """

    point: OperatingPoint | None
    error_rates: list[tuple[float, float]]

    @classmethod
    def fit(cls, confidence: np.ndarray, right: np.ndarray) -> "Assurance":
        """Measures both on held-out products. The rates follow the rule of succession."""
        placed = {threshold: right[confidence >= threshold] for threshold in _OFFERED_THRESHOLDS}
        rates = [(t, float((np.sum(~own) + 1) / (len(own) + 2))) for t, own in placed.items()]
        return cls(operating_point(confidence, right), rates)

    @classmethod
    def from_json(cls, stored: dict[str, Any]) -> "Assurance":
        """Rebuilds what `dataclasses.asdict` made of it."""
        return cls(stored["point"] and OperatingPoint(**stored["point"]), stored["error_rates"])


class Offer(NamedTuple):
    """What a threshold would fill among some new products, and about how many wrongly."""

    threshold: float
    filled: int
    wrong: float


def offers(assurance: Assurance, confidences: Mapping[float, int]) -> list[Offer]:
    """Estimates a few thresholds' mistakes, by the gloomier of confidence and held-out products.

    Args:
        confidences: How many of the new products have each confidence.
    """
    rates = dict(assurance.error_rates)
    found: dict[int, Offer] = {}
    for threshold in _OFFERED_THRESHOLDS:
        placed = {value: count for value, count in confidences.items() if value >= threshold}
        filled = sum(placed.values())
        doubt = sum((1 - value) * count for value, count in placed.items())
        wrong = max(doubt, rates.get(threshold, 0) * filled)
        found.setdefault(filled, Offer(threshold, filled, float(wrong)))
    return [offer for offer in found.values() if offer.filled]
