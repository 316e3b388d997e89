"""Many one-against-the-rest linear SVMs, solved together.

This is liblinear's dual coordinate descent for the squared hinge loss (Hsieh et al., 2008).
Visiting a product once for all classifiers makes it several times as fast as solving them in turn.
"""

import numpy as np
from scipy import sparse

from prodcls.arrays import slices
from prodcls.members.lexical.compiled import Rows, compiled, rows_of
from prodcls.threads import map_on_cores

# More would share the work of a visit better, but leave the processor's cache and cores idle.
_CLASSIFIERS_AT_ONCE = 128


@compiled
def _descend(
    order: np.ndarray,
    shared: Rows,
    norms: np.ndarray,
    private_norms: np.ndarray,
    row_weights: np.ndarray,
    positive: np.ndarray,
    positive_ridge: np.ndarray,
    weights: np.ndarray,
    duals: np.ndarray,
) -> None:
    """Visits the rows in `order`, and updates `weights` and `duals`, which carry labels' signs."""
    starts, columns, values = shared
    count = positive.shape[1]
    biases = np.zeros(count, np.float32)
    margins = np.empty(count, np.float32)
    steps = np.empty(count, np.float32)
    for row in order:
        for own in range(count):
            margins[own] = biases[own] + private_norms[row] * duals[row, own]
        for entry in range(starts[row], starts[row + 1]):
            column = columns[entry]
            value = values[entry]
            for own in range(count):
                margins[own] += value * weights[column, own]
        for own in range(count):
            old = duals[row, own]
            sign = 1.0 if positive[row, own] else -1.0
            ridge = (positive_ridge[own] if positive[row, own] else 0.5) / row_weights[row]
            new = old + (sign - margins[own] - ridge * old) / (norms[row] + ridge)
            steps[own] = (new if new * sign > 0 else 0.0) - old
            biases[own] += steps[own]
            duals[row, own] += steps[own]
        # Few steps are not zero, but whole rows are quicker to write than scattered weights.
        for entry in range(starts[row], starts[row + 1]):
            column = columns[entry]
            value = values[entry]
            for own in range(count):
                weights[column, own] += value * steps[own]


@compiled
def _large_entries(weights: np.ndarray, smallest: float) -> Rows:
    starts = np.zeros(len(weights) + 1, np.int32)
    for row in range(len(weights)):
        count = 0
        for column in range(weights.shape[1]):
            count += abs(weights[row, column]) >= smallest
        starts[row + 1] = starts[row] + count
    columns = np.empty(starts[-1] + 1, np.int32)
    values = np.empty(starts[-1] + 1, np.float32)
    for row in range(len(weights)):
        entry = starts[row]
        for column in range(weights.shape[1] if entry < starts[row + 1] else 0):
            columns[entry] = column
            values[entry] = weights[row, column]
            entry += abs(weights[row, column]) >= smallest
    return starts, columns[:-1], values[:-1]


def solve(
    features: sparse.csr_array,
    positive: np.ndarray,
    positive_costs: np.ndarray,
    row_weights: np.ndarray,
    rng: np.random.Generator,
    smallest_weight: float,
    passes: int,
) -> tuple[sparse.csr_array, np.ndarray]:
    """Returns the weights, [features, classifiers], without the smaller ones, and the biases.

    Args:
        features: [products, features]
        positive: [products, classifiers], True for a classifier's own products.
        positive_costs: [classifiers], liblinear's C for those products. For the others it is 1.
        row_weights: [products], by which each one's C is multiplied.
    """
    # A feature that one product has affects only that product's margin, and most are like that.
    is_shared = np.bincount(features.indices, minlength=features.shape[1]) > 1
    squares = features.data**2
    rows = np.repeat(np.arange(len(positive)), np.diff(features.indptr))
    norms = np.bincount(rows, squares, len(positive)) + 1
    private_norms = np.bincount(rows, squares * ~is_shared[features.indices], len(positive))
    shared = rows_of(features[:, np.flatnonzero(is_shared)])
    private = features[:, np.flatnonzero(~is_shared)].T.tocsr()
    order = np.concatenate([rng.permutation(len(positive)) for _ in range(passes)])
    visits = order, shared, norms, private_norms, row_weights.astype(np.float32)

    def solve_some(classifiers: slice) -> tuple[sparse.csr_array, np.ndarray]:
        own = np.ascontiguousarray(positive[:, classifiers])
        weights = np.zeros((is_shared.sum(), own.shape[1]), np.float32)
        duals = np.zeros(own.shape, np.float32)
        _descend(*visits, own, 0.5 / positive_costs[classifiers], weights, duals)
        kept = sparse.csr_array(_large_entries(weights, smallest_weight)[::-1], weights.shape)
        alone = private @ sparse.csr_array(duals)
        alone.data[np.abs(alone.data) < smallest_weight] = 0
        alone.eliminate_zeros()
        return sparse.vstack([kept, alone], "csr"), duals.sum(axis=0)

    parts = slices(positive.shape[1], _CLASSIFIERS_AT_ONCE)
    weights, biases = zip(*map_on_cores(solve_some, parts), strict=True)
    stacked = sparse.hstack(weights, "csr")
    return stacked[np.argsort(np.argsort(~is_shared, kind="stable"))], np.concatenate(biases)
