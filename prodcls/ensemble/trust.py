"""Lowers confidence for products that are unlike the labelled ones of their predicted class.

A blend's probabilities add up to 1 over the known classes, so a product from outside them all may
get a high one. The members' evidence shows it, and scales the confidence:

    trust = limit[class] * sigmoid(intercept + slopes @ signals) * product over signals of gate(z)

`z` is how far a signal lies from those of the class's held-out products, in their standard
deviations. This needs no real example of a stranger, which a shop's labels do not have.
"""

import dataclasses
from collections.abc import Sequence

import numpy as np
import scipy

from prodcls.arrays import NUMPY, Array, ArrayOps

# A gate halves the trust `tolerance` deviations below the class's mean, and shuts within one more.
_GATE_STEEPNESS = 3.0
# A class's mean and variance start from those of all classes, as if from this many products.
_PRIOR_PRODUCTS_FOR_MEAN = 1
_PRIOR_PRODUCTS_FOR_VARIANCE = 3
# The last job's signals differ a little from the folds', however alike a class's products are.
_LEAST_RELATIVE_DEVIATION = 0.1
_LEAST_DEVIATION = 0.003
# Where held-out products give fewer mistakes than this, nothing would keep faint signals from being
# trusted. The fit makes up the number with imagined ones, at this share of their class's signals.
_FEWEST_MISTAKES = 10
_STRANGER_SIGNAL_SHARE = 0.5
# The rule of succession after one case. No held-out product can confirm such a class.
_LIMIT_FOR_A_LONE_PRODUCT = 2 / 3
# What is believed until the held-out products say otherwise, and how firmly.
_PRIOR_TOLERANCE = 2.5
_MOST_TOLERANCE = 4.0
_TOLERANCE_PULL = 4.0
_PRIOR_INTERCEPT = 3.0
_PRIOR_TOTAL_SLOPE = 2.0  # For one standard deviation in every signal.
_INTERCEPT_PULL = 0.05
_SLOPE_PULL = 3.0
_DECIMALS = 4


@dataclasses.dataclass(frozen=True)
class TrustModel:
    """The parameters of the formula above.

    Attributes:
        means, deviations: [signals][classes], of the rightly placed held-out products.
        limits: [classes], below 1 for a class that has one labelled product.
    """

    means: list[list[float]]
    deviations: list[list[float]]
    limits: list[float]
    slopes: list[float]
    intercept: float
    tolerance: float

    @classmethod
    def fit(
        cls,
        signals: Sequence[np.ndarray],
        classes: np.ndarray,
        confidence: np.ndarray,
        is_right: np.ndarray,
        class_sizes: np.ndarray,
    ) -> "TrustModel":
        """Fits to held-out products, each with its predicted class and its confidence so far."""
        typical = is_right if is_right.any() else slice(None)
        moments = [_class_moments(s[typical], classes[typical], len(class_sizes)) for s in signals]
        means, deviations = np.round(moments, _DECIMALS).transpose(1, 0, 2).tolist()
        limits = np.where(class_sizes > 1, 1, _LIMIT_FOR_A_LONE_PRODUCT).round(_DECIMALS).tolist()

        columns = np.stack(signals, axis=1).astype(np.float64)
        centre = columns.mean(axis=0)
        prior = (
            _PRIOR_TOTAL_SLOPE
            / len(signals)
            / np.maximum(columns.std(axis=0), _least_deviation(centre))
        )

        def model_of(parameters: np.ndarray) -> "TrustModel":
            tolerance, at_centre, *shares = parameters.tolist()
            slopes = shares * prior
            intercept = float(at_centre - centre @ slopes)
            return cls(means, deviations, limits, slopes.tolist(), intercept, tolerance)

        start = np.r_[_PRIOR_TOLERANCE, _PRIOR_INTERCEPT, np.ones(len(signals))]
        pulls = np.r_[_TOLERANCE_PULL, _INTERCEPT_PULL, [_SLOPE_PULL] * len(signals)]

        imagined_count = max(0, _FEWEST_MISTAKES - np.sum(~is_right))
        faint = list(_STRANGER_SIGNAL_SHARE * np.array(means)[:, classes])

        def loss(parameters: np.ndarray) -> float:
            model = model_of(parameters)
            chance = np.clip(confidence * model(list(columns.T), classes), 1e-6, 1 - 1e-6)
            likelihood = np.log(np.where(is_right, chance, 1 - chance)).sum()
            imagined = np.minimum(confidence * model(faint, classes), 1 - 1e-6)
            likelihood += imagined_count * np.log(1 - imagined).mean()
            return pulls @ (parameters - start) ** 2 - likelihood

        bounds = [(_PRIOR_TOLERANCE, _MOST_TOLERANCE), (-5, 10)] + [(0, 5)] * len(signals)
        return model_of(scipy.optimize.minimize(loss, start, bounds=bounds).x)

    def __call__(self, signals: Sequence[Array], classes: Array, ops: ArrayOps = NUMPY) -> Array:
        """Returns each product's trust, from 0 to 1, given its predicted class."""

        def of_class(values: list[float]) -> Array:
            return ops.take(np.array(values, ops.parameter_type), classes)

        trust = of_class(self.limits)
        logit: Array = self.intercept
        parameters = zip(signals, self.means, self.deviations, self.slopes, strict=True)
        for signal, means, deviations, slope in parameters:
            z = (signal - of_class(means)) / of_class(deviations)
            trust = trust * ops.sigmoid(_GATE_STEEPNESS * (z + self.tolerance))
            logit += slope * signal
        return trust * ops.sigmoid(logit)


def _class_moments(
    values: np.ndarray, classes: np.ndarray, class_count: int
) -> tuple[np.ndarray, np.ndarray]:
    """Returns each class's mean and standard deviation, drawn towards those of all classes."""
    counts = np.bincount(classes, minlength=class_count)
    sums = np.bincount(classes, values, class_count) + _PRIOR_PRODUCTS_FOR_MEAN * values.mean()
    means = sums / (counts + _PRIOR_PRODUCTS_FOR_MEAN)
    squares = np.bincount(classes, (values - means[classes]) ** 2, class_count)
    squares += _PRIOR_PRODUCTS_FOR_VARIANCE * values.var()
    deviations = np.sqrt(squares / (counts + _PRIOR_PRODUCTS_FOR_VARIANCE))
    return means, np.maximum(deviations, _least_deviation(means))


def _least_deviation(means: np.ndarray) -> np.ndarray:
    return np.maximum(_LEAST_RELATIVE_DEVIATION * np.abs(means), _LEAST_DEVIATION)
