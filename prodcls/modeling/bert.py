"""Model Garden's BERT encoder, with a forward pass that does no work for padding."""

import dataclasses
import functools
import math
from typing import NamedTuple

import tensorflow as tf
import tf_keras
from official.nlp.modeling.networks import BertEncoderV2

from prodcls.modeling import lean_ops
from prodcls.modeling.pretrained import BertShape

_tanh_gelu = functools.partial(tf.nn.gelu, approximate=True)
_ACTIVATIONS = {
    "gelu": lean_ops.gelu,
    "gelu_new": _tanh_gelu,
    "gelu_pytorch_tanh": _tanh_gelu,
    "relu": tf.nn.relu,
}
_MASKED_SCORE = -1e9


class Tokens(NamedTuple):
    """A batch, padded on the right. Each field is int32 [batch, length]."""

    word_ids: tf.Tensor
    type_ids: tf.Tensor
    mask: tf.Tensor


class Encoded(NamedTuple):
    """An encoder's float32 outputs."""

    first_tokens: list[tf.Tensor]  # For each layer, [batch, width].
    pooled: tf.Tensor  # [batch, width]
    sequence: tf.Tensor | None  # The last layer, [batch, length, width], zero at padding.


@dataclasses.dataclass(frozen=True)
class Mode:
    """What differs between training and prediction. The default is prediction."""

    dropout: lean_ops.Dropout = dataclasses.field(default_factory=lean_ops.Dropout)
    dtype: tf.DType = tf.float32


class _Packing:
    """Moves between a batch's real tokens, [tokens, width], and its attention heads."""

    def __init__(self, mask: tf.Tensor, heads: int, width: int) -> None:
        self._heads, self._width = heads, width
        self.places = tf.cast(tf.where(mask > 0), tf.int32)  # [tokens, 2]: product, position
        # Padding points at the last real token, and is masked wherever it is read.
        self.rows = tf.reshape(tf.cumsum(tf.reshape(mask, [-1])) - 1, tf.shape(mask))
        self.score_bias = tf.cast(1 - mask, tf.float32)[:, None, None, :] * _MASKED_SCORE
        head = tf.range(heads)
        self._to_heads = self.rows[:, None, :] * heads + head[:, None]
        product, position = self.places[:, :1], self.places[:, 1:]
        self._from_heads = (product * heads + head) * tf.shape(mask)[1] + position

    def split(self, x: tf.Tensor) -> tf.Tensor:
        """[tokens, width] -> [batch, heads, length, head width]; one gather pads and transposes."""
        return tf.gather(tf.reshape(x, [-1, self._width // self._heads]), self._to_heads)

    def join(self, x: tf.Tensor) -> tf.Tensor:
        by_head = tf.gather(tf.reshape(x, [-1, self._width // self._heads]), self._from_heads)
        return tf.reshape(by_head, [-1, self._width])


def _dense(x: tf.Tensor, layer: tf_keras.layers.Layer) -> tf.Tensor:
    """An EinsumDense as a plain matrix product, which oneDNN fuses with its bias."""
    kernel = tf.cast(tf.reshape(layer.kernel, [x.shape[-1], -1]), x.dtype)
    return tf.nn.bias_add(tf.matmul(x, kernel), tf.cast(tf.reshape(layer.bias, [-1]), x.dtype))


def _look_up(table: tf.Variable, ids: tf.Tensor) -> tf.Tensor:
    # Gathering from the variable itself would make every later read copy the whole table.
    return tf.gather(tf.convert_to_tensor(table), ids)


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
            inner_activation=lambda x: _ACTIVATIONS[shape.hidden_act](x),
            initializer="zeros",  # Every weight is loaded afterwards.
            dtype="float32",
        )
        self.shape = shape
        self(dict.fromkeys(self.inputs, tf.ones([1, 1], tf.int32)))

    def encode(self, tokens: Tokens, mode: Mode, every_token: bool = True) -> Encoded:
        """Runs the encoder. Without `every_token` the last layer computes only [CLS]."""
        packing = _Packing(tokens.mask, self.shape.num_attention_heads, self.shape.hidden_size)
        hidden = mode.dropout(self._embed(tokens, packing))  # [tokens, width]
        first_tokens = []
        for block in self.transformer_layers:
            first_only = not every_token and block is self.transformer_layers[-1]
            hidden = self._transform(block, hidden, packing, mode, first_only)
            first_tokens.append(hidden if first_only else tf.gather(hidden, packing.rows[:, 0]))
        sequence = None
        if every_token:
            sequence = tf.gather(hidden, packing.rows) * tf.cast(tokens.mask, tf.float32)[..., None]
        pooled = tf.tanh(_dense(first_tokens[-1], self.pooler_layer))
        return Encoded(first_tokens, pooled, sequence)

    def _embed(self, tokens: Tokens, packing: _Packing) -> tf.Tensor:
        words = tf.gather_nd(tokens.word_ids, packing.places)
        types = tf.gather_nd(tokens.type_ids, packing.places) % self.shape.type_vocab_size
        summed = (
            _look_up(self._embedding_layer.embeddings, words)
            + _look_up(self._type_embedding_layer.embeddings, types)
            + _look_up(self._position_embedding_layer.weights[0], packing.places[:, 1])
        )
        return self._normalise(summed, self._embedding_norm_layer)

    def _normalise(self, x: tf.Tensor, layer: tf_keras.layers.Layer) -> tf.Tensor:
        return lean_ops.layer_norm(x, layer.gamma, layer.beta, self.shape.layer_norm_eps)

    def _transform(
        self,
        block: tf_keras.layers.Layer,
        hidden: tf.Tensor,
        packing: _Packing,
        mode: Mode,
        first_only: bool,
    ) -> tf.Tensor:
        """One transformer layer. The residual stream stays float32."""
        attention = block._attention_layer
        heads, width = self.shape.num_attention_heads, self.shape.hidden_size
        x = tf.cast(hidden, mode.dtype)
        keys = packing.split(_dense(x, attention._key_dense))
        values = packing.split(_dense(x, attention._value_dense))
        if first_only:
            hidden = tf.gather(hidden, packing.rows[:, 0])
            x = tf.cast(hidden, mode.dtype)
        queries = _dense(x, attention._query_dense) * (1 / math.sqrt(width // heads))
        if first_only:
            queries = tf.reshape(queries, [-1, heads, 1, width // heads])
        else:
            queries = packing.split(queries)
        scores = tf.matmul(queries, keys, transpose_b=True)  # [batch, heads, length, length]
        weights = tf.nn.softmax(tf.cast(scores, tf.float32) + packing.score_bias)
        context = tf.matmul(tf.cast(mode.dropout(weights), mode.dtype), values)
        context = tf.reshape(context, [-1, width]) if first_only else packing.join(context)

        update = tf.cast(_dense(context, attention._output_dense), tf.float32)
        hidden = self._normalise(hidden + mode.dropout(update), block._attention_layer_norm)
        inner = _dense(tf.cast(hidden, mode.dtype), block._intermediate_dense)
        inner = _ACTIVATIONS[self.shape.hidden_act](inner)
        update = tf.cast(_dense(inner, block._output_dense), tf.float32)
        return self._normalise(hidden + mode.dropout(update), block._output_layer_norm)

    def variables_above(self, frozen_layers: int) -> list[tf.Variable]:
        """The weights to train. The embeddings count as the first layer."""
        if frozen_layers == 0:
            return self.trainable_variables
        layers = [*self.transformer_layers[frozen_layers - 1 :], self.pooler_layer]
        return [variable for layer in layers for variable in layer.trainable_variables]
