"""BERT's forward pass, which does no work for padding."""

import math
from collections.abc import Callable

import tensorflow as tf
from typing_extensions import override

from prodcls.arrays import Array
from prodcls.pretrained.backbone import ACTIVATIONS, Backbone, Encoded, Mode, Packing, Tokens
from prodcls.pretrained.bert.config import BertConfig


def sum_embeddings(
    config: BertConfig,
    look_up: Callable[[str, Array], Array],
    words: Array,
    types: Array,
    positions: Array,
) -> Array:
    """Adds up the rows of the embedding tables, which `look_up` gives by the table's name."""
    total = look_up("bert/embeddings/word_embeddings", words)
    if config.type_vocab_size:
        total += look_up("bert/embeddings/token_type_embeddings", types % config.type_vocab_size)
    return total + look_up("bert/embeddings/position_embeddings", positions + config.first_position)


class BertBackbone(Backbone):
    """Gives the results of Model Garden's `BertEncoderV2`, from the same weights.

    Example:
        backbone = load_backbone(find_encoder("google-bert/bert-base-uncased"))
        backbone.encode(tokens, Mode()).pooled  # [batch, 768]
    """

    config: BertConfig

    @override
    def encode(self, tokens: Tokens, mode: Mode, every_token: bool = True) -> Encoded:
        packing = Packing(tokens.mask, self.config.num_attention_heads, self.config.hidden_size)
        return self.encode_embedded(self._embed(tokens, packing), packing, mode, every_token)

    def encode_embedded(
        self, embedded: tf.Tensor, packing: Packing, mode: Mode, every_token: bool
    ) -> Encoded:
        """Runs all that follows the sum of the embeddings, which is [tokens, width]."""
        hidden = mode.dropout(self._normalise(embedded, "bert/embeddings"))
        bias = self._score_bias(packing, hidden)
        class_tokens = []
        for number in range(self.config.num_hidden_layers):
            # Nothing reads the last layer's other tokens.
            first_only = not every_token and number == self.config.num_hidden_layers - 1
            layer = f"bert/encoder/layer_{number}"
            hidden = self._attend(f"{layer}/attention", hidden, packing, bias, mode, first_only)
            inner = self._dense(tf.cast(hidden, mode.dtype), f"{layer}/intermediate/dense")
            update = self._dense(self._activate(inner), f"{layer}/output/dense")
            hidden = self._add_and_normalise(hidden, update, f"{layer}/output", mode)
            class_tokens.append(hidden if first_only else packing.first(hidden))
        pooled = tf.tanh(self._dense(class_tokens[-1], "bert/pooler/dense"))
        return Encoded(class_tokens, pooled, packing.padded(hidden) if every_token else None)

    def _score_bias(self, packing: Packing, hidden: tf.Tensor) -> tf.Tensor:
        """What is added to the attention scores, [batch, heads or 1, length or 1, length]."""
        return packing.score_bias

    def _activate(self, x: tf.Tensor) -> tf.Tensor:
        return ACTIVATIONS[self.config.hidden_act](x)

    def _embed(self, tokens: Tokens, packing: Packing) -> tf.Tensor:
        words = tf.gather_nd(tokens.word_ids, packing.places)
        types = tf.gather_nd(tokens.type_ids, packing.places)
        return sum_embeddings(self.config, self._look_up, words, types, packing.places[:, 1])

    def _attend(
        self,
        name: str,
        hidden: tf.Tensor,
        packing: Packing,
        bias: tf.Tensor,
        mode: Mode,
        first_only: bool,
    ) -> tf.Tensor:
        """[tokens, width] -> the same or, if `first_only`, [batch, width] for [CLS] alone."""
        heads = self.config.num_attention_heads
        width = self.config.hidden_size
        x = tf.cast(hidden, mode.dtype)
        keys = packing.split(self._dense(x, f"{name}/self/key"))
        values = packing.split(self._dense(x, f"{name}/self/value"))
        if first_only:
            hidden = packing.first(hidden)
            bias = bias[:, :, :1]
            x = tf.cast(hidden, mode.dtype)
        queries = self._dense(x, f"{name}/self/query") * (1 / math.sqrt(width // heads))
        if first_only:
            queries = tf.reshape(queries, [-1, heads, 1, width // heads])
        else:
            queries = packing.split(queries)
        scores = tf.matmul(queries, keys, transpose_b=True)  # [batch, heads, length, length]
        weights = tf.nn.softmax(tf.cast(scores, tf.float32) + bias)
        context = tf.matmul(mode.dropout(tf.cast(weights, mode.dtype)), values)
        context = tf.reshape(context, [-1, width]) if first_only else packing.join(context)
        update = self._dense(context, f"{name}/output/dense")
        return self._add_and_normalise(hidden, update, f"{name}/output", mode)
