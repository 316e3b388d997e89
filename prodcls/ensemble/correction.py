"""Corrects probabilities by labelled examples, with kernel ridge regression on their errors.

    f = kernel(product, examples) @ inverse(kernel(examples, examples) + ridge) @ (labels - p)
    corrected ~ p * exp(gain * f) + floor * max(exp(gain * f) - 3, 0)

`f` is zero far from every example, and where the examples were already right. So no example leaves
the probabilities as they are, and many decide them. The floor lets an example raise a class that
had no chance at all, but not for a product with only a chance likeness to it. Only classes
that have an example change.
"""

import math

import numpy as np
from scipy import linalg

from prodcls.arrays import NUMPY, Array, ArrayOps

_CURVATURE = 1.5
_RIDGE = 0.3
# The ridge grows with a class's size to this power, so that rare classes are not outvoted.
_BALANCE = 0.75
_GAIN = 10.0
_FLOOR = 0.02
_FLOOR_FROM = 3.0
_LARGEST_ERROR = 3.0  # Keeps the exponential finite.


def kernel(cosines: Array, ops: ArrayOps = NUMPY) -> Array:
    """Is 1 for equal products, and 0 for unrelated ones."""
    return (ops.exp(_CURVATURE * cosines) - 1) / math.expm1(_CURVATURE)


def solve(
    cosines: np.ndarray, targets: np.ndarray, classes: np.ndarray, weights: np.ndarray | float = 1
) -> np.ndarray:
    """Returns the regression's coefficients, in the shape of `targets`.

    Args:
        cosines: [examples, examples]
        targets: [examples, columns]
        classes, weights: [examples]
    """
    if not len(classes):
        return targets
    matrix = kernel(cosines)
    sizes = np.bincount(classes)[classes]
    matrix[np.diag_indices_from(matrix)] += _RIDGE * (sizes / sizes.mean()) ** _BALANCE / weights
    return linalg.cho_solve(linalg.cho_factor(matrix, overwrite_a=True), targets)


def corrected(probabilities: Array, errors: Array, ops: ArrayOps = NUMPY) -> Array:
    """Returns the new values, not yet normalised, given `f`. All are [products, columns]."""
    factors = ops.exp(_GAIN * ops.minimum(errors, _LARGEST_ERROR))
    return probabilities * factors + _FLOOR * ops.maximum(factors - _FLOOR_FROM, 0.0)
