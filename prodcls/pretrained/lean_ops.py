"""Dropout, layer normalisation and GELU in few passes over memory.

On a CPU these take much of a training step when left to Keras and automatic differentiation,
because every small op reads and writes the whole tensor.
"""

import math
from collections.abc import Callable

import tensorflow as tf

_INT16_VALUES = 2**16


class Dropout:
    """Inverted dropout that spends 16 random bits on an element instead of 32.

    The masks follow from the seed and the order of the calls, so a resumed job repeats them.
    """

    def __init__(self, rate: float = 0.0, seed: tf.Tensor | None = None) -> None:
        self._rate = rate
        self._seed = seed
        self._calls = 0

    def __call__(self, x: tf.Tensor) -> tf.Tensor:
        """Zeroes a random share of `x`, and scales the rest to keep the mean."""
        if self._rate == 0:
            return x
        self._calls += 1
        size = tf.size(x)
        seed = tf.stack([self._seed, tf.constant(self._calls, tf.int64)])
        words = tf.random.stateless_uniform([(size + 1) // 2], seed, None, None, dtype=tf.int32)
        draws = tf.reshape(tf.bitcast(words, tf.int16), [-1])[:size]
        keep = tf.reshape(draws >= round((self._rate - 0.5) * _INT16_VALUES), tf.shape(x))

        def masked(values: tf.Tensor) -> tf.Tensor:
            # Without the wait, the graph would keep the mask as floats until the backward pass.
            with tf.control_dependencies([values]):
                return values * (tf.cast(keep, x.dtype) * (1 / (1 - self._rate)))

        @tf.custom_gradient
        def drop(x: tf.Tensor) -> tuple[tf.Tensor, Callable]:
            return masked(x), lambda upstream: masked(tf.convert_to_tensor(upstream))

        return drop(x)


def layer_norm(x: tf.Tensor, gamma: tf.Tensor, beta: tf.Tensor, epsilon: float) -> tf.Tensor:
    """Normalises the rows of a float32 matrix."""

    @tf.custom_gradient
    def normalise(x: tf.Tensor, gamma: tf.Tensor) -> tuple[tf.Tensor, Callable]:
        centred = x - tf.reduce_mean(x, axis=1, keepdims=True)
        variance = tf.reduce_mean(tf.square(centred), axis=1, keepdims=True)
        inverse_std = tf.math.rsqrt(variance + epsilon)
        unit = centred * inverse_std

        def gradient(upstream: tf.Tensor) -> tuple[tf.Tensor, tf.Tensor]:
            upstream = tf.convert_to_tensor(upstream)
            along_unit = upstream * unit
            mean_weights = gamma[:, None] / x.shape[1]
            shift = tf.matmul(upstream, mean_weights)  # [rows, 1]
            stretch = tf.matmul(along_unit, mean_weights)  # [rows, 1]
            return (
                (upstream * gamma - shift - unit * stretch) * inverse_std,
                tf.raw_ops.BiasAddGrad(out_backprop=along_unit),  # A fast column sum.
            )

        return unit * gamma, gradient

    return tf.nn.bias_add(normalise(x, tf.convert_to_tensor(gamma)), beta)


@tf.custom_gradient
def gelu(x: tf.Tensor) -> tuple[tf.Tensor, Callable]:
    """The exact GELU, `x * Phi(x)`, worked in float32. Only its slope is kept, in the type of x."""
    scaled = tf.cast(x, tf.float32) * math.sqrt(0.5)
    cdf = 0.5 * tf.math.erf(scaled) + 0.5

    def gradient(upstream: tf.Tensor) -> tf.Tensor:
        slope = cdf + scaled * tf.exp(-math.log(math.pi) / 2 - tf.square(scaled))
        return upstream * tf.cast(slope, x.dtype)

    return x * tf.cast(cdf, x.dtype), gradient
