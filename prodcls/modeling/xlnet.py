"""Model Garden's XLNet, with a forward pass that gives every layer and skips padding."""

import math
from typing import NamedTuple

import tensorflow as tf
import tf_keras
from official.nlp.modeling.networks import XLNetBase

from prodcls.modeling import lean_ops
from prodcls.modeling.encoding import (
    ACTIVATIONS,
    MASKED_SCORE,
    Encoded,
    Mode,
    Packing,
    Tokens,
    dense,
    look_up,
)
from prodcls.modeling.shapes import XLNetShape


class _Relations(NamedTuple):
    """How a batch's tokens stand to one another."""

    distances: tf.Tensor  # [2 * length, width]: sinusoids of length, length - 1, ..., 1 - length.
    other_segment: tf.Tensor  # [batch, 1, length, length], 1 or 0.
    score_bias: tf.Tensor


def _by_key(scores: tf.Tensor) -> tf.Tensor:
    """[batch, heads, queries, distances] -> [batch, heads, queries, keys]

    Reading rows one element shorter than they were written shifts each by one more place.
    """
    batch, heads, length, _ = tf.unstack(tf.shape(scores))
    flat = tf.reshape(scores, [batch, heads, -1])[:, :, length:]
    return tf.reshape(flat, [batch, heads, length, 2 * length - 1])[..., :length]


class XLNetEncoder(XLNetBase):
    """`XLNetBase` plus `encode`, and the summary layer that XLNet classifies with as its pooler.

    Batches are padded on the left, and the class token is the last.
    """

    def __init__(self, shape: XLNetShape) -> None:
        super().__init__(
            vocab_size=shape.vocab_size,
            num_layers=shape.n_layer,
            hidden_size=shape.d_model,
            num_attention_heads=shape.n_head,
            head_size=shape.d_head,
            inner_size=shape.d_inner,
            dropout_rate=0.0,
            attention_dropout_rate=0.0,
            attention_type=shape.attn_type,
            bi_data=False,
            initializer="zeros",  # Every weight is loaded afterwards.
            tie_attention_biases=False,
            inner_activation=lambda x: ACTIVATIONS[shape.ff_activation](x),
            dtype="float32",
        )
        self.shape = shape
        self.pooler_layer = tf_keras.layers.Dense(
            shape.d_model, kernel_initializer=tf_keras.initializers.RandomNormal(0, 0.02, seed=0)
        )
        self.pooler_layer.build([None, shape.d_model])
        # The segment embedding is made only by a call that has segment ids.
        self(*[tf.ones([1, 1], tf.int32)] * 3)

    @property
    def transformer_layers(self) -> list[tf_keras.layers.Layer]:
        return self._transformer_xl.transformer_xl_layers

    def encode(self, tokens: Tokens, mode: Mode, every_token: bool = True) -> Encoded:
        packing = Packing(tokens.mask, self.shape.n_head, self.shape.d_model)
        relations = self._relate(tokens, packing, mode)
        words = tf.gather_nd(tokens.word_ids, packing.places)
        hidden = mode.dropout(look_up(self._embedding_layer.embeddings, words))  # [tokens, width]
        class_tokens = []
        for number, block in enumerate(self.transformer_layers):
            update = self._attend(number, tf.cast(hidden, mode.dtype), packing, relations, mode)
            hidden = self._add(hidden, update, block._attention_layer_norm, mode)
            inner = dense(tf.cast(hidden, mode.dtype), block._inner_dense)
            inner = mode.dropout(ACTIVATIONS[self.shape.ff_activation](inner))
            update = dense(inner, block._output_dense)
            hidden = self._add(hidden, update, block._output_layer_norm, mode)
            if number == self.shape.n_layer - 1:
                hidden = mode.dropout(hidden)
            class_tokens.append(tf.gather(hidden, packing.rows[:, -1]))
        pooled = mode.dropout(tf.tanh(dense(class_tokens[-1], self.pooler_layer)))
        return Encoded(class_tokens, pooled, packing.padded(hidden) if every_token else None)

    def _relate(self, tokens: Tokens, packing: Packing, mode: Mode) -> _Relations:
        length = tf.shape(tokens.mask)[1]
        width = self.shape.d_model
        frequencies = 1 / 10000 ** (tf.range(0, width, 2.0) / width)
        angles = tf.cast(tf.range(length, -length, -1), tf.float32)[:, None] * frequencies
        distances = mode.dropout(tf.concat([tf.sin(angles), tf.cos(angles)], axis=1))
        differs = tokens.type_ids[:, None, :, None] != tokens.type_ids[:, None, None, :]
        score_bias = packing.score_bias
        if self.shape.attn_type == "uni":
            is_later = tf.range(length)[:, None] < tf.range(length)
            score_bias += tf.cast(is_later, tf.float32) * MASKED_SCORE
        return _Relations(tf.cast(distances, mode.dtype), tf.cast(differs, tf.float32), score_bias)

    def _attend(
        self, number: int, x: tf.Tensor, packing: Packing, relations: _Relations, mode: Mode
    ) -> tf.Tensor:
        """A score is the sum of three: for the key's content, its distance and its segment."""
        attention = self.transformer_layers[number]._attention_layer
        shared = self._transformer_xl
        heads = self.shape.n_head
        head_width = self.shape.d_head
        queries = packing.split(dense(x, attention._query_dense))
        keys = packing.split(dense(x, attention._key_dense))
        values = packing.split(dense(x, attention._value_dense))

        def scores(biases: tf.Variable, targets: tf.Tensor) -> tf.Tensor:
            biased = queries + tf.cast(biases[number], mode.dtype)[:, None]
            return tf.cast(tf.matmul(biased, targets, transpose_b=True), tf.float32)

        distances = dense(relations.distances, attention._encoding_dense)
        distances = tf.transpose(tf.reshape(distances, [-1, heads, head_width]), [1, 0, 2])
        # Only the difference between "same segment" and "other" survives the softmax.
        same, other = tf.unstack(self._segment_embedding[number])
        segment = tf.cast(other - same, mode.dtype)[:, None]
        total = (
            scores(shared.content_attention_bias, keys)
            + _by_key(scores(shared.positional_attention_bias, distances))
            + scores(shared.segment_attention_bias, segment) * relations.other_segment
        )
        weights = tf.nn.softmax(total * (1 / math.sqrt(head_width)) + relations.score_bias)
        context = tf.matmul(tf.cast(mode.dropout(weights), mode.dtype), values)
        return dense(packing.join(context), attention._output_dense)

    def _add(
        self, hidden: tf.Tensor, update: tf.Tensor, norm: tf_keras.layers.Layer, mode: Mode
    ) -> tf.Tensor:
        total = hidden + mode.dropout(tf.cast(update, tf.float32))
        return lean_ops.layer_norm(total, norm.gamma, norm.beta, self.shape.layer_norm_eps)

    def variables_above(self, frozen_layers: int) -> list[tf.Variable]:
        if frozen_layers == 0:
            return self.trainable_variables
        if frozen_layers == 1:
            embeddings = self._embedding_layer.embeddings
            return [variable for variable in self.trainable_variables if variable is not embeddings]
        # All layers' attention biases lie in shared variables, which stay fixed with the first.
        layers = [*self.transformer_layers[frozen_layers - 1 :], self.pooler_layer]
        return [variable for layer in layers for variable in layer.trainable_variables]
