"""Runs an encoder member's backbone in int8, on every core."""

import numpy as np
import tensorflow as tf
from typing_extensions import override

from prodcls.members.base import MemberSpec
from prodcls.modeling.network import Network
from prodcls.pretrained.backbone import Backbone, Encoded, Mode, Tokens
from prodcls.pretrained.tokenizer import TokenRows


class Int8Network(Network):
    """The layers above the encoder stay in TensorFlow, in float32."""

    def __init__(self, spec: MemberSpec, backbone: Backbone) -> None:
        super().__init__(spec.name, backbone, spec.taxonomy, spec.settings)
        vector = tf.TensorSpec([None, backbone.config.width])
        sequence = tf.TensorSpec([None, None, backbone.config.width])
        encoded = Encoded([vector] * backbone.config.layer_count, vector, sequence)
        self._classify = tf.function(
            lambda *inputs: self.heads(self.representation(*inputs)), autograph=False
        ).get_concrete_function(encoded, tf.TensorSpec([None, None], tf.int32))

    @override
    def predict(self, tokens: TokenRows) -> np.ndarray:
        def conditionals(batch: Tokens) -> tf.Tensor:
            return self._classify(self.backbone.encode(batch, Mode()), tf.constant(batch.mask))

        return tokens.map_batches(conditionals, is_single_threaded=True)
