"""The few array operations that scoring, merging and decoding are written in.

That arithmetic runs on NumPy arrays in `predict` and `vote`, and on tensors in a SavedModel.
`members/tensor_ops.py` has the same operations for tensors, so each formula is written once.
"""

from typing import Any

import numpy as np
from scipy import sparse, special

# A NumPy array or, with TensorFlow's operations, a tensor.
Array = Any


class ArrayOps:
    """NumPy's operations. Those that reduce, sort or index work along the last axis."""

    parameter_type: type = np.float64  # Fitting by finite differences needs the precision.
    log: Any = staticmethod(np.log)
    exp: Any = staticmethod(np.exp)
    maximum: Any = staticmethod(np.maximum)
    minimum: Any = staticmethod(np.minimum)
    where: Any = staticmethod(np.where)
    equal: Any = staticmethod(np.equal)
    sigmoid: Any = staticmethod(special.expit)
    sort: Any = staticmethod(np.sort)

    def softmax(self, x: Array) -> Array:
        """Turns each row of scores into probabilities."""
        return special.softmax(x, axis=-1)

    def max(self, x: Array) -> Array:
        """Returns each row's largest value."""
        return x.max(axis=-1)

    def sum(self, x: Array) -> Array:
        """Returns each row's sum."""
        return x.sum(axis=-1)

    def median(self, x: Array) -> Array:
        """Returns each row's median."""
        ranked = self.sort(x)  # It has vector instructions, unlike `np.median`.
        count = x.shape[-1]
        return (ranked[..., (count - 1) // 2] + ranked[..., count // 2]) / 2

    def argmax(self, x: Array) -> Array:
        """Returns the column of each row's first largest value, as int32."""
        return x.argmax(axis=-1).astype(np.int32)

    def one_hot(self, columns: Array, width: int) -> Array:
        """Returns float32 rows that are 1 in the given column, and 0 elsewhere."""
        return (columns[:, None] == np.arange(width)).astype(np.float32)

    def take(self, x: Array, columns: Array) -> Array:
        """Returns the same columns of every row."""
        return np.take(x, columns, axis=-1)

    def pick(self, x: Array, columns: Array) -> Array:
        """Returns one value of each row, from that row's own column."""
        return x[np.arange(len(x)), columns]

    def stack(self, columns: list[Array]) -> Array:
        """Puts vectors side by side, as the columns of a matrix."""
        return np.stack(columns, axis=-1)

    def times_sparse(self, x: Array, matrix: sparse.sparray) -> Array:
        """Returns `x @ matrix`."""
        return x @ matrix


NUMPY = ArrayOps()


def placing(columns: np.ndarray, width: int) -> sparse.csr_array:
    """Returns the matrix with which `times_sparse` moves column i to `columns[i]`, among zeros."""
    ones = np.ones(len(columns), np.float32)
    return sparse.csr_array((ones, (np.arange(len(columns)), columns)), (len(columns), width))


def slices(count: int, size: int) -> list[slice]:
    """Cuts `count` rows into stretches of `size`."""
    return [slice(start, min(count, start + size)) for start in range(0, count, size)]
