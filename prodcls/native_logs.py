"""Silences libraries that write to standard error from C++, and have no setting against it."""

import contextlib
import os
from collections.abc import Iterator

_STANDARD_ERROR = 2


@contextlib.contextmanager
def without_native_logs() -> Iterator[None]:
    """Discards all that the process writes to standard error, so keep the block short."""
    kept = os.dup(_STANDARD_ERROR)
    with open(os.devnull, "wb") as nowhere:  # noqa: PTH123
        os.dup2(nowhere.fileno(), _STANDARD_ERROR)
    try:
        yield
    finally:
        os.dup2(kept, _STANDARD_ERROR)
        os.close(kept)
