"""Chooses devices and precision."""

from pathlib import Path

import tensorflow as tf

_FIRST_GPU_WITH_BFLOAT16 = (8, 0)


def default_strategy() -> tf.distribute.Strategy:
    """All visible GPUs, or else the CPU."""
    devices = tf.config.list_logical_devices("GPU") or tf.config.list_logical_devices("CPU")
    if len(devices) > 1:
        return tf.distribute.MirroredStrategy([device.name for device in devices])
    return tf.distribute.get_strategy()


def training_dtype(precision: str) -> tf.DType:
    if precision == "auto":
        return tf.bfloat16 if _has_bfloat16() else tf.float32
    return tf.as_dtype(precision)


def _has_bfloat16() -> bool:
    """Without instructions for it, bfloat16 is slower than float32."""
    if gpus := tf.config.get_visible_devices("GPU"):
        details = map(tf.config.experimental.get_device_details, gpus)
        return all(d.get("compute_capability", (0, 0)) >= _FIRST_GPU_WITH_BFLOAT16 for d in details)
    flags = Path("/proc/cpuinfo")
    return flags.exists() and "avx512_bf16" in flags.read_text()
