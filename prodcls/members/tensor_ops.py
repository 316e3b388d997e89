"""The operations of `arrays.py` for tensors, as a SavedModel needs them."""

import numpy as np
import tensorflow as tf
from scipy import sparse
from typing_extensions import override

from prodcls.arrays import ArrayOps


class TensorOps(ArrayOps):
    """TensorFlow's operations."""

    parameter_type = np.float32
    log = staticmethod(tf.math.log)
    exp = staticmethod(tf.exp)
    maximum = staticmethod(tf.maximum)
    minimum = staticmethod(tf.minimum)
    where = staticmethod(tf.where)
    equal = staticmethod(tf.equal)
    sigmoid = staticmethod(tf.sigmoid)
    sort = staticmethod(tf.sort)

    @override
    def softmax(self, x: tf.Tensor) -> tf.Tensor:
        return tf.nn.softmax(x)

    @override
    def max(self, x: tf.Tensor) -> tf.Tensor:
        return tf.reduce_max(x, axis=-1)

    @override
    def sum(self, x: tf.Tensor) -> tf.Tensor:
        return tf.reduce_sum(x, axis=-1)

    @override
    def argmax(self, x: tf.Tensor) -> tf.Tensor:
        return tf.argmax(x, axis=-1, output_type=tf.int32)

    @override
    def one_hot(self, columns: tf.Tensor, width: int) -> tf.Tensor:
        return tf.one_hot(columns, width)

    @override
    def take(self, x: tf.Tensor, columns: tf.Tensor) -> tf.Tensor:
        return tf.gather(x, columns, axis=-1)

    @override
    def pick(self, x: tf.Tensor, columns: tf.Tensor) -> tf.Tensor:
        return tf.gather(x, columns, batch_dims=1)

    @override
    def stack(self, columns: list[tf.Tensor]) -> tf.Tensor:
        return tf.stack(columns, axis=-1)

    @override
    def times_sparse(self, x: tf.Tensor, matrix: sparse.sparray) -> tf.Tensor:
        entries = matrix.tocoo()
        terms = tf.gather(tf.transpose(x), entries.row) * entries.data.astype(np.float32)[:, None]
        return tf.transpose(tf.math.unsorted_segment_sum(terms, entries.col, matrix.shape[1]))


TENSORS = TensorOps()
