"""Spreads work that lets go of Python's lock over the cores."""

import functools
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from typing import Any, TypeVar

_Task = TypeVar("_Task")
_Result = TypeVar("_Result")
# Each thread has buffers of its own, and past this many Python's lock is the limit.
_MOST_THREADS = 16


@functools.cache
def _thread_count() -> int:
    import joblib  # Slow to import. It alone knows a container's share of the cores.

    return min(joblib.cpu_count(), _MOST_THREADS)


def map_on_cores(work: Callable[[_Task], _Result], tasks: Sequence[_Task]) -> Iterator[_Result]:
    """Works like `map`, on a thread for each core."""
    if len(tasks) == 1:
        yield work(tasks[0])
        return
    with ThreadPoolExecutor(_thread_count()) as pool:
        yield from pool.map(work, tasks)


def read_ahead(items: Iterator[_Task]) -> Iterator[_Task]:
    """Yields the items, while another thread makes the next one."""
    end = object()
    with ThreadPoolExecutor(1) as pool:
        coming: Future[Any] = pool.submit(next, items, end)
        while (item := coming.result()) is not end:
            coming = pool.submit(next, items, end)
            yield item
