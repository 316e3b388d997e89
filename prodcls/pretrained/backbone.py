"""What every encoder takes and gives, and the parts that their forward passes share."""

import abc
import dataclasses
import functools
from collections.abc import Callable, Iterable, Mapping
from typing import Any, NamedTuple

import tensorflow as tf

from prodcls.pretrained import lean_ops

_tanh_gelu = functools.partial(tf.nn.gelu, approximate=True)
ACTIVATIONS = {
    "gelu": lean_ops.gelu,
    "gelu_new": _tanh_gelu,
    "gelu_pytorch_tanh": _tanh_gelu,
    "relu": tf.nn.relu,
}
MASKED_SCORE = -1e9


class Tokens(NamedTuple):
    """A batch, padded on the encoder's own side. Each field is int32 [batch, length]."""

    word_ids: tf.Tensor
    type_ids: tf.Tensor
    mask: tf.Tensor


TOKENS_SPEC = Tokens(*[tf.TensorSpec([None, None], tf.int32)] * 3)


def compiled(compute: Callable[[Tokens], tf.Tensor]) -> Callable[[Tokens], tf.Tensor]:
    """Makes one graph of a function, for batches of any size and length."""
    return tf.function(compute, input_signature=[TOKENS_SPEC], autograph=False)


class Encoded(NamedTuple):
    """An encoder's float32 outputs."""

    class_tokens: list[tf.Tensor]  # Each layer's [CLS] or its like, [batch, width].
    pooled: tf.Tensor  # [batch, width]
    sequence: tf.Tensor | None  # The last layer, [batch, length, width], zero at padding.


@dataclasses.dataclass(frozen=True)
class Mode:
    """What differs between training and prediction. The default is prediction."""

    dropout: lean_ops.Dropout = dataclasses.field(default_factory=lean_ops.Dropout)
    dtype: tf.DType = tf.float32


class Backbone(abc.ABC):
    """The base of each family's forward pass. `weights.load_backbone` makes one.

    Args:
        config: The family's `EncoderConfig`.
        variables: Every weight, by its name in the family's converter. A kernel or bias may have
            an axis for the attention heads, as in Model Garden.
    """

    def __init__(self, config: Any, variables: Mapping[str, tf.Variable]) -> None:
        self.config = config
        self.variables = variables

    @abc.abstractmethod
    def encode(self, tokens: Tokens, mode: Mode, every_token: bool = True) -> Encoded:
        """Runs the encoder. Without `every_token` there is no `sequence`, which may save work."""

    def _dense(self, x: tf.Tensor, name: str) -> tf.Tensor:
        """Applies a dense layer as a plain matrix product, which oneDNN fuses with its bias."""
        kernel = tf.reshape(self.variables[f"{name}/kernel"], [x.shape[-1], -1])
        product = tf.matmul(x, tf.cast(kernel, x.dtype))
        if f"{name}/bias" not in self.variables:
            return product
        bias = tf.reshape(self.variables[f"{name}/bias"], [-1])
        return tf.nn.bias_add(product, tf.cast(bias, x.dtype))

    def _normalise(self, x: tf.Tensor, name: str) -> tf.Tensor:
        gamma = self.variables[f"{name}/LayerNorm/gamma"]
        beta = self.variables[f"{name}/LayerNorm/beta"]
        return lean_ops.layer_norm(x, gamma, beta, self.config.layer_norm_eps)

    def _add_and_normalise(
        self, hidden: tf.Tensor, update: tf.Tensor, name: str, mode: Mode
    ) -> tf.Tensor:
        """Closes a residual branch. The residual stream stays float32."""
        return self._normalise(hidden + tf.cast(mode.dropout(update), tf.float32), name)

    def _look_up(self, name: str, ids: tf.Tensor) -> tf.Tensor:
        # Gathering from the variable itself would make every later read copy the whole table.
        return tf.gather(tf.convert_to_tensor(self.variables[name]), ids)


def _with_gradient(forward: Callable, backward: Callable) -> Callable:
    return tf.custom_gradient(lambda x: (forward(x), lambda up: backward(tf.convert_to_tensor(up))))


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

    def length(self, x: tf.Tensor) -> tf.Tensor:
        """Returns the number of positions in the batch whose tokens `x` holds."""
        return tf.shape(self._mask)[1]

    def split(self, x: tf.Tensor) -> tf.Tensor:
        """[tokens, width] -> [batch, heads, length, head width]; one gather pads and transposes."""
        # Attention gives padding no gradient, so the way back need add nothing up.
        return _with_gradient(self._split, self._join)(x)

    def join(self, x: tf.Tensor) -> tf.Tensor:
        """[batch, heads, length, head width] -> [tokens, width]"""
        return _with_gradient(self._join, self._split_among_zeros)(x)

    def _split(self, x: tf.Tensor) -> tf.Tensor:
        return tf.gather(tf.reshape(x, [-1, self._width // self._heads]), self._to_heads)

    def _split_among_zeros(self, x: tf.Tensor) -> tf.Tensor:
        rows = tf.pad(tf.reshape(x, [-1, self._width // self._heads]), [[1, 0], [0, 0]])
        return tf.gather(rows, (self._to_heads + 1) * self._mask[:, None, :])

    def _join(self, x: tf.Tensor) -> tf.Tensor:
        by_head = tf.gather(tf.reshape(x, [-1, self._width // self._heads]), self._from_heads)
        return tf.reshape(by_head, [-1, self._width])

    def first(self, x: tf.Tensor) -> tf.Tensor:
        """[tokens, width] -> [batch, width], each product's first token."""
        return tf.gather(x, self.rows[:, 0])

    def padded(self, x: tf.Tensor) -> tf.Tensor:
        """[tokens, width] -> [batch, length, width], zero at padding."""
        return tf.gather(x, self.rows) * tf.cast(self._mask, tf.float32)[..., None]


def named_variables(layers: Mapping[str, Any]) -> dict[str, tf.Variable]:
    """Returns the weights of Keras dense and normalisation layers, as `LAYER/kernel` and so on."""
    return {
        f"{name}/{part}": getattr(layer, part)
        for name, layer in layers.items()
        for part in ("kernel", "bias", "gamma", "beta")
        if getattr(layer, part, None) is not None
    }


def in_order_of(
    weights: Iterable[tf.Variable], variables: Mapping[str, tf.Variable]
) -> dict[str, tf.Variable]:
    """Sorts named variables as a Keras layer lists them, which is a checkpoint's order too."""
    names = {id(variable): name for name, variable in variables.items()}
    return {names[id(variable)]: variable for variable in weights}
