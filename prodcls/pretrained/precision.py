"""Keeps float32 whole, whatever the GPU or the calling program would prefer."""

import contextlib
from collections.abc import Iterator

import tensorflow as tf
import tf_keras


@contextlib.contextmanager
def full_float32() -> Iterator[None]:
    """Turns off TensorFloat-32, with which recent GPUs multiply float32 in 10 bits of its 23."""
    was_enabled = tf.config.experimental.tensor_float_32_execution_enabled()
    tf.config.experimental.enable_tensor_float_32_execution(False)
    try:
        yield
    finally:
        tf.config.experimental.enable_tensor_float_32_execution(was_enabled)


@contextlib.contextmanager
def float32_layers() -> Iterator[None]:
    """Builds layers in float32, whatever Keras policy the calling program has set."""
    policy = tf_keras.mixed_precision.global_policy()
    if policy.name == "float32":
        yield
        return
    tf_keras.mixed_precision.set_global_policy("float32")
    try:
        yield
    finally:
        tf_keras.mixed_precision.set_global_policy(policy)
