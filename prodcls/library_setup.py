"""Keeps TensorFlow and the hub's client quiet, and TensorFlow from taking all of a GPU."""

import contextlib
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
        yield
