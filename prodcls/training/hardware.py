"""Chooses devices and precision."""

import logging
from collections import Counter
from pathlib import Path

import tensorflow as tf

from prodcls.errors import UserError
from prodcls.gpus import available_gpus, given_gpus

_log = logging.getLogger(__name__)
# Compute capabilities. Tensor cores came with the V100 and the T4, and took bfloat16 from the A100.
_FIRST_WITH_FLOAT16 = (7, 0)
_FIRST_WITH_BFLOAT16 = (8, 0)
_CUDA_CURE = (
    "Install CUDA's libraries with `.ci/environment gpu` in a checkout, or with "
    "`pip install 'tensorflow[and-cuda]~=2.20.0'`, and check the driver with `nvidia-smi`. "
    "To use the CPU, set CUDA_VISIBLE_DEVICES=-1."
)


def default_strategy() -> tf.distribute.Strategy:
    """Returns a strategy over all visible GPUs, or else over the CPU."""
    devices = tf.config.list_logical_devices("GPU") or tf.config.list_logical_devices("CPU")
    if len(devices) > 1:
        return tf.distribute.MirroredStrategy([device.name for device in devices])
    return tf.distribute.get_strategy()


def require_given_gpus() -> None:
    """Stops a job that was given a GPU which TensorFlow cannot see. TensorFlow would not."""
    if tf.config.list_physical_devices("GPU"):
        return
    if given := given_gpus():
        raise UserError(
            f"This job was given GPU {','.join(given)}, but TensorFlow cannot see it. {_CUDA_CURE}"
        )
    if available_gpus():
        _log.warning("This machine has a GPU that TensorFlow cannot see. %s", _CUDA_CURE)


def _gpu_details() -> list[dict]:
    return list(
        map(tf.config.experimental.get_device_details, tf.config.get_visible_devices("GPU"))
    )


def describe_devices() -> str:
    """Names what this process trains on, such as `2 x Tesla T4`."""
    names = Counter(details.get("device_name", "GPU") for details in _gpu_details())
    return ", ".join(f"{count} x {name}" for name, count in names.items()) or "the CPU"


def training_dtype(precision: str) -> tf.DType:
    """Resolves --precision. Without instructions for it, a 16-bit type is slower than float32."""
    if precision != "auto":
        return tf.as_dtype(precision)
    if gpus := _gpu_details():
        oldest = min(details.get("compute_capability") or (0, 0) for details in gpus)
        if oldest >= _FIRST_WITH_BFLOAT16:
            return tf.bfloat16
        return tf.float16 if oldest >= _FIRST_WITH_FLOAT16 else tf.float32
    flags = Path("/proc/cpuinfo")
    return tf.bfloat16 if flags.exists() and "avx512_bf16" in flags.read_text() else tf.float32
