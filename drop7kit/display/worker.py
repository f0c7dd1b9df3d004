"""Work in the background, with its progress and a Stop button, so that a panel stays alive."""

import threading
import time
from collections.abc import Callable
from concurrent.futures import Future, ThreadPoolExecutor, wait
from dataclasses import dataclass, field
from html import escape
from typing import Any

import ipywidgets as widgets

from drop7kit.display.widgets import Status, classed, set_visible
from drop7kit.threads import stopping_on

Report = Callable[[int, int | None], None]  # (how many parts are done, of how many if it is known)

_POOL = ThreadPoolExecutor(64, thread_name_prefix="drop7kit widget")
_PATIENCE = 0.002  # seconds: a result that is to hand is drawn with the click that asked for it
_REPORT_PAUSE = 0.4


@dataclass
class _Job:
    doing: str
    done: Callable[[Any], object]
    stop: threading.Event = field(default_factory=threading.Event)
    over: threading.Event = field(default_factory=threading.Event)
    began: float = field(default_factory=time.monotonic)
    reported: float = field(default_factory=time.monotonic)


class Worker(widgets.HBox):
    """One job at a time: starting another stops the first, and its result is never drawn.

    `meanwhile` draws what there is so far. With `resume`, a stopped job can be taken up again.
    """

    def __init__(
        self,
        status: Status,
        meanwhile: Callable[[], object] = lambda: None,
        resume: Callable[[], object] | None = None,
    ) -> None:
        self._status, self._meanwhile, self._resume = status, meanwhile, resume
        self._job: _Job | None = None
        self.text, self.button = widgets.HTML(), status.button("Stop", self._stop_or_resume)
        layout = {"display": "none", "align_items": "center"}
        super().__init__([self.text, self.button], layout=layout)
        classed(self, "worker")

    def start[Result](
        self, doing: str, work: Callable[[Report], Result], done: Callable[[Result], object]
    ) -> None:
        """`work` runs in another thread, and must change no widget. `done` draws its result."""
        with self._status.lock:
            self.cancel()
            job = self._job = _Job(doing, done)
            future = _POOL.submit(self._run, job, work)
            if not wait([future], _PATIENCE).done:
                self._show(f"<progress></progress>{escape(doing)}…", "Stop")
            future.add_done_callback(lambda _: self._finish(job, future))

    def cancel(self) -> None:
        with self._status.lock:
            if self._job:
                self._job.stop.set()
                self._job.over.set()
            self._job = None
            set_visible(self, False)

    def _run[Result](self, job: _Job, work: Callable[[Report], Result]) -> Result:
        with stopping_on(job.stop):
            return work(lambda done, total: self._report(job, done, total))

    def _report(self, job: _Job, done: int, total: int | None) -> None:
        if time.monotonic() - job.reported < _REPORT_PAUSE:
            return
        with self._status.acting():
            if job is self._job:
                self._show(
                    progress_text(job.doing, done, total, time.monotonic() - job.began), "Stop"
                )
                self._meanwhile()
            job.reported = time.monotonic()

    def _finish(self, job: _Job, future: Future[Any]) -> None:
        with self._status.acting():
            if job is self._job:
                self.cancel()
                job.done(future.result())

    def _stop_or_resume(self) -> None:
        if job := self._job:
            self.cancel()
            self._meanwhile()
            if self._resume:
                self._show(f"{escape(job.doing)}: stopped.", "Resume")
            else:
                self._status.say(f"{job.doing}: stopped.")
        elif self._resume:
            self._resume()

    def _show(self, text: str, button: str) -> None:
        self.text.value = f'<span class="tex2jax_ignore" role="status">{text}</span>'
        self.button.description = button
        set_visible(self, True)


def progress_text(doing: str, done: int, total: int | None, seconds: float) -> str:
    """A bar, and the time left at the pace so far. With no total there is only the count."""
    if not (done and total):
        return f"<progress></progress>{escape(doing)}: {done:,} so far"
    left = seconds * (total - done) / done
    time_left = f"{left / 60:.0f} min" if left >= 90 else f"{max(left, 1):.0f} s"
    bar = f'<progress value="{done}" max="{total}"></progress>'
    return f"{bar}{escape(doing)}: {done:,} of {total:,}, {time_left} left"


def wait_for(*workers: Worker) -> None:
    """Until none of these workers of one panel has a job. One job's end may begin another."""
    while True:
        with workers[0]._status.lock:
            jobs = [worker._job for worker in workers if worker._job]
        if not jobs:
            return
        jobs[0].over.wait()
