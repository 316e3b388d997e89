"""One optimisation step, shared among the devices."""

import numpy as np
import tensorflow as tf
import tf_keras

from prodcls.config import Settings
from prodcls.modeling.encoder_member import TOKENS_SPEC, EncoderMember
from prodcls.modeling.encoding import Mode, Tokens
from prodcls.modeling.lean_ops import Dropout
from prodcls.modeling.tokenizer import TokenRows
from prodcls.training.hardware import training_dtype


class Stepper:
    """Updates a member with Adam. Both must be made in the strategy's scope."""

    def __init__(
        self, member: EncoderMember, settings: Settings, strategy: tf.distribute.Strategy
    ) -> None:
        self._member, self._settings, self._strategy = member, settings, strategy
        self.dtype = training_dtype(settings.precision)
        groups = [member.encoder.variables_above(settings.frozen_layers), member.head_variables]
        self._encoder_count, self.variables = len(groups[0]), groups[0] + groups[1]
        self._rates = [
            settings.learning_rate,
            settings.head_learning_rate or settings.learning_rate,
        ]
        # The legacy Adam is one fused kernel for each variable; the newer one is ten ops.
        self.optimizers = [tf_keras.optimizers.legacy.Adam(rate) for rate in self._rates]
        for optimizer, variables in zip(self.optimizers, groups, strict=True):
            optimizer._create_all_weights(variables)  # So that a checkpoint can fill them now.
        signature = [
            TOKENS_SPEC,
            tf.TensorSpec([None], tf.int32),
            *[tf.TensorSpec([], tf.int64)] * 2,
        ]
        self._run = tf.function(self._distribute, input_signature=signature, autograph=False)

    def scale_rates(self, factor: float) -> None:
        for optimizer, rate in zip(self.optimizers, self._rates, strict=True):
            optimizer.learning_rate.assign(rate * factor)

    def __call__(
        self, tokens: TokenRows, ends: np.ndarray, rows: np.ndarray, step: int
    ) -> np.ndarray:
        """Learns from the examples `rows`, and returns their mean loss at each level."""
        # A device cannot run on nothing, so a short batch is filled with repeats of no weight.
        filled = np.resize(rows, max(len(rows), self._strategy.num_replicas_in_sync))
        seed = (self._settings.seed << 32) + step * self._strategy.num_replicas_in_sync
        return self._run(tokens.pad(filled), ends[filled], len(rows), seed).numpy()

    def _distribute(self, *batch: tf.Tensor) -> tf.Tensor:
        return self._strategy.reduce("SUM", self._strategy.run(self._learn, batch), axis=None)

    def _learn(
        self, tokens: Tokens, ends: tf.Tensor, size: tf.Tensor, seed: tf.Tensor
    ) -> tf.Tensor:
        context = tf.distribute.get_replica_context()
        replica = tf.cast(context.replica_id_in_sync_group, tf.int64)
        rows = tf.range(replica, tf.size(ends, tf.int64), context.num_replicas_in_sync)
        shares = tf.cast(rows < size, tf.float32) / tf.cast(size, tf.float32)
        mode = Mode(Dropout(self._settings.dropout, seed + replica), self.dtype)
        with tf.GradientTape(watch_accessed_variables=False) as tape:
            tape.watch(self.variables)
            vectors = self._member.represent(Tokens(*(tf.gather(t, rows) for t in tokens)), mode)
            losses = self._member.heads.level_losses(vectors, tf.gather(ends, rows))
            level_losses = tf.reduce_sum(losses * shares[:, None], axis=0)
        # A representation that leaves out the pooler gives it no gradient.
        found = dict(enumerate(tape.gradient(level_losses, self.variables)))
        used = [number for number, gradient in found.items() if gradient is not None]
        gradients = context.all_reduce("SUM", [tf.convert_to_tensor(found[n]) for n in used])
        if self._settings.clip_norm:
            gradients, _ = tf.clip_by_global_norm(gradients, self._settings.clip_norm)
        for optimizer, in_encoder in zip(self.optimizers, (True, False), strict=True):
            pairs = [
                (gradient, self.variables[number])
                for number, gradient in zip(used, gradients, strict=True)
                if (number < self._encoder_count) == in_encoder
            ]
            if pairs:
                optimizer.apply_gradients(pairs, experimental_aggregate_gradients=False)
        return level_losses
