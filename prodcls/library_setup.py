"""Makes TensorFlow and the hub's client load quietly and quickly, and leave a GPU's memory free."""

import contextlib
import gc
import logging
import os
from collections.abc import Iterator

# Each is read once, when its library loads or first uses a GPU. The user's own values stand.
_ENVIRONMENT = {
    "TF_CPP_MIN_LOG_LEVEL": "3",
    "TF_FORCE_GPU_ALLOW_GROWTH": "true",
    "HF_HUB_VERBOSITY": "error",
    "HF_HUB_DISABLE_PROGRESS_BARS": "1",
}
# Imports make a million lasting objects, which the collector would search again and again.
_OBJECTS_BETWEEN_COLLECTIONS = 100_000


def _is_error(record: logging.LogRecord) -> bool:
    return record.levelno >= logging.ERROR


@contextlib.contextmanager
def libraries_set_up() -> Iterator[None]:
    """Applies the settings for the length of a block, and leaves the process as it was."""
    with contextlib.ExitStack() as undo:
        for name in _ENVIRONMENT.keys() - os.environ.keys():
            os.environ[name] = _ENVIRONMENT[name]
            undo.callback(os.environ.pop, name, None)
        for logger in map(logging.getLogger, ("tensorflow", "huggingface_hub")):
            logger.addFilter(_is_error)
            undo.callback(logger.removeFilter, _is_error)
        # TensorFlow logs through absl, which would configure a root logger that has no handler.
        if not logging.root.handlers and logging.lastResort:
            logging.root.addHandler(logging.lastResort)
            undo.callback(logging.root.removeHandler, logging.lastResort)
        if 0 < gc.get_threshold()[0] < _OBJECTS_BETWEEN_COLLECTIONS:
            undo.callback(gc.set_threshold, *gc.get_threshold())
            gc.set_threshold(_OBJECTS_BETWEEN_COLLECTIONS)
        yield
