"""Threads that stop soon after an interrupt.

Only the main thread receives an interrupt. Every compiled call is short, so between calls the
other threads look at a flag that the main thread raises.
"""

import threading
from collections.abc import Callable, Iterable
from concurrent.futures import CancelledError, ThreadPoolExecutor, as_completed
from contextvars import ContextVar
from typing import TypeVar

from numba import config

from drop7kit.arguments import whole_number

MOST_WORKERS = 1024
Task = TypeVar("Task")

# A thread obeys the flag of its own pool and those of the pools that started it.
_stop_flags: ContextVar[tuple[threading.Event, ...]] = ContextVar("stop_flags", default=())


def worker_count(workers: int | None) -> int:
    """`None` means every core that this process may use."""
    if workers is None:
        return int(config.NUMBA_DEFAULT_NUM_THREADS)
    return whole_number("workers", workers, 1, MOST_WORKERS)


def stop_if_asked() -> None:
    for flag in _stop_flags.get():
        if flag.is_set():
            raise CancelledError


def run_in_threads(work: Callable[[Task], object], tasks: Iterable[Task], workers: int) -> None:
    """Do every task. The first error or interrupt stops the rest and is raised."""
    if workers == 1:
        for task in tasks:
            stop_if_asked()
            work(task)
        return

    stop = threading.Event()
    flags = (*_stop_flags.get(), stop)
    remaining, next_task = iter(tasks), threading.Lock()

    def work_until_done() -> None:
        _stop_flags.set(flags)
        while True:
            stop_if_asked()
            with next_task:
                task = next(remaining, None)
            if task is None:
                return
            work(task)

    with ThreadPoolExecutor(workers, thread_name_prefix="drop7kit") as pool:
        try:
            for thread in as_completed([pool.submit(work_until_done) for _ in range(workers)]):
                thread.result()
        finally:
            stop.set()
