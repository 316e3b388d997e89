"""The dynamic masked softmax: equation 2 of Yang et al., 2020."""

import math
from collections.abc import Sequence
from typing import Any

import numpy as np
import tensorflow as tf
import tf_keras

_LOG_OF_ZERO = -1e9


class DynamicMaskedSoftmax(tf_keras.layers.Layer):
    """A softmax over one level that favours the children of a given parent.

        P(v | u) = (exp(O[v]) * M[u, v] + s) / sum over w of (exp(O[w]) * M[u, w] + s)

    It works on logarithms in float32 under any precision policy. The usual trick of subtracting
    the largest logit would change the result, because `s` is not scaled with the rest.

    Args:
        parents: For each class of this level, the number of its parent.
        smoothing: `s` above.
    """

    def __init__(
        self, parents: Sequence[int] | np.ndarray, smoothing: float = math.exp(-8), **kwargs: Any
    ) -> None:
        super().__init__(**{**kwargs, "dtype": "float32"})
        self._parents = np.asarray(parents, dtype=np.int32)
        self._smoothing = smoothing
        self._log_smoothing = math.log(smoothing) if smoothing else _LOG_OF_ZERO

    def _log_terms(self, logits: tf.Tensor) -> tf.Tensor:
        """log(exp(O) + s)"""
        logits = tf.cast(logits, tf.float32)
        if not self._smoothing:
            return logits
        return tf.nn.softplus(logits - self._log_smoothing) + self._log_smoothing

    def call(self, logits: tf.Tensor, parent: tf.Tensor) -> tf.Tensor:
        """[batch, classes] and [batch] -> log-probabilities, [batch, classes]."""
        is_child = tf.equal(tf.cast(parent, tf.int32)[:, None], self._parents)
        return tf.nn.log_softmax(tf.where(is_child, self._log_terms(logits), self._log_smoothing))

    def given_each_parent(self, logits: tf.Tensor) -> tf.Tensor:
        """Returns each class's probability among its siblings, for all parents at once."""
        distinct, families = np.unique(self._parents, return_inverse=True)
        terms = tf.transpose(self._log_terms(logits))  # [classes, batch]
        peaks = tf.math.unsorted_segment_max(terms, families, len(distinct))
        shares = tf.exp(terms - tf.gather(peaks, families))
        totals = tf.math.unsorted_segment_sum(shares, families, len(distinct))
        return tf.transpose(shares / tf.gather(totals, families))

    def get_config(self) -> dict[str, Any]:
        """Returns the arguments that rebuild this layer."""
        own = {"parents": self._parents.tolist(), "smoothing": self._smoothing}
        return {**super().get_config(), **own}
