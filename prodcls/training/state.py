"""The training state on disk, from which a killed job resumes."""

import contextlib
import dataclasses
import json
import time
from collections.abc import Iterator
from typing import Any

import numpy as np
import tensorflow as tf

from prodcls.errors import UserError
from prodcls.pretrained.file_errors import file_errors
from prodcls.runs.layout import JobDir
from prodcls.training.step import Stepper


@dataclasses.dataclass
class Position:
    """How far training has come.

    Attributes:
        history: One record for each finished epoch.
        best_epoch: The epoch, from 1, whose weights are kept aside; 0 if there is none.
        loss_sum, examples, seconds: Totals for the epoch under way.
    """

    step: int = 0
    history: list[dict[str, Any]] = dataclasses.field(default_factory=list)
    best_epoch: int = 0
    best_score: float = -1.0
    loss_sum: float = 0.0
    examples: int = 0
    seconds: float = 0.0

    def count_step(self, losses: np.ndarray, examples: int, seconds: float) -> None:
        """Adds one step to the totals."""
        self.step += 1
        self.loss_sum += float(losses.sum()) * examples
        self.examples += examples
        self.seconds += seconds

    def close_epoch(self, scores: dict[str, Any]) -> None:
        """Records the epoch with its held-out scores, and starts the next one's totals."""
        pace = {"seconds": self.seconds, "speed": self.examples / self.seconds}
        self.history.append({"loss": self.loss_sum / self.examples, **pace, **scores})
        self.loss_sum = 0.0
        self.examples = 0
        self.seconds = 0.0


@contextlib.contextmanager
def _reading_state(folder: JobDir) -> Iterator[None]:
    try:
        yield
    except (tf.errors.OpError, AssertionError, ValueError, RuntimeError, IndexError) as error:
        raise UserError(f"{folder.state} is damaged. Delete it to start this job again.") from error


class TrainingState:
    """Saves weights, Adam's moments and the position as one checkpoint, so that they agree.

    Every worker reads it at the start, and only the chief `writes`.
    """

    def __init__(
        self, folder: JobDir, stepper: Stepper, interval_seconds: float, writes: bool
    ) -> None:
        self._folder = folder
        self._interval = interval_seconds
        self._writes = writes
        self._text = tf.Variable("", trainable=False)
        self._weights = tf.train.Checkpoint(weights=stepper.variables)
        everything = tf.train.Checkpoint(
            weights=stepper.variables, optimizers=stepper.optimizers, position=self._text
        )
        self._manager = tf.train.CheckpointManager(everything, str(folder.state), max_to_keep=1)
        self._saved_at = time.monotonic()
        self.position = Position()
        if self._manager.latest_checkpoint:
            with _reading_state(folder):
                restored = everything.restore(self._manager.latest_checkpoint)
                restored.assert_existing_objects_matched()
                self.position = Position(**json.loads(self._text.numpy()))

    def save(self) -> None:
        """Writes the checkpoint now."""
        if not self._writes:
            return
        self._text.assign(json.dumps(dataclasses.asdict(self.position)))
        with file_errors(self._folder.state):
            self._manager.save()
        # Only now: the checkpoint before this one may have named an earlier best epoch.
        self._folder.drop_best_weights(but_for_epoch=self.position.best_epoch)
        self._saved_at = time.monotonic()

    def save_if_due(self) -> None:
        """Writes the checkpoint if the last one is older than the interval."""
        if time.monotonic() - self._saved_at >= self._interval:
            self.save()

    def keep_as_best(self, score: float) -> None:
        """Sets this epoch's weights aside as the best so far."""
        self.position.best_epoch = len(self.position.history)
        self.position.best_score = score
        if self._writes:
            with file_errors(self._folder.state):
                self._weights.write(self._best_prefix())

    def restore_best(self) -> None:
        """Goes back to the weights that were set aside, if any were."""
        if self._writes and self.position.best_epoch:
            with _reading_state(self._folder):
                self._weights.read(self._best_prefix()).assert_existing_objects_matched()

    def _best_prefix(self) -> str:
        return str(self._folder.best_weights(self.position.best_epoch) / "weights")
