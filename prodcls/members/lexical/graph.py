"""The lexical member's two sparse products in TensorFlow ops, for a SavedModel."""

import numpy as np
import tensorflow as tf
from scipy import sparse

from prodcls.ensemble.probabilities import Probabilities
from prodcls.members.lexical.features import PART_COUNT, Features
from prodcls.members.lexical.model import STORED_FLOAT, LinearModel
from prodcls.members.lexical.vocabulary import Weigher
from prodcls.members.tensor_ops import TENSORS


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
        self._width = matrix.shape[1]

    def __call__(self, features: Features, is_chosen: tf.Tensor | bool = True) -> tf.Tensor:
        """Returns `features @ matrix` as a dense matrix, from all entries or those in a mask."""
        entries = (features.values > 0) & is_chosen
        fields = ("rows", "columns", "values")
        features = features._replace(**{f: getattr(features, f)[entries] for f in fields})
        bounds = (tf.gather(self._starts, features.columns + step) for step in (0, 1))
        terms = tf.ragged.range(*bounds)
        places = terms.values
        owners = terms.value_rowids()
        values = tf.cast(tf.gather(self._values, places), tf.float32)
        rows = tf.gather(features.rows, owners)
        sums = tf.math.unsorted_segment_sum(
            values * tf.gather(features.values, owners),
            rows * self._width + tf.gather(self._columns, places),
            tf.size(features.familiarity) * self._width,
        )
        return tf.reshape(sums, [-1, self._width])


class LexicalGraph(tf.Module):
    """Holds a `LinearModel` as variables."""

    def __init__(self, model: LinearModel) -> None:
        super().__init__()
        self._weigher = Weigher(model.vocabulary, for_export=True)
        self._weights = _NgramMatrix(model.weights)
        self._neighbours = _NgramMatrix(model.neighbours)
        self._model = model

    def __call__(self, *texts: tf.Tensor) -> Probabilities:
        """Scores names, descriptions and extra texts."""
        model = self._model
        features = self._weigher(*texts)
        similarity = tf.transpose(self._neighbours(features))  # [known products, products]
        class_count = len(model.taxonomy.classes)
        nearest = tf.math.unsorted_segment_max(similarity, model.neighbour_classes, class_count)
        nearest = tf.maximum(tf.transpose(nearest), 0)  # A class may have no neighbour.
        weighted = [self._weights(features, features.parts == n) for n in range(PART_COUNT)]
        return model.probabilities(weighted, nearest, features.familiarity, TENSORS)
