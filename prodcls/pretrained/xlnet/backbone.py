"""XLNet's forward pass, which gives every layer and does no work for padding."""

import math
from typing import NamedTuple

import tensorflow as tf
from typing_extensions import override

from prodcls.pretrained.backbone import (
    ACTIVATIONS,
    MASKED_SCORE,
    Backbone,
    Encoded,
    Mode,
    Packing,
    Tokens,
)
from prodcls.pretrained.xlnet.config import XLNetConfig
from prodcls.pretrained.xlnet.converter import SUMMARY, TRANSFORMER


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


class XLNetBackbone(Backbone):
    """Gives the results of Model Garden's `XLNetBase`, from the same weights.

    Batches are padded on the left, and the class token is the last. The pooler is the summary
    layer that XLNet classifies with.

    Example:
        backbone = load_backbone(find_encoder("xlnet/xlnet-base-cased"))
        backbone.encode(tokens, Mode()).class_tokens[-1]  # [batch, 768]
    """

    config: XLNetConfig

    @override
    def encode(self, tokens: Tokens, mode: Mode, every_token: bool = True) -> Encoded:
        packing = Packing(tokens.mask, self.config.n_head, self.config.d_model)
        relations = self._relate(tokens, packing, mode)
        words = tf.gather_nd(tokens.word_ids, packing.places)
        embedded = self._look_up(f"{TRANSFORMER}/word_embedding/lookup_table", words)
        hidden = mode.dropout(embedded)  # [tokens, width]
        class_tokens = []
        for number in range(self.config.n_layer):
            layer = f"{TRANSFORMER}/layer_{number}"
            update = self._attend(number, tf.cast(hidden, mode.dtype), packing, relations, mode)
            hidden = self._add_and_normalise(hidden, update, f"{layer}/rel_attn", mode)
            inner = self._dense(tf.cast(hidden, mode.dtype), f"{layer}/ff/layer_1")
            inner = mode.dropout(ACTIVATIONS[self.config.ff_activation](inner))
            update = self._dense(inner, f"{layer}/ff/layer_2")
            hidden = self._add_and_normalise(hidden, update, f"{layer}/ff", mode)
            if number == self.config.n_layer - 1:
                hidden = mode.dropout(hidden)
            class_tokens.append(tf.gather(hidden, packing.rows[:, -1]))
        pooled = mode.dropout(tf.tanh(self._dense(class_tokens[-1], SUMMARY)))
        return Encoded(class_tokens, pooled, packing.padded(hidden) if every_token else None)

    def _relate(self, tokens: Tokens, packing: Packing, mode: Mode) -> _Relations:
        length = tf.shape(tokens.mask)[1]
        width = self.config.d_model
        frequencies = 1 / 10000 ** (tf.range(0, width, 2.0) / width)
        angles = tf.cast(tf.range(length, -length, -1), tf.float32)[:, None] * frequencies
        distances = mode.dropout(tf.concat([tf.sin(angles), tf.cos(angles)], axis=1))
        differs = tokens.type_ids[:, None, :, None] != tokens.type_ids[:, None, None, :]
        score_bias = packing.score_bias
        if self.config.attn_type == "uni":
            is_later = tf.range(length)[:, None] < tf.range(length)
            score_bias += tf.cast(is_later, tf.float32) * MASKED_SCORE
        return _Relations(tf.cast(distances, mode.dtype), tf.cast(differs, tf.float32), score_bias)

    def _attend(
        self, number: int, x: tf.Tensor, packing: Packing, relations: _Relations, mode: Mode
    ) -> tf.Tensor:
        """A score is the sum of three: for the key's content, its distance and its segment."""
        name = f"{TRANSFORMER}/layer_{number}/rel_attn"
        heads = self.config.n_head
        head_width = self.config.d_head
        queries, keys, values = (packing.split(self._dense(x, f"{name}/{c}")) for c in "qkv")

        def scores(bias_name: str, targets: tf.Tensor) -> tf.Tensor:
            bias = self.variables[f"{TRANSFORMER}/{bias_name}"][number]
            biased = queries + tf.cast(bias, mode.dtype)[:, None]
            return tf.cast(tf.matmul(biased, targets, transpose_b=True), tf.float32)

        distances = self._dense(relations.distances, f"{name}/r")
        distances = tf.transpose(tf.reshape(distances, [-1, heads, head_width]), [1, 0, 2])
        # Only the difference between "same segment" and "other" survives the softmax.
        same, other = tf.unstack(self.variables[f"{TRANSFORMER}/seg_embed"][number])
        segment = tf.cast(other - same, mode.dtype)[:, None]
        total = (
            scores("r_w_bias", keys)
            + _by_key(scores("r_r_bias", distances))
            + scores("r_s_bias", segment) * relations.other_segment
        )
        weights = tf.nn.softmax(total * (1 / math.sqrt(head_width)) + relations.score_bias)
        context = tf.matmul(mode.dropout(tf.cast(weights, mode.dtype)), values)
        return self._dense(packing.join(context), f"{name}/o")
