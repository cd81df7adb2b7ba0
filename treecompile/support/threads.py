"""Threads for work that NumPy, pandas or compiled code does without holding the GIL."""

import os
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager


def usable_cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


@contextmanager
def thread_pool(threads: int | None = None) -> Iterator[ThreadPoolExecutor]:
    """Open a pool, by default of one thread for each core. An error cancels the waiting tasks."""
    pool = ThreadPoolExecutor(threads or usable_cores())
    try:
        yield pool
    finally:
        pool.shutdown(cancel_futures=True)
