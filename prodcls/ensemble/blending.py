"""Fits the weights of a log-linear blend to held-out labels."""

import numpy as np
from scipy import optimize, special

# A pull towards equal weights, worth a few products. It keeps the weights finite when every
# held-out product is placed rightly.
_PRIOR_STRENGTH = 2.0
# A member must raise the log-likelihood by this much: a likelihood-ratio test at about 5%.
_LEAST_GAIN = 2.0


def _fit(scores: np.ndarray, ends: np.ndarray) -> tuple[np.ndarray, float]:
    rows = np.arange(len(ends))
    true_scores = scores[:, rows, ends].sum(axis=1, dtype=np.float64)
    prior = np.full(len(scores), 1 / len(scores))

    def loss(weights: np.ndarray) -> tuple[float, np.ndarray]:
        blended = special.log_softmax(np.einsum("m,mpe->pe", weights, scores), axis=1)
        expected = np.einsum("pe,mpe->m", np.exp(blended), scores)
        pull = weights - prior
        value = -blended[rows, ends].sum() + _PRIOR_STRENGTH * pull @ pull
        return value, expected - true_scores + 2 * _PRIOR_STRENGTH * pull

    # A lone member keeps a little weight, so that its ranking survives however weak it is.
    bounds = [(0 if len(scores) > 1 else 0.01, None)] * len(scores)
    result = optimize.minimize(loss, prior, jac=True, method="L-BFGS-B", bounds=bounds)
    return result.x, result.fun


def fit_weights(scores: np.ndarray, ends: np.ndarray) -> np.ndarray:
    """The most likely weights, with zero for a member that adds nothing to the first.

    Args:
        scores: [members, products, ends], log-probabilities.
        ends: [products], the true ends.
    """
    kept = list(range(len(scores)))
    weights, loss = _fit(scores, ends)
    for member in reversed(kept[1:]):
        others = [other for other in kept if other != member]
        weights_without, loss_without = _fit(scores[others], ends)
        if loss_without - loss < _LEAST_GAIN:
            kept, weights, loss = others, weights_without, loss_without
    result = np.zeros(len(scores))
    result[kept] = weights
    return result
