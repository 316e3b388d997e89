"""How well confidence foretells being right."""

import dataclasses
from collections.abc import Callable, Mapping
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
import scipy  # Its `optimize` is slow to import, and loads at first use.
from scipy import special

TARGET_ACCURACY = 0.95
ANCESTOR_ACCURACY = 0.9
# Where shops with no labels got `ANCESTOR_ACCURACY`; docs/benchmarks.md has the method.
GENERAL_THRESHOLD = 0.9
_BINS = 10
# The curve leaves out points with fewer products than this, which would be noise.
_LEAST_PLACED = 20
# Where held-out products are all easy, a threshold of zero would let anything through.
_LOWEST_THRESHOLD = 0.5
# A small sample says little of how many new products will be doubtful, so none of those count.
_SMALL_SAMPLE = 1000
_LOWEST_THRESHOLD_ON_FEW = 0.8
# The fitted curve is not believed where the products themselves fall this far short of it.
_LEAST_COUNTED_ACCURACY = 0.93
_LEAST_FITTED_CONFIDENCE = 0.3  # Below it lie the products that a gate stopped, right or wrong.
_INTERCEPT_PULL = 0.1
_CLIP = 1e-3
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


def coverage_curve(confidence: np.ndarray, right: np.ndarray) -> list[OperatingPoint]:
    """A point for each threshold in hundredths, from 0 up, that places enough products."""
    points = []
    for threshold in np.arange(101) / 100:
        placed = confidence >= threshold
        if placed.sum() >= _LEAST_PLACED:
            accuracy = float(right[placed].mean())
            points.append(OperatingPoint(float(threshold), float(placed.mean()), accuracy))
    return points


def operating_point(confidence: np.ndarray, right: np.ndarray) -> OperatingPoint | None:
    """Returns the lowest threshold at which new products should be 95% right, if there is one.

    In a small sample a few mistakes more or less would move a threshold far, so there accuracy is
    read from a curve that is fitted through them. The next product then counts as one more
    mistake, as in conformal risk control, so it takes 20 products at the least.
    """
    chances = _fitted_chances(confidence, right)
    lowest = _LOWEST_THRESHOLD_ON_FEW if len(right) < _SMALL_SAMPLE else _LOWEST_THRESHOLD
    for counted in coverage_curve(confidence, right):
        is_placed = confidence >= counted.threshold
        placed = int(is_placed.sum())
        accuracy = counted.accuracy if placed >= _SMALL_SAMPLE else float(chances[is_placed].mean())
        is_enough = accuracy * placed / (placed + 1) >= TARGET_ACCURACY
        if (
            counted.threshold >= lowest
            and is_enough
            and counted.accuracy >= _LEAST_COUNTED_ACCURACY
        ):
            return dataclasses.replace(counted, accuracy=accuracy)
    return None


def _fitted_chances(confidence: np.ndarray, right: np.ndarray) -> np.ndarray:
    """Platt scaling, drawn towards leaving the confidence as it is."""
    logits = special.logit(np.clip(confidence, _CLIP, 1 - _CLIP))
    is_fitted = confidence >= _LEAST_FITTED_CONFIDENCE
    signs = np.where(right[is_fitted], 1, -1)

    def loss(line: np.ndarray) -> float:
        slope, intercept = line
        pull = (slope - 1) ** 2 + _INTERCEPT_PULL * intercept**2
        return pull - special.log_expit(signs * (slope * logits[is_fitted] + intercept)).sum()

    slope, intercept = scipy.optimize.minimize(loss, [1.0, 0.0]).x
    return special.expit(slope * logits + intercept)


@dataclasses.dataclass(frozen=True)
class Assurance:
    """What held-out products show about filling categories in.

    Attributes:
        point: The threshold for 95% accuracy, if the labels can vouch for one.
        error_rates: For a few thresholds, the share of mistakes to expect from there up.
        is_general: No product was held out, so `GENERAL_THRESHOLD` stands in for `point`.
        ancestor_threshold: From which confidence a broader category may be filled in, if ever.
    """

    point: OperatingPoint | None
    error_rates: list[tuple[float, float]]
    is_general: bool = False
    ancestor_threshold: float | None = None

    @property
    def threshold(self) -> float | None:
        """The least confidence at which a whole path is filled in, if there is one."""
        if self.point:
            return self.point.threshold
        return GENERAL_THRESHOLD if self.is_general else None

    @classmethod
    def fit(cls, confidence: np.ndarray, right: np.ndarray) -> "Assurance":
        """Measures both on held-out products. The rates follow the rule of succession."""
        placed = {threshold: right[confidence >= threshold] for threshold in _OFFERED_THRESHOLDS}
        rates = [(t, float((np.sum(~own) + 1) / (len(own) + 2))) for t, own in placed.items()]
        return cls(operating_point(confidence, right), rates)

    @classmethod
    def from_json(cls, stored: dict[str, Any]) -> "Assurance":
        """Rebuilds what `dataclasses.asdict` made of it."""
        fields = dict(stored)
        point = fields.pop("point")
        return cls(point and OperatingPoint(**point), **fields)


def fit_ancestor_threshold(is_right_at: Callable[[float], np.ndarray]) -> float | None:
    """Returns the general threshold, or a higher one if held-out products speak against it.

    Args:
        is_right_at: For each product that a threshold would fill, whether it gets its label or an
            ancestor of it.
    """
    for threshold in (GENERAL_THRESHOLD, 0.93, 0.95, 0.97, 0.99):
        is_right = is_right_at(threshold)
        imagined_right = TARGET_ACCURACY * _LEAST_PLACED
        if is_right.sum() + imagined_right >= ANCESTOR_ACCURACY * (len(is_right) + _LEAST_PLACED):
            return threshold
    return None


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
