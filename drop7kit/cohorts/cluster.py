"""Playing a cohort on an existing dask cluster. Only the client touches the store."""

import math
import sys
import threading
import time
import uuid
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

from drop7kit.cohorts import asking
from drop7kit.cohorts.fingerprint import disagreement, mark, marks_differ
from drop7kit.cohorts.playing import COUNTS, PolicyError, Row, as_games, in_batches, play_rows
from drop7kit.notices import notify
from drop7kit.policies.baselines import LowestColumn
from drop7kit.policies.policy import Policy
from drop7kit.threads import stopping_on

CONNECT_SECONDS = 5
WAIT_FOR_WORKERS_SECONDS = 60
_POLL_SECONDS = 0.25
_SHARE_FOR_ASKING = 0.25  # of the cohort's time, beyond the first few seconds
_TASKS_PER_THREAD = 3  # in moving: enough that no worker idles, few enough to cancel at once

# On a worker: each cohort's stop flag, and the mark of each whose signature it has matched.
_stop_flags: dict[str, threading.Event] = {}
_marks: dict[str, str] = {}


class ClusterError(RuntimeError):
    """The cluster cannot play this cohort."""


def play_on_cluster(
    policy: Policy,
    seeds: Sequence[int],
    max_moves: int,
    address: str,
    own_threads: int,
    keep: Callable[[list[Row]], None],
) -> None:
    cohort, expected = uuid.uuid4().hex, signature(policy)
    inspection = _Inspection(policy, own_threads, keep)
    with _connected(address) as client:
        from distributed import as_completed

        threads = _wait_for_workers(client, address)
        _require_drop7kit(client)
        batches = in_batches(seeds, policy.games_at_once, threads)[::-1]
        running, finishing = set[Any](), as_completed(loop=client.loop)
        try:
            while batches or running:
                while batches and len(running) < _TASKS_PER_THREAD * threads:
                    task = (policy, batches.pop(), max_moves, cohort, expected)
                    running.add(future := client.submit(_play_batch, *task, pure=False))
                    finishing.add(future)
                with finishing.thread_condition:  # so that none finishes between look and wait
                    finishing.thread_condition.wait_for(finishing.has_ready, _POLL_SECONDS)
                if not finishing.has_ready():
                    threads = _wait_for_workers(client, address)
                for future in finishing.next_batch(block=False):
                    try:
                        played = future.result(timeout=CONNECT_SECONDS)
                    except TimeoutError:  # lost with its worker, and being played again
                        finishing.add(future)
                        continue
                    running.remove(future)
                    inspection.admit(*played)
        finally:
            if running and client.status == "running" and not isinstance(sys.exception(), OSError):
                _abandon(client, running, cohort, inspection)
    inspection.report()


@dataclass
class _Inspection:
    """A worker may hold an older copy of a user's module, so its games are put to the code here."""

    policy: Policy
    threads: int
    keep: Callable[[list[Row]], None]
    asked: int = 0
    positions: int = 0
    seconds: float = 0.0  # spent on asking
    began: float = field(default_factory=time.monotonic)

    @cached_property
    def _mark(self) -> str:
        return mark(self.policy)

    def admit(self, games: list[Row], worker: str, workers_mark: str) -> None:
        if self.policy.user_code:
            now = time.monotonic()
            allowed = asking.SECONDS + _SHARE_FOR_ASKING * (now - self.began) - self.seconds
            allowed = math.inf if marks_differ(workers_mark, self._mark) else allowed
            answers = asking.ask_again(self.policy, as_games(games), allowed, self.threads)
            if not answers.agree:
                raise ClusterError(
                    f"Worker {worker} was refused: its copy of {self.policy.label} picks other "
                    "columns than this one. Give it your present code, and restart it."
                )
            self.asked, self.positions = (
                self.asked + answers.asked,
                self.positions + answers.positions,
            )
            self.seconds += time.monotonic() - now
        self.keep(games)

    def report(self) -> None:
        if self.asked < self.positions:
            sample = asking.Answers(True, self.asked, self.positions)
            notify(f"{self.policy.label} agrees with the cluster's games on {sample}")


