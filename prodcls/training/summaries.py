"""What training writes for TensorBoard."""

import dataclasses
from collections.abc import Mapping
from pathlib import Path

import tensorflow as tf
from tensorboard.plugins.hparams import api as hparams

from prodcls.config import Settings


class SummaryWriter:
    """Writes a job's settings and curves for TensorBoard. With no folder, it writes nothing."""

    def __init__(self, folder: Path | None, settings: Settings, step: int) -> None:
        self._writer = tf.summary.create_noop_writer()
        if folder is None:
            return
        self._writer = tf.summary.create_file_writer(str(folder))
        values = {
            name: ",".join(value) if isinstance(value, tuple) else value
            for name, value in dataclasses.asdict(settings).items()
        }
        rows = "".join(f"|{name}|`{value}`|\n" for name, value in values.items())
        with self._writer.as_default(step):
            hparams.hparams(values)
            tf.summary.text("settings", f"|setting|value|\n|-|-|\n{rows}")

    def write(self, step: int, scalars: Mapping[str, float]) -> None:
        """Adds one point to each of these curves."""
        with self._writer.as_default(step):
            for name, value in scalars.items():
                tf.summary.scalar(name, value)
        self._writer.flush()

    def close(self) -> None:
        """Closes the log file."""
        self._writer.close()
