"""From an encoder's outputs to one vector for each product."""

import itertools

import tensorflow as tf
import tf_keras

from prodcls.modeling.parts import Parts
from prodcls.pretrained.backbone import Encoded

# A fixed length lets heads start as cosine classifiers, whatever the encoder's scale.
_MEAN_LENGTH = 8.0


def _sequence_layer(kind: str, width: int, seed: int) -> tf_keras.layers.Layer:
    kernel = tf_keras.initializers.GlorotUniform(seed)
    if kind == "cnn":
        return tf_keras.layers.Conv1D(
            width, 3, padding="same", activation="relu", kernel_initializer=kernel
        )
    cell = {"bilstm": tf_keras.layers.LSTM, "bigru": tf_keras.layers.GRU}[kind]
    forward, backward = (
        cell(
            width // 2,
            return_sequences=True,
            go_backwards=backwards,
            kernel_initializer=tf_keras.initializers.GlorotUniform(seed + backwards),
            recurrent_initializer=tf_keras.initializers.Orthogonal(seed=seed + backwards),
        )
        for backwards in (False, True)
    )
    return tf_keras.layers.Bidirectional(forward, backward_layer=backward)


def _padded_on_the_right(sequence: tf.Tensor, token_mask: tf.Tensor) -> tuple[tf.Tensor, tf.Tensor]:
    """Moves XLNet's padding to the end. Keras runs on cuDNN only if all padding is there."""
    length = tf.shape(token_mask)[1]
    is_leading = tf.cumsum(token_mask, axis=1) == 0
    leading = tf.reduce_sum(tf.cast(is_leading, tf.int32), axis=1, keepdims=True)  # [batch, 1]
    places = (leading + tf.range(length)) % length  # [batch, length]
    return tf.gather(sequence, places, batch_dims=1), tf.gather(token_mask, places, batch_dims=1)


class SequenceSummary(tf_keras.layers.Layer):
    """Sequence layers, then their last, largest and mean output over the real tokens."""

    def __init__(self, kinds: tuple[str, ...], width: int, seed: int) -> None:
        super().__init__()
        seeds = itertools.count(seed, 2)
        self._stack = [_sequence_layer(kind, width, next(seeds)) for kind in kinds]

    def call(self, sequence: tf.Tensor, token_mask: tf.Tensor) -> tf.Tensor:
        """[batch, length, width] -> [batch, 3 * width]"""
        sequence, token_mask = _padded_on_the_right(sequence, token_mask)
        real = tf.cast(token_mask, tf.float32)[..., None]  # [batch, length, 1]
        for layer in self._stack:
            recurrent = isinstance(layer, tf_keras.layers.Bidirectional)
            # Zero at padding, so that a convolution sees what it would see past the edge.
            sequence = real * (
                layer(sequence, mask=token_mask > 0) if recurrent else layer(sequence)
            )
        last_places = tf.reduce_sum(token_mask, axis=1) - 1
        last = tf.gather(sequence, last_places, batch_dims=1)
        largest = tf.reduce_max(sequence + (real - 1) * 1e9, axis=1)
        mean = tf.reduce_sum(sequence, axis=1) / tf.reduce_sum(real, axis=1)
        return tf.concat([last, largest, mean], axis=1)


class Representation(tf_keras.layers.Layer):
    """Concatenates the `Parts` that a member takes from its encoder."""

    def __init__(self, parts: Parts, width: int, seed: int) -> None:
        super().__init__()
        self._class_tokens = parts.class_tokens
        self._pooler = parts.pooler
        self._mean = parts.mean
        kinds = parts.sequence_layers
        self._summary = SequenceSummary(kinds, width, seed) if kinds else None

    def call(self, encoded: Encoded, token_mask: tf.Tensor) -> tf.Tensor:
        """Returns one vector for each product."""
        parts = encoded.class_tokens[::-1][: self._class_tokens]
        if self._pooler:
            parts.append(encoded.pooled)
        if self._summary is not None:
            parts.append(self._summary(encoded.sequence, token_mask))
        if self._mean:
            total = tf.reduce_sum(encoded.sequence, axis=1)
            parts.append(tf.math.l2_normalize(total, axis=1) * _MEAN_LENGTH)
        return tf.concat(parts, axis=1)
