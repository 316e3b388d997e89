"""Spreads work that lets go of Python's lock over the cores."""

import contextlib
import functools
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from typing import Any, TypeVar

_Task = TypeVar("_Task")
_Result = TypeVar("_Result")
# Each thread has buffers of its own, and past this many Python's lock is the limit.
MOST_THREADS = 16


@functools.cache
def _core_count() -> int:
    import joblib  # Slow to import. It alone knows a container's share of the cores.

    return joblib.cpu_count()


def map_on_cores(
    work: Callable[[_Task], _Result], tasks: Sequence[_Task], most_threads: int = MOST_THREADS
) -> Iterator[_Result]:
    """Works like `map`, on a thread for each core."""
    if len(tasks) == 1 or most_threads == 1:
        yield from map(work, tasks)
        return
    with ThreadPoolExecutor(min(_core_count(), most_threads)) as pool:
        yield from pool.map(work, tasks)


def read_ahead(items: Iterator[_Task]) -> Iterator[_Task]:
    """Yields the items, while another thread makes the next one."""
    end = object()
    with ThreadPoolExecutor(1) as pool:
        coming: Future[Any] = pool.submit(next, items, end)
        while (item := coming.result()) is not end:
            coming = pool.submit(next, items, end)
            yield item


@contextlib.contextmanager
def in_background(work: Callable[[], _Result]) -> Iterator[Future[_Result]]:
    """Calls `work` on another thread. The block's end waits for it, and raises its error."""
    with ThreadPoolExecutor(1) as pool:
        future = pool.submit(work)
        yield future
        future.result()
