"""How well confidence foretells being right."""

import dataclasses

import numpy as np
import pandas as pd

TARGET_ACCURACY = 0.95
_BINS = 10
# Fewer products than this cannot show 95%.
_LEAST_PLACED = 20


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
    """The lowest threshold that reaches the target accuracy, if any does.

    It is never under 0.5: where held-out products are all easy, a threshold of zero would meet the
    target and then let anything through.
    """
    points = coverage_curve(confidence, right)
    return next((p for p in points if p.threshold >= 0.5 and p.accuracy >= TARGET_ACCURACY), None)
