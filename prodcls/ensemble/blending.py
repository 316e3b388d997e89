"""A blend of the members' probabilities, fitted to held-out labels.

    P(class) ~ (floor + sum over members of weight * softmax(sharpness * log p)[class]) ** power

Adding, where a product would multiply, keeps one member from vetoing the answer of another.
"""

import functools
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import scipy
from scipy import special

from prodcls.arrays import NUMPY, Array, ArrayOps
from prodcls.threads import map_on_cores

# A pull on the parameters' logarithms, worth a few products. It keeps them finite when every
# held-out product is placed rightly.
_PRIOR_STRENGTH = 1.0
_PRIOR_FLOOR_MASS = 0.01
_HIGH_FLOOR_LOG = 4.0
# A member must raise the log-likelihood by this much: a likelihood-ratio test at about 5%.
_LEAST_GAIN = 3.0
# Fewer held-out products than this cannot show such a gain, so a member need only do no harm.
_ENOUGH_PRODUCTS = 200
_LEAST_GAIN_ON_FEW = -1.0


class Blend(NamedTuple):
    """The formula's parameters. `weights` and `sharpness` have an entry for each member."""

    weights: np.ndarray
    sharpness: np.ndarray
    floor: float
    power: float

    def sharpened(self, scores: Sequence[Array], ops: ArrayOps = NUMPY) -> list[Array]:
        """Returns each member's probabilities, [products, classes], from its logarithms."""
        pairs = zip(scores, self.sharpness.tolist(), strict=True)
        return [ops.softmax(own * sharpness) for own, sharpness in pairs]

    def mixture(self, sharpened: Sequence[Array]) -> Array:
        """Returns the floor plus the members' weighted probabilities."""
        pairs = zip(sharpened, self.weights.tolist(), strict=True)
        return sum((own * weight for own, weight in pairs), self.floor)

    def probabilities(self, scores: Sequence[Array], ops: ArrayOps = NUMPY) -> Array:
        """Blends the members' log-probabilities, each [products, classes]."""
        raised = self.mixture(self.sharpened(scores, ops)) ** self.power
        return raised / ops.sum(raised)[:, None]


def _blend_of(logs: np.ndarray, class_count: int) -> Blend:
    """All zeros give the plain mean."""
    values = np.exp(logs)
    weights, sharpness = np.split(values[:-2], 2)
    floor = _PRIOR_FLOOR_MASS / class_count * values[-2] * len(weights) / weights.sum()
    return Blend(weights / weights.sum(), sharpness, float(floor), float(values[-1]))


def _loss(logs: np.ndarray, scores: np.ndarray, classes: np.ndarray) -> tuple[float, np.ndarray]:
    """The negative log-posterior, and its gradient."""
    blend = _blend_of(logs, scores.shape[2])
    rows = np.arange(len(classes))
    sharpened = np.stack(blend.sharpened(list(scores)))
    mixture = blend.mixture(list(sharpened))
    logits = blend.power * np.log(mixture)
    log_probabilities = special.log_softmax(logits, axis=1)
    by_logit = np.exp(log_probabilities)
    by_logit[rows, classes] -= 1
    by_mixture = blend.power * by_logit / mixture
    centred = scores - np.sum(sharpened * scores, axis=2, keepdims=True)
    gradient = [
        *blend.weights * np.einsum("pe,mpe->m", by_mixture, sharpened),
        *blend.weights * blend.sharpness * np.einsum("pe,mpe->m", by_mixture, sharpened * centred),
        blend.floor * by_mixture.sum(),
        np.sum(by_logit * logits),
    ]
    value = -log_probabilities[rows, classes].sum() + _PRIOR_STRENGTH * logs @ logs
    return value, gradient + 2 * _PRIOR_STRENGTH * logs


def _fit(scores: np.ndarray, classes: np.ndarray) -> tuple[Blend, float]:
    size = 2 * len(scores) + 2
    # Where many products' categories are unseen, a low floor leads to a poor local optimum.
    starts = np.zeros(size), np.r_[np.zeros(size - 2), _HIGH_FLOOR_LOG, 0]
    options = {"jac": True, "bounds": [(-4, 4)] * size, "tol": 1e-6}
    minimise = functools.partial(
        scipy.optimize.minimize, _loss, args=(scores, classes), method="L-BFGS-B", **options
    )
    fits = map_on_cores(minimise, starts)
    result = min(fits, key=lambda fit: fit.fun)
    return _blend_of(result.x, scores.shape[2]), result.fun


def fit_blend(scores: np.ndarray, classes: np.ndarray) -> tuple[list[int], Blend]:
    """Returns the members that add something to the first, and their most likely blend.

    Args:
        scores: [members, products, classes], log-probabilities.
        classes: [products], the true classes.
    """
    scores, kept = scores.astype(np.float64), list(range(len(scores)))
    blend, loss = _fit(scores, classes)
    least_gain = _LEAST_GAIN if len(classes) >= _ENOUGH_PRODUCTS else _LEAST_GAIN_ON_FEW
    for member in reversed(kept[1:]):
        others = [other for other in kept if other != member]
        blend_without, loss_without = _fit(scores[others], classes)
        if loss_without - loss < least_gain:
            kept = others
            blend = blend_without
            loss = loss_without
    return kept, blend
