"""Which products go into which step. The plan follows from the seed, so a job can resume in it."""

import math
from typing import NamedTuple

import numpy as np

from prodcls.config import Settings

# Sorting a few batches' worth by length keeps attention cheap. A larger pool would fill batches
# with near copies, since products of one length often come from one template.
_BATCHES_IN_A_POOL = 4


class WarmStart(NamedTuple):
    """Training that continues from the weights of a fold.

    Attributes:
        new_rows: The products that those weights have not seen.
        best_epoch: What early stopping found on that fold, or 0 if it was off.
    """

    new_rows: np.ndarray
    best_epoch: int


class BatchPlan:
    """The batches of every epoch.

    Args:
        lengths: Each example's number of tokens.
        classes: Each example's class.
        warm_start: An epoch then takes the new examples and --replay times as many others.
    """

    def __init__(
        self,
        lengths: np.ndarray,
        classes: np.ndarray,
        settings: Settings,
        warm_start: WarmStart | None = None,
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
        if warm_start:
            is_new = np.isin(np.arange(len(classes)), warm_start.new_rows)
            share = self._chances[is_new].sum() / self._chances[~is_new].sum()
            self._chances[~is_new] *= min(1, settings.replay * share)
            self.epochs = warm_start.best_epoch or self._warm_start_epochs()
        self._epoch_size = round(self._chances.sum())
        self.steps_per_epoch = math.ceil(self._epoch_size / settings.batch_size)
        self.steps = self.steps_per_epoch * self.epochs

    def _warm_start_epochs(self) -> int:
        return math.ceil(self.epochs * self._settings.replay / (self._settings.replay + 1))

    def warm_start_steps(self, new_share: float) -> float:
        """Estimates the steps of a warm start that adds this share of examples."""
        epoch_share = new_share + min(1, self._settings.replay * new_share)
        return self.steps_per_epoch * epoch_share * self._warm_start_epochs()

    def batches(self, epoch: int) -> list[np.ndarray]:
        """Returns the examples of each of an epoch's steps."""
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
