"""The lexical member's two sparse products in TensorFlow ops, for a SavedModel."""

import numpy as np
import tensorflow as tf
from scipy import sparse

from prodcls.ensemble.probabilities import Probabilities
from prodcls.members.lexical.features import PART_COUNT, Features, owners
from prodcls.members.lexical.model import STORED_FLOAT, LinearModel
from prodcls.members.lexical.vocabulary import Weigher
from prodcls.members.tensor_ops import TENSORS

_DENSE_ADVANTAGE = 16


def _stored(value: np.ndarray, dtype: type) -> tf.Variable:
    """Constants would go into the graph's file, which is limited to 2 GB."""
    return tf.Variable(value.astype(dtype), trainable=False)


class _NgramMatrix(tf.Module):
    """A large sparse matrix with a row for each n-gram."""

    def __init__(self, matrix: sparse.csr_array) -> None:
        super().__init__()
        self._starts, self._columns = (
            _stored(a, np.int32) for a in (matrix.indptr, matrix.indices)
        )
        self._values = _stored(matrix.data, STORED_FLOAT)
        self.width = matrix.shape[1]

    def __call__(
        self, row_count: tf.Tensor, rows: tf.Tensor, ngrams: tf.Tensor, values: tf.Tensor
    ) -> tuple[tf.Tensor, tf.Tensor, tf.Tensor]:
        """Multiplies some entries by it. Returns the flat product, and its terms' places."""
        bounds = (tf.gather(self._starts, ngrams + step) for step in (0, 1))
        terms = tf.ragged.range(*bounds, row_splits_dtype=tf.int32)
        entries = owners(terms.row_splits)
        rows = tf.gather(rows, entries)
        columns = tf.gather(self._columns, terms.values)
        weights = tf.cast(tf.gather(self._values, terms.values), tf.float32)
        sums = tf.math.unsorted_segment_sum(
            weights * tf.gather(values, entries),
            rows * self.width + columns,
            row_count * self.width,
        )
        return sums, rows, columns


def _chosen(is_chosen: tf.Tensor, *fields: tf.Tensor) -> list[tf.Tensor]:
    entries = tf.reshape(tf.where(is_chosen), [-1])
    return [tf.gather(field, entries) for field in fields]


class LexicalGraph(tf.Module):
    """Holds a `LinearModel` as variables."""

    def __init__(self, model: LinearModel) -> None:
        super().__init__()
        self._weigher = Weigher(model.vocabulary, for_export=True)
        dense, dense_rows = model.dense_weights(_DENSE_ADVANTAGE)
        self._dense = _stored(dense, np.float32)
        self._dense_rows = _stored(dense_rows, np.int32)
        self._weights = _NgramMatrix(model.weights)
        self._neighbours = _NgramMatrix(model.neighbours)
        self._model = model

    def __call__(self, *texts: tf.Tensor) -> Probabilities:
        """Scores names, descriptions and extra texts."""
        found = self._weigher(*texts)
        return self._model.probabilities(
            self._weighted(found), self._nearest(found), found.familiarity, TENSORS
        )

    def _weighted(self, found: Features) -> list[tf.Tensor]:
        count = tf.size(found.familiarity)
        rows = found.parts * count + found.rows
        dense_rows = tf.gather(self._dense_rows, found.columns)
        is_common = dense_rows < self._dense.shape[0]
        is_known = found.values > 0
        rare = _chosen(is_known & ~is_common, rows, found.columns, found.values)
        sums, _, _ = self._weights(PART_COUNT * count, *rare)
        *places, values = _chosen(is_known & is_common, rows, dense_rows, found.values)
        shape = tf.cast([PART_COUNT * count, self._dense.shape[0]], tf.int64)
        common = tf.SparseTensor(tf.cast(tf.stack(places, axis=1), tf.int64), values, shape)
        whole = tf.sparse.sparse_dense_matmul(common, self._dense)
        return tf.split(whole + tf.reshape(sums, [-1, self._weights.width]), PART_COUNT)

    def _nearest(self, found: Features) -> tf.Tensor:
        count = tf.size(found.familiarity)
        class_count = len(self._model.taxonomy.classes)
        known = _chosen(found.values > 0, found.rows, found.columns, found.values)
        sums, rows, neighbours = self._neighbours(count, *known)
        similarity = tf.gather(sums, rows * self._neighbours.width + neighbours)
        classes = tf.gather(self._model.neighbour_classes.astype(np.int32), neighbours)
        nearest = tf.math.unsorted_segment_max(
            similarity, rows * class_count + classes, count * class_count
        )
        return tf.reshape(tf.maximum(nearest, 0), [-1, class_count])  # A class may have none.
