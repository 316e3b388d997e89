"""One optimisation step, shared among the devices."""

import numpy as np
import tensorflow as tf
import tf_keras

from prodcls.config import Settings
from prodcls.errors import UserError
from prodcls.modeling.network import Network
from prodcls.pretrained.backbone import TOKENS_SPEC, Mode, Tokens
from prodcls.pretrained.lean_ops import Dropout
from prodcls.pretrained.tokenizer import TokenRows
from prodcls.training.hardware import training_dtype

# float16 loses small gradients, so the loss is scaled up as far as the large ones allow.
_FIRST_LOSS_SCALE = 2.0**15
_STEPS_BEFORE_DOUBLING = 2000


class Stepper:
    """Updates a network with Adam. Both must be made in the strategy's scope.

    Args:
        encoder_variables: Those of the network's encoder that are not frozen.

    Attributes:
        loss_scale: What the loss is multiplied by for the backward pass. It is 1 but in float16.
    """

    def __init__(
        self,
        network: Network,
        encoder_variables: list[tf.Variable],
        settings: Settings,
        strategy: tf.distribute.Strategy,
    ) -> None:
        self._network = network
        self._settings = settings
        self._strategy = strategy
        self.dtype = training_dtype(settings.precision)
        self._scales_loss = self.dtype == tf.float16
        self.loss_scale = _FIRST_LOSS_SCALE if self._scales_loss else 1.0
        groups = [encoder_variables, network.head_variables]
        self._encoder_count = len(groups[0])
        self.variables = groups[0] + groups[1]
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
            tf.TensorSpec([None], tf.float32),
            tf.TensorSpec([], tf.int64),
            tf.TensorSpec([], tf.float32),
        ]
        self._run = tf.function(self._distribute, input_signature=signature, autograph=False)

    def scale_rates(self, factor: float) -> None:
        """Sets both learning rates to this share of their full value."""
        for optimizer, rate in zip(self.optimizers, self._rates, strict=True):
            optimizer.learning_rate.assign(rate * factor)

    def __call__(
        self,
        tokens: TokenRows,
        classes: np.ndarray,
        rows: np.ndarray,
        step: int,
        weights: np.ndarray | None = None,
    ) -> np.ndarray:
        """Learns from the examples `rows`, and returns their weighted mean loss at each level."""
        # A device cannot run on nothing, so a short batch is filled with repeats of no weight.
        filled = np.resize(rows, max(len(rows), self._strategy.num_replicas_in_sync))
        shares = np.zeros(len(filled), np.float32)
        shares[: len(rows)] = (1 if weights is None else weights[rows]) / len(rows)
        seed = (self._settings.seed << 32) + step * self._strategy.num_replicas_in_sync
        if self._scales_loss and (step + 1) % _STEPS_BEFORE_DOUBLING == 0:
            self.loss_scale *= 2
        # Keras would skip a batch that overflows. Trying it again loses no example, and so
        # the scale need not be in the checkpoint, which can then resume on any hardware.
        while True:
            batch = (tokens.pad(filled), classes[filled], shares, seed, self.loss_scale)
            losses, was_applied = self._run(*batch)
            if was_applied:
                return losses.numpy()
            if self.loss_scale <= 1 or not np.isfinite(losses).all():
                raise UserError(
                    "Training overflows float16. Lower --learning_rate, or pass "
                    "--precision=float32."
                )
            self.loss_scale /= 2

    def _distribute(self, *batch: tf.Tensor) -> tuple[tf.Tensor, tf.Tensor]:
        strategy = self._strategy
        losses, gradients = strategy.run(self._differentiate, batch)

        def apply() -> tf.Tensor:
            strategy.run(self._apply, (gradients,))
            return tf.constant(True)

        if self._scales_loss:
            # Every replica has the same summed gradients, so all workers decide alike.
            local = strategy.experimental_local_results(gradients)[0]
            is_finite = tf.reduce_all([tf.reduce_all(tf.math.is_finite(g)) for g in local.values()])
            was_applied = tf.cond(is_finite, apply, lambda: tf.constant(False))
        else:
            was_applied = apply()
        return strategy.reduce("SUM", losses, axis=None), was_applied

    def _differentiate(
        self,
        tokens: Tokens,
        classes: tf.Tensor,
        shares: tf.Tensor,
        seed: tf.Tensor,
        scale: tf.Tensor,
    ) -> tuple[tf.Tensor, dict[int, tf.Tensor]]:
        """This replica's losses, and all replicas' gradients by their place in `variables`."""
        context = tf.distribute.get_replica_context()
        replica = tf.cast(context.replica_id_in_sync_group, tf.int64)
        rows = tf.range(replica, tf.size(classes, tf.int64), context.num_replicas_in_sync)
        mode = Mode(Dropout(self._settings.dropout, seed + replica), self.dtype)
        # The encoder's seeds are never negative, so these masks are independent of its masks.
        head_dropout = Dropout(self._settings.head_dropout, -1 - seed - replica)
        with tf.GradientTape(watch_accessed_variables=False) as tape:
            tape.watch(self.variables)
            vectors = self._network.represent(Tokens(*(tf.gather(t, rows) for t in tokens)), mode)
            vectors = head_dropout(vectors)
            losses = self._network.heads.level_losses(vectors, tf.gather(classes, rows))
            level_losses = tf.reduce_sum(losses * tf.gather(shares, rows)[:, None], axis=0)
            scaled_losses = level_losses * scale
        # A representation that leaves out the pooler gives it no gradient.
        found = dict(enumerate(tape.gradient(scaled_losses, self.variables)))
        used = [number for number, gradient in found.items() if gradient is not None]
        gradients = context.all_reduce("SUM", [tf.convert_to_tensor(found[n]) for n in used])
        if self._scales_loss:
            gradients = [gradient / scale for gradient in gradients]
        if self._settings.clip_norm:
            gradients, _ = tf.clip_by_global_norm(gradients, self._settings.clip_norm)
        return level_losses, dict(zip(used, gradients, strict=True))

    def _apply(self, gradients: dict[int, tf.Tensor]) -> None:
        for optimizer, in_encoder in zip(self.optimizers, (True, False), strict=True):
            pairs = [
                (gradient, self.variables[number])
                for number, gradient in gradients.items()
                if (number < self._encoder_count) == in_encoder
            ]
            if pairs:
                optimizer.apply_gradients(pairs, experimental_aggregate_gradients=False)
