"""Model Garden's BERT encoder, with a forward pass that does no work for padding."""

import math

import tensorflow as tf
import tf_keras
from official.nlp.modeling.networks import BertEncoderV2

from prodcls.modeling import lean_ops
from prodcls.modeling.encoding import ACTIVATIONS, Encoded, Mode, Packing, Tokens, dense, look_up
from prodcls.modeling.shapes import BertShape


class BertEncoder(BertEncoderV2):
    """`BertEncoderV2` plus `encode`, which gives the results of `call` from the same weights."""

    def __init__(self, shape: BertShape) -> None:
        super().__init__(
            vocab_size=shape.vocab_size,
            hidden_size=shape.hidden_size,
            num_layers=shape.num_hidden_layers,
            num_attention_heads=shape.num_attention_heads,
            max_sequence_length=shape.max_position_embeddings,
            type_vocab_size=shape.type_vocab_size,
            inner_dim=shape.intermediate_size,
            inner_activation=lambda x: ACTIVATIONS[shape.hidden_act](x),
            initializer="zeros",  # Every weight is loaded afterwards.
            dtype="float32",
        )
        self.shape = shape
        self(dict.fromkeys(self.inputs, tf.ones([1, 1], tf.int32)))

    def encode(self, tokens: Tokens, mode: Mode, every_token: bool = True) -> Encoded:
        """Runs the encoder. Without `every_token` the last layer computes only [CLS]."""
        packing = Packing(tokens.mask, self.shape.num_attention_heads, self.shape.hidden_size)
        hidden = mode.dropout(self._embed(tokens, packing))  # [tokens, width]
        class_tokens = []
        for block in self.transformer_layers:
            first_only = not every_token and block is self.transformer_layers[-1]
            hidden = self._transform(block, hidden, packing, mode, first_only)
            class_tokens.append(hidden if first_only else tf.gather(hidden, packing.rows[:, 0]))
        sequence = packing.padded(hidden) if every_token else None
        return Encoded(class_tokens, self.pool(class_tokens[-1]), sequence)

    def pool(self, class_token: tf.Tensor) -> tf.Tensor:
        return tf.tanh(dense(class_token, self.pooler_layer))

    def _embed(self, tokens: Tokens, packing: Packing) -> tf.Tensor:
        words = tf.gather_nd(tokens.word_ids, packing.places)
        types = tf.gather_nd(tokens.type_ids, packing.places) % self.shape.type_vocab_size
        summed = (
            look_up(self._embedding_layer.embeddings, words)
            + look_up(self._type_embedding_layer.embeddings, types)
            + look_up(self._position_embedding_layer.weights[0], packing.places[:, 1])
        )
        return self._normalise(summed, self._embedding_norm_layer)

    def _normalise(self, x: tf.Tensor, layer: tf_keras.layers.Layer) -> tf.Tensor:
        return lean_ops.layer_norm(x, layer.gamma, layer.beta, self.shape.layer_norm_eps)

    def _transform(
        self,
        block: tf_keras.layers.Layer,
        hidden: tf.Tensor,
        packing: Packing,
        mode: Mode,
        first_only: bool,
    ) -> tf.Tensor:
        """One transformer layer. The residual stream stays float32."""
        attention = block._attention_layer
        heads = self.shape.num_attention_heads
        width = self.shape.hidden_size
        x = tf.cast(hidden, mode.dtype)
        keys = packing.split(dense(x, attention._key_dense))
        values = packing.split(dense(x, attention._value_dense))
        if first_only:
            hidden = tf.gather(hidden, packing.rows[:, 0])
            x = tf.cast(hidden, mode.dtype)
        queries = dense(x, attention._query_dense) * (1 / math.sqrt(width // heads))
        if first_only:
            queries = tf.reshape(queries, [-1, heads, 1, width // heads])
        else:
            queries = packing.split(queries)
        scores = tf.matmul(queries, keys, transpose_b=True)  # [batch, heads, length, length]
        weights = tf.nn.softmax(tf.cast(scores, tf.float32) + packing.score_bias)
        context = tf.matmul(tf.cast(mode.dropout(weights), mode.dtype), values)
        context = tf.reshape(context, [-1, width]) if first_only else packing.join(context)

        update = tf.cast(dense(context, attention._output_dense), tf.float32)
        hidden = self._normalise(hidden + mode.dropout(update), block._attention_layer_norm)
        inner = dense(tf.cast(hidden, mode.dtype), block._intermediate_dense)
        inner = ACTIVATIONS[self.shape.hidden_act](inner)
        update = tf.cast(dense(inner, block._output_dense), tf.float32)
        return self._normalise(hidden + mode.dropout(update), block._output_layer_norm)

    def variables_above(self, frozen_layers: int) -> list[tf.Variable]:
        if frozen_layers == 0:
            return self.trainable_variables
        layers = [*self.transformer_layers[frozen_layers - 1 :], self.pooler_layer]
        return [variable for layer in layers for variable in layer.trainable_variables]
