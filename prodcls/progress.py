"""Progress as a bar, or as log lines where several jobs share a terminal or a file."""

import contextlib
import logging
import sys
import time
from collections.abc import Callable, Iterator

import tqdm

_log = logging.getLogger(__name__)
_SECONDS_BETWEEN_LINES = 20
# Takes the seconds that are left of a job, those of a whole fold, and those of a last job.
TakePace = Callable[[float, float, float], None]


def format_duration(seconds: float) -> str:
    """Formats a time as whole seconds, whole minutes or tenths of hours."""
    if seconds < 100:
        return f"{seconds:.0f} s"
    return f"{seconds / 60:.0f} min" if seconds < 6000 else f"{seconds / 3600:.1f} h"


class Progress:
    """Reports how far a count has come and, if the total is known, the time remaining."""

    def __init__(self, label: str, unit: str, total: int | None = None, done: int = 0) -> None:
        self._label = label
        self._unit = unit
        self._total = total
        self._done = self._done_at_start = done
        self._started = self._reported = time.monotonic()

    def advance(self, count: int = 1) -> None:
        """Counts work as done, and reports if the last line is old enough."""
        self._done += count
        if time.monotonic() - self._reported >= _SECONDS_BETWEEN_LINES:
            self.report()

    def report(self, note: str = "") -> None:
        """Logs a line now, with an optional note."""
        self._reported = time.monotonic()
        line = f"{self._done:,} {self._unit}"
        if self._total is not None:
            pace = (self._reported - self._started) / max(1, self._done - self._done_at_start)
            left = format_duration(pace * (self._total - self._done))
            line = f"{self._done:,} of {self._total:,} {self._unit}"
            line += f", up to {left} left" if self._done < self._total else ""
        _log.info("%s: %s%s", self._label, f"{note}; " if note else "", line)


@contextlib.contextmanager
def progress_bar(label: str, unit: str, total: int) -> Iterator[Callable[[int], object]]:
    """Yields the function that advances it. Away from a terminal, it writes log lines."""
    if sys.stderr.isatty():
        with tqdm.tqdm(desc=label, unit=f" {unit}", total=total, smoothing=0.1) as bar:
            yield bar.update
    else:
        progress = Progress(label, unit, total)
        yield progress.advance
        progress.report()
