"""Which products go into which step. The plan follows from the seed, so a job can resume in it."""

import math

import numpy as np

from prodcls.config import Settings

# Sorting a few batches' worth by length keeps attention cheap. A larger pool would fill batches
# with near copies, since products of one length often come from one template.
_BATCHES_IN_A_POOL = 4


class BatchPlan:
    """The batches of every epoch.

    Args:
        lengths: Each example's number of tokens.
        ends: Each example's end.
        fresh: For training that goes on from a fold's weights: True for the examples that it has
            not seen. An epoch then takes them and as many of the others.
    """

    def __init__(
        self,
        lengths: np.ndarray,
        classes: np.ndarray,
        settings: Settings,
        fresh: np.ndarray | None = None,
        epochs: int | None = None,
    ) -> None:
        self._lengths = lengths
        self._settings = settings
        self._chances = np.ones(len(classes))
        if settings.thin_above:
            self._chances = np.sqrt(
                np.minimum(1, settings.thin_above / np.bincount(classes)[classes])
            )
        self.epochs = settings.epochs
        if settings.example_budget:
            affordable = round(settings.example_budget / self._chances.sum())
            self.epochs = max(1, min(self.epochs, affordable))
        if fresh is not None:
            self._chances[~fresh] *= min(
                1, self._chances[fresh].sum() / self._chances[~fresh].sum()
            )
            self.epochs = math.ceil(self.epochs / 2)
        self.epochs = epochs or self.epochs
        self._epoch_size = round(self._chances.sum())
        self.steps_per_epoch = math.ceil(self._epoch_size / settings.batch_size)
        self.steps = self.steps_per_epoch * self.epochs

    def batches(self, epoch: int) -> list[np.ndarray]:
        rng = np.random.default_rng([self._settings.seed, epoch])
        # The smallest ratios are a weighted sample of a fixed size.
        ratios = rng.random(len(self._chances)) / self._chances
        rows = rng.permutation(np.argsort(ratios)[: self._epoch_size])
        size = self._settings.batch_size
        pools = np.arange(len(rows)) // (size * _BATCHES_IN_A_POOL)
        rows = rows[np.lexsort((self._lengths[rows], pools))]
        return [
            rows[step * size : (step + 1) * size] for step in rng.permutation(self.steps_per_epoch)
        ]
