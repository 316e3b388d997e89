"""Many one-against-the-rest linear SVMs, solved together.

This is liblinear's dual coordinate descent for the squared hinge loss (Hsieh et al., 2008).
Visiting a product once for all classifiers makes it several times as fast as solving them in turn.
"""

import numpy as np
import threadpoolctl
from scipy import sparse
from scipy.linalg import blas


@threadpoolctl.threadpool_limits.wrap(1, "blas")  # Each product is too little work to share.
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
    squares = features.power(2)
    private_norms = squares @ (~is_shared).astype(np.float32)
    norms = squares.sum(axis=1) + 1
    shared = features[:, np.flatnonzero(is_shared)]

    weights = np.zeros((shared.shape[1], positive.shape[1]), np.float32)
    biases = np.zeros(positive.shape[1], np.float32)
    duals = np.zeros(positive.shape, np.float32)  # Each carries its label's sign.
    positive_ridge = (0.5 / positive_costs).astype(np.float32)
    one = np.float32(1)
    for _ in range(passes):
        for row in rng.permutation(len(duals)):
            entries = slice(shared.indptr[row], shared.indptr[row + 1])
            columns = shared.indices[entries]
            values = shared.data[entries]
            old = duals[row]
            signs = np.where(positive[row], one, -one)
            ridge = np.where(positive[row], positive_ridge, one / 2) / row_weights[row]
            block = weights.take(columns, axis=0)
            margins = values @ block + biases + private_norms[row] * old
            new = old + (signs - margins - ridge * old) / (norms[row] + ridge)
            steps = np.where(new * signs > 0, new, 0) - old
            # Few steps are not zero, but whole rows are quicker to write than scattered weights.
            if len(columns):
                weights[columns] = blas.sger(1, steps, values, a=block.T, overwrite_a=True).T
            biases += steps
            duals[row] += steps

    places = np.flatnonzero((weights >= smallest_weight) | (weights <= -smallest_weight))
    kept = sparse.csr_array((weights.flat[places], np.divmod(places, len(biases))), weights.shape)
    private = features[:, np.flatnonzero(~is_shared)].T.tocsr() @ sparse.csr_array(duals)
    private.data[np.abs(private.data) < smallest_weight] = 0
    private.eliminate_zeros()
    stacked = sparse.vstack([kept, private], "csr")
    return stacked[np.argsort(np.argsort(~is_shared, kind="stable"))], duals.sum(axis=0)
