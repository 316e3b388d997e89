"""Stores and loads the int8 form of a backbone, for the families that have one."""

import pkgutil
from pathlib import Path

import numpy as np
import tensorflow as tf

import prodcls
from prodcls.cache import cached_array
from prodcls.pretrained.backbone import Backbone
from prodcls.pretrained.folder import Pretrained
from prodcls.pretrained.weights import load_backbone
from prodcls.runs import atomic

_NAME = "int8.tflite"


def save_int8(
    backbone: Backbone, pretrained: Pretrained, folder: Path, is_pretrained: bool = False
) -> None:
    """Converts the backbone and writes the result into `folder`, if its family has that form.

    Args:
        is_pretrained: Training has not changed the weights, so one conversion serves all models.
    """
    if not pretrained.family.int8:
        return

    def convert() -> np.ndarray:
        model = pkgutil.resolve_name(pretrained.family.int8).convert(backbone)
        return np.frombuffer(model, np.uint8)

    key = [pretrained.fingerprint, prodcls.__version__]
    model = cached_array("int8", key, convert) if is_pretrained else convert()
    atomic.write_bytes(folder / _NAME, model.tobytes())


def load_int8(pretrained: Pretrained, folder: Path) -> Backbone | None:
    """Returns a backbone that runs eagerly in int8, or None if TensorFlow's is to be used."""
    if not pretrained.family.int8 or tf.config.get_visible_devices("GPU"):
        return None
    int8 = pkgutil.resolve_name(pretrained.family.int8)
    if (folder / _NAME).exists():
        return int8(pretrained, (folder / _NAME).read_bytes())
    return int8(pretrained, int8.convert(load_backbone(pretrained)))  # This takes some seconds.
