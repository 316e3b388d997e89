"""BERT's forward pass, which does no work for padding."""

import math

import tensorflow as tf
from typing_extensions import override

from prodcls.pretrained.backbone import ACTIVATIONS, Backbone, Encoded, Mode, Packing, Tokens
from prodcls.pretrained.bert.config import BertConfig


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
        class_tokens = []
        for number in range(self.config.num_hidden_layers):
            # Nothing reads the last layer's other tokens.
            first_only = not every_token and number == self.config.num_hidden_layers - 1
            layer = f"bert/encoder/layer_{number}"
            hidden = self._attend(f"{layer}/attention", hidden, packing, mode, first_only)
            inner = self._dense(tf.cast(hidden, mode.dtype), f"{layer}/intermediate/dense")
            update = self._dense(self._activate(inner), f"{layer}/output/dense")
            hidden = self._add_and_normalise(hidden, update, f"{layer}/output", mode)
            class_tokens.append(hidden if first_only else packing.first(hidden))
        pooled = tf.tanh(self._dense(class_tokens[-1], "bert/pooler/dense"))
        return Encoded(class_tokens, pooled, packing.padded(hidden) if every_token else None)

    def _activate(self, x: tf.Tensor) -> tf.Tensor:
        return ACTIVATIONS[self.config.hidden_act](x)

    def _embed(self, tokens: Tokens, packing: Packing) -> tf.Tensor:
        words = tf.gather_nd(tokens.word_ids, packing.places)
        types = tf.gather_nd(tokens.type_ids, packing.places) % self.config.type_vocab_size
        return (
            self._look_up("bert/embeddings/word_embeddings", words)
            + self._look_up("bert/embeddings/token_type_embeddings", types)
            + self._look_up("bert/embeddings/position_embeddings", packing.places[:, 1])
        )

    def _attend(
        self, name: str, hidden: tf.Tensor, packing: Packing, mode: Mode, first_only: bool
    ) -> tf.Tensor:
        """[tokens, width] -> the same or, if `first_only`, [batch, width] for [CLS] alone."""
        heads = self.config.num_attention_heads
        width = self.config.hidden_size
        x = tf.cast(hidden, mode.dtype)
        keys = packing.split(self._dense(x, f"{name}/self/key"))
        values = packing.split(self._dense(x, f"{name}/self/value"))
        if first_only:
            hidden = packing.first(hidden)
            x = tf.cast(hidden, mode.dtype)
        queries = self._dense(x, f"{name}/self/query") * (1 / math.sqrt(width // heads))
        if first_only:
            queries = tf.reshape(queries, [-1, heads, 1, width // heads])
        else:
            queries = packing.split(queries)
        scores = tf.matmul(queries, keys, transpose_b=True)  # [batch, heads, length, length]
        weights = tf.nn.softmax(tf.cast(scores, tf.float32) + packing.score_bias)
        context = tf.matmul(tf.cast(mode.dropout(weights), mode.dtype), values)
        context = tf.reshape(context, [-1, width]) if first_only else packing.join(context)
        update = self._dense(context, f"{name}/output/dense")
        return self._add_and_normalise(hidden, update, f"{name}/output", mode)
