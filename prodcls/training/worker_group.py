"""The processes that train one member together. Most often there is just one."""

import contextlib
from collections.abc import Iterator

import tensorflow as tf

from prodcls.errors import JobError
from prodcls.training.hardware import default_strategy


class WorkerGroup:
    """The workers of one job. All take every step, and the chief alone scores and writes."""

    def __init__(
        self, strategy: tf.distribute.Strategy | None = None, is_chief: bool = True
    ) -> None:
        self.strategy = strategy or default_strategy()
        self.is_chief = is_chief
        self._has_others = isinstance(strategy, tf.distribute.MultiWorkerMirroredStrategy)

    @classmethod
    @contextlib.contextmanager
    def joined(cls, is_chief: bool) -> Iterator["WorkerGroup"]:
        """Joins the workers of TF_CONFIG, before any other use of TensorFlow."""
        try:
            workers = cls(tf.distribute.MultiWorkerMirroredStrategy(), is_chief)
            yield workers
            workers.gather(0)  # One that left early would look lost to the others.
        except tf.errors.OpError as error:
            raise JobError(
                f"The workers did not stay in touch ({type(error).__name__}: "
                f"{error.message.splitlines()[0][:200]}). Start them all again to resume."
            ) from error

    def gather(self, value: float) -> list[float]:
        """Waits for all, and returns their values with the chief's first."""
        if not self._has_others:
            return [value]
        own = self.strategy.experimental_distribute_values_from_function(
            lambda _: tf.constant([value], tf.float64)
        )
        return self.strategy.gather(own, axis=0).numpy().tolist()
