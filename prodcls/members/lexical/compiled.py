"""Numba's compiler, for the lexical member's few inner loops."""

from collections.abc import Callable

import numba
import numpy as np
from scipy import sparse

# A CSR matrix's `indptr`, `indices` and `data`.
Rows = tuple[np.ndarray, np.ndarray, np.ndarray]


def compiled(function: Callable) -> Callable:
    """Compiles once, for all later processes. The result holds no lock, and checks no index."""
    try:
        return numba.njit(function, nogil=True, cache=True)
    except RuntimeError:  # No folder can be written, so each process compiles for a second.
        return numba.njit(function, nogil=True)


def unsigned(indices: np.ndarray) -> np.ndarray:
    """Numba would check signed indices for being negative."""
    return indices.astype(np.int32, copy=False).view(np.uint32)


def rows_of(matrix: sparse.csr_array) -> Rows:
    """Returns a matrix as a compiled function takes it."""
    values = matrix.data.astype(np.float32, copy=False)
    return unsigned(matrix.indptr), unsigned(matrix.indices), values