def signature(policy: Policy) -> str:
    """The policy's fingerprint and some games of the engine. A user's code goes with the task."""
    games = [row for rows in play_rows(LowestColumn(), range(8), 100) for row in rows]
    numbers = [*policy.fingerprint(), *(row[name] for row in games for name in COUNTS)]
    return " ".join(["cluster", *map(str, numbers)])


@contextmanager
def _connected(address: str) -> Iterator[Any]:
    try:
        from distributed import Client
    except ImportError:
        raise ImportError(
            'scheduler needs dask. In the drop7kit checkout, run: pip install ".[cluster]"'
        ) from None
    try:
        client = Client(address, timeout=CONNECT_SECONDS, set_as_default=False)
    except (OSError, ValueError) as error:
        raise ClusterError(f"No dask scheduler answers at {address}: {error}") from None
    try:
        yield client
    except Exception as error:
        if isinstance(error.__cause__, ImportError) and not isinstance(error, PolicyError):
            raise ClusterError(
                f"Your modules must be on every worker, and on the scheduler too: {error.__cause__}"
            ) from error
        if client.status == "running" and not isinstance(error, OSError):
            raise
        raise ClusterError(
            f"The scheduler at {address} was lost. Finished games are in the store: run again to "
            "play the rest."
        ) from error
    finally:
        with suppress(OSError):
            client.close(timeout=1)


def _wait_for_workers(client: Any, address: str) -> int:
    """How many threads the cluster has. Asking also shows whether the scheduler still answers."""
    deadline = None
    while True:
        if client.status != "running":
            raise ConnectionError(address)
        workers = client.nthreads(callback_timeout=4 * CONNECT_SECONDS)
        if workers:
            return int(sum(workers.values()))
        advice = f"has no workers. Start one with: dask worker {address}"
        if deadline is None:
            deadline = time.monotonic() + WAIT_FOR_WORKERS_SECONDS
            notify(f"the cluster {advice} (waiting up to {WAIT_FOR_WORKERS_SECONDS} s)")
        if time.monotonic() > deadline:
            raise ClusterError(f"The cluster at {address} {advice}")
        time.sleep(_POLL_SECONDS)


def _require_drop7kit(client: Any) -> None:
    """Name a worker that lacks drop7kit, since it could not even unpack a task."""

    def lacking(dask_worker: Any) -> str | None:
        from importlib.util import find_spec

        return None if find_spec("drop7kit") else f"{dask_worker.name} ({dask_worker.address})"

    for name in client.run(lacking, on_error="ignore").values():
        if name:
            raise ClusterError(f"Worker {name} does not have drop7kit installed")


def _abandon(client: Any, running: set[Any], cohort: str, inspection: _Inspection) -> None:
    """Dask cannot stop a task that has begun, so the workers are told to."""
    with suppress(OSError, ClusterError):
        finished = [future for future in running if future.status == "finished"]
        client.cancel([future for future in running if future not in finished])
        client.run(_stop, cohort, on_error="ignore", callback_timeout=1)
        for future in finished:
            inspection.admit(*future.result(timeout=1))


def _stop(cohort: str) -> None:
    _stop_flags.setdefault(cohort, threading.Event()).set()


def _play_batch(
    policy: Policy, seeds: Sequence[int], max_moves: int, cohort: str, expected: str
) -> tuple[list[Row], str, str]:
    """The games, this worker's name and its mark. It proves itself before its first game."""
    from distributed import get_worker

    name = f"{get_worker().name} ({get_worker().address})"
    with stopping_on(_stop_flags.setdefault(cohort, threading.Event())):
        if cohort not in _marks:
            if disagreement(expected, signature(policy)):
                code = "drop7kit, or its copy of your code," if policy.user_code else "drop7kit"
                raise ClusterError(
                    f"Worker {name} was refused: its {code} gives different results from this "
                    "one. Install the same version there, and restart it."
                )
            _marks[cohort] = mark(policy)
        games = [row for rows in play_rows(policy, seeds, max_moves) for row in rows]
        return games, name, _marks[cohort]
