"""What every encoder takes and gives, and the parts that their forward passes share."""

import dataclasses
import functools
from typing import NamedTuple, Protocol

import tensorflow as tf
import tf_keras

from prodcls.modeling import lean_ops

_tanh_gelu = functools.partial(tf.nn.gelu, approximate=True)
ACTIVATIONS = {
    "gelu": lean_ops.gelu,
    "gelu_new": _tanh_gelu,
    "gelu_pytorch_tanh": _tanh_gelu,
    "relu": tf.nn.relu,
}
MASKED_SCORE = -1e9
TEXTS_SPEC = [tf.TensorSpec([None], tf.string)] * 3  # Names, descriptions and extra text.


class Tokens(NamedTuple):
    """A batch, padded on the encoder's own side. Each field is int32 [batch, length]."""

    word_ids: tf.Tensor
    type_ids: tf.Tensor
    mask: tf.Tensor


class Encoded(NamedTuple):
    """An encoder's float32 outputs."""

    class_tokens: list[tf.Tensor]  # For each layer, [batch, width].
    pooled: tf.Tensor  # [batch, width]
    sequence: tf.Tensor | None  # The last layer, [batch, length, width], zero at padding.


@dataclasses.dataclass(frozen=True)
class Mode:
    """What differs between training and prediction. The default is prediction."""

    dropout: lean_ops.Dropout = dataclasses.field(default_factory=lean_ops.Dropout)
    dtype: tf.DType = tf.float32


class Encoder(Protocol):
    @property
    def weights(self) -> list[tf.Variable]: ...

    def encode(self, tokens: Tokens, mode: Mode, every_token: bool = True) -> Encoded:
        """Without `every_token` there is no `sequence`, which may save work."""

    def variables_above(self, frozen_layers: int) -> list[tf.Variable]:
        """The weights to train. The embeddings count as the first layer."""


class Packing:
    """Moves between a batch's real tokens, [tokens, width], and its attention heads."""

    def __init__(self, mask: tf.Tensor, heads: int, width: int) -> None:
        self._mask = mask
        self._heads = heads
        self._width = width
        self.places = tf.cast(tf.where(mask > 0), tf.int32)  # [tokens, 2]: product, position
        # Padding points at some real token, and is masked wherever it is read.
        counts = tf.cumsum(tf.reshape(mask, [-1]))
        self.rows = tf.reshape(tf.maximum(counts - 1, 0), tf.shape(mask))
        self.score_bias = tf.cast(1 - mask, tf.float32)[:, None, None, :] * MASKED_SCORE
        head = tf.range(heads)
        self._to_heads = self.rows[:, None, :] * heads + head[:, None]
        product = self.places[:, :1]
        position = self.places[:, 1:]
        self._from_heads = (product * heads + head) * tf.shape(mask)[1] + position

    def split(self, x: tf.Tensor) -> tf.Tensor:
        """[tokens, width] -> [batch, heads, length, head width]; one gather pads and transposes."""
        return tf.gather(tf.reshape(x, [-1, self._width // self._heads]), self._to_heads)

    def join(self, x: tf.Tensor) -> tf.Tensor:
        by_head = tf.gather(tf.reshape(x, [-1, self._width // self._heads]), self._from_heads)
        return tf.reshape(by_head, [-1, self._width])

    def padded(self, x: tf.Tensor) -> tf.Tensor:
        """[tokens, width] -> [batch, length, width], zero at padding."""
        return tf.gather(x, self.rows) * tf.cast(self._mask, tf.float32)[..., None]


def dense(x: tf.Tensor, layer: tf_keras.layers.Layer) -> tf.Tensor:
    """An EinsumDense as a plain matrix product, which oneDNN fuses with its bias."""
    y = tf.matmul(x, tf.cast(tf.reshape(layer.kernel, [x.shape[-1], -1]), x.dtype))
    if layer.bias is None:
        return y
    return tf.nn.bias_add(y, tf.cast(tf.reshape(layer.bias, [-1]), x.dtype))


def look_up(table: tf.Variable, ids: tf.Tensor) -> tf.Tensor:
    # Gathering from the variable itself would make every later read copy the whole table.
    return tf.gather(tf.convert_to_tensor(table), ids)
