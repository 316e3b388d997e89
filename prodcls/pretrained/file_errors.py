"""Makes TensorFlow's failures to write, as on a full disk, read like Python's own."""

import contextlib
from collections.abc import Iterator
from pathlib import Path

import tensorflow as tf


@contextlib.contextmanager
def file_errors(destination: Path) -> Iterator[None]:
    """Raises an OSError that names `destination`, for a block that only writes files."""
    try:
        yield
    except tf.errors.OpError as error:
        # TensorFlow puts the system's reason last, after the name of a temporary file.
        reason = error.message.strip().partition("\n")[0].rpartition("; ")[2].partition(" [Op:")[0]
        raise OSError(f"Could not write {destination}: {reason}.") from error
