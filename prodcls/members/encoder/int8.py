"""Runs an encoder member's backbone in int8, on every core."""

import pkgutil

import numpy as np
import tensorflow as tf
from typing_extensions import override

from prodcls.members.base import MemberSpec
from prodcls.modeling.network import Network
from prodcls.pretrained.backbone import Backbone, Encoded, Mode, Tokens
from prodcls.pretrained.folder import Pretrained
from prodcls.pretrained.tokenizer import TokenRows
from prodcls.pretrained.weights import load_backbone
from prodcls.runs import atomic
from prodcls.runs.layout import MemberDir
from prodcls.threads import map_on_cores

_NAME = "int8.tflite"


def save_int8(backbone: Backbone, pretrained: Pretrained, folder: MemberDir) -> None:
    """Converts the backbone and writes the result, if its family has an int8 form."""
    if pretrained.family.int8:
        model = pkgutil.resolve_name(pretrained.family.int8).convert(backbone)
        atomic.write_bytes(folder.path / _NAME, model)


class Int8Network(Network):
    """The layers above the encoder stay in TensorFlow, in float32."""

    def __init__(self, spec: MemberSpec, pretrained: Pretrained, folder: MemberDir) -> None:
        int8 = pkgutil.resolve_name(pretrained.family.int8)
        path = folder.path / _NAME
        # A member that was saved without `fast` is converted now, which takes some seconds.
        model = path.read_bytes() if path.exists() else int8.convert(load_backbone(pretrained))
        super().__init__(spec.name, int8(pretrained, model), spec.taxonomy, spec.settings)

        vector = tf.TensorSpec([None, pretrained.config.width])
        sequence = tf.TensorSpec([None, None, pretrained.config.width])
        encoded = Encoded([vector] * pretrained.config.layer_count, vector, sequence)
        self._classify = tf.function(
            lambda *inputs: self.heads(self.representation(*inputs)), autograph=False
        ).get_concrete_function(encoded, tf.TensorSpec([None, None], tf.int32))

    @override
    def predict(self, tokens: TokenRows) -> np.ndarray:
        def conditionals(batch: Tokens) -> tf.Tensor:
            return self._classify(self.backbone.encode(batch, Mode()), tf.constant(batch.mask))

        return tokens.map_batches(conditionals, mapper=map_on_cores)
