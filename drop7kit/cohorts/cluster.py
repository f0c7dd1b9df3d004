"""Playing a cohort on an existing dask cluster. Only the client touches the store."""

import sys
import threading
import time
import uuid
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress
from typing import Any

from drop7kit.cohorts.fingerprint import disagreement
from drop7kit.cohorts.playing import COUNTS, Row, in_batches, play_rows
from drop7kit.notices import notify
from drop7kit.policies.baselines import LowestColumn
from drop7kit.policies.policy import Policy
from drop7kit.threads import stopping_on

CONNECT_SECONDS = 5
WAIT_FOR_WORKERS_SECONDS = 60
_POLL_SECONDS = 0.25
_TASKS_PER_THREAD = 3  # in moving: enough that no worker idles, few enough to cancel at once

# On a worker: each cohort's stop flag, and the cohorts whose signature it has matched.
_stop_flags: dict[str, threading.Event] = {}
_trusted: set[str] = set()


class ClusterError(RuntimeError):
    """The cluster cannot play this cohort."""


def play_on_cluster(
    policy: Policy,
    seeds: Sequence[int],
    max_moves: int,
    address: str,
    keep: Callable[[list[Row]], None],
) -> None:
    cohort, expected = uuid.uuid4().hex, signature(policy)
    with _connected(address) as client:
        threads = _wait_for_workers(client, address)
        _require_drop7kit(client)
        batches = in_batches(seeds, policy.games_at_once, threads)[::-1]
        running: list[Any] = []
        try:
            while batches or running:
                while batches and len(running) < _TASKS_PER_THREAD * threads:
                    task = (policy, batches.pop(), max_moves, cohort, expected)
                    running.append(client.submit(_play_batch, *task, pure=False))
                if not _collect(running, keep):
                    threads = _wait_for_workers(client, address)
        finally:
            if running and client.status == "running" and not isinstance(sys.exception(), OSError):
                _abandon(client, running, cohort, keep)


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


def _collect(running: list[Any], keep: Callable[[list[Row]], None]) -> bool:
    """Keep the batches that finish within a moment. Returns whether any did."""
    deadline = time.monotonic() + _POLL_SECONDS
    while not (done := [each for each in running if each.done()]) and time.monotonic() < deadline:
        time.sleep(0.005)
    for future in done:
        # A result that was lost with its worker is played again; look for it next time.
        with suppress(TimeoutError):
            keep(future.result(timeout=CONNECT_SECONDS))
            running.remove(future)
    return bool(done)


def _abandon(
    client: Any, running: list[Any], cohort: str, keep: Callable[[list[Row]], None]
) -> None:
    """Dask cannot stop a task that has begun, so the workers are told to."""
    with suppress(OSError):
        finished = [future for future in running if future.status == "finished"]
        client.cancel([future for future in running if future not in finished])
        client.run(_stop, cohort, on_error="ignore", callback_timeout=1)
        for future in finished:
            keep(future.result(timeout=1))


def _stop(cohort: str) -> None:
    _stop_flags.setdefault(cohort, threading.Event()).set()


def _play_batch(
    policy: Policy, seeds: Sequence[int], max_moves: int, cohort: str, expected: str
) -> list[Row]:
    """Every worker proves itself before its first game, so one that joins late does too."""
    from distributed import get_worker

    with stopping_on(_stop_flags.setdefault(cohort, threading.Event())):
        if cohort not in _trusted and disagreement(expected, signature(policy)):
            worker = get_worker()
            raise ClusterError(
                f"Worker {worker.name} ({worker.address}) was refused: its drop7kit gives "
                "different results from this one. Install the same version there."
            )
        _trusted.add(cohort)
        return [row for rows in play_rows(policy, seeds, max_moves) for row in rows]
