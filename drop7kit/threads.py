"""Threads that stop soon after an interrupt.

Only the main thread receives an interrupt. Every compiled call is short, so between calls the
other threads look at a flag that the main thread raises.
"""

import threading
from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import CancelledError, ThreadPoolExecutor, wait
from contextlib import contextmanager, suppress
from contextvars import ContextVar

from drop7kit.arguments import whole_number
from drop7kit.simd.compiler import thread_limit

MOST_WORKERS = 1024

# A thread obeys the flag of its own pool and those of the pools that started it.
_stop_flags: ContextVar[tuple[threading.Event, ...]] = ContextVar("stop_flags", default=())
# Threads start when first needed and then stay, with their tables warm. The caller works too.
_POOL = ThreadPoolExecutor(MOST_WORKERS, thread_name_prefix="drop7kit")


def worker_count(workers: int | None) -> int:
    """`None` means every core, or NUMBA_NUM_THREADS if that is set."""
    if workers is None:
        return thread_limit()
    return whole_number("workers", workers, 1, MOST_WORKERS)


def stop_if_asked() -> None:
    for flag in _stop_flags.get():
        if flag.is_set():
            raise CancelledError


@contextmanager
def stopping_on(*flags: threading.Event) -> Iterator[None]:
    """Within this block, `stop_if_asked` obeys these flags."""
    token = _stop_flags.set(flags)
    try:
        yield
    finally:
        _stop_flags.reset(token)


def run_in_threads[Task](
    work: Callable[[Task], object], tasks: Iterable[Task], workers: int
) -> None:
    """Do every task. The first error or interrupt stops the rest and is raised."""
    if workers == 1:
        for task in tasks:
            stop_if_asked()
            work(task)
        return

    stop = threading.Event()
    flags = (*_stop_flags.get(), stop)
    remaining, next_task = iter(tasks), threading.Lock()

    def take_task() -> Task | None:
        with next_task:
            return next(remaining, None)

    def work_until_done() -> None:
        try:
            # A stop that another thread asked for is not this thread's error.
            with stopping_on(*flags), suppress(CancelledError):
                run_in_threads(work, iter(take_task, None), 1)
        except BaseException:
            stop.set()
            raise

    others = [_POOL.submit(work_until_done) for _ in range(workers - 1)]
    try:
        work_until_done()
        for thread in others:
            if not thread.cancel():
                thread.result()
    finally:
        stop.set()
        wait([thread for thread in others if not thread.cancel()])
    stop_if_asked()


def map_in_threads[Task, Result](
    work: Callable[[Task], Result], tasks: Sequence[Task], workers: int | None
) -> list[Result]:
    """The result of each task, in order."""
    results: dict[int, Result] = {}

    def keep(index: int) -> None:
        results[index] = work(tasks[index])

    run_in_threads(keep, range(len(tasks)), min(worker_count(workers), len(tasks) or 1))
    return [results[index] for index in range(len(tasks))]
