"""Against a real scheduler and real workers, on 127.0.0.1."""

import importlib
import json
import os
import shutil
import signal
import socket
import subprocess
import sys

import pytest
from distributed import Client
from helpers import EXCEPTIONAL, HANG, ROOT, start_python, stored_lines, wait_until

import drop7kit as d7
from drop7kit.cohorts import cluster as cluster_module

pytestmark = pytest.mark.slow
POLICY = d7.Expectimax(3, 7)


class Cluster:
    def __init__(self, folder):
        self.folder, self.processes = folder, []
        file = folder / "scheduler.json"
        self.scheduler = self._start("scheduler", "--port", "0", "--scheduler-file", file)
        wait_until(lambda: file.exists() and file.read_text().rstrip().endswith("}"))
        self.address = json.loads(file.read_text())["address"]

    def _start(self, kind, *options, **environment):
        local = ["--host", "127.0.0.1", "--no-dashboard", "--dashboard-address", "127.0.0.1:0"]
        command = [sys.executable, "-m", "dask", kind, *map(str, options), *local]
        with (self.folder / f"{len(self.processes)}.log").open("w") as log:
            self.processes.append(
                subprocess.Popen(command, cwd=self.folder, env=os.environ | environment, stderr=log)
            )
        return self.processes[-1]

    def client(self):
        return Client(self.address, set_as_default=False)

    def add_worker(self, name, **environment):
        worker = self._start(
            "worker", self.address, "--no-nanny", "--nthreads", "1", "--name", name, **environment
        )
        with self.client() as client:
            wait_until(
                lambda: (
                    name in [each["name"] for each in client.scheduler_info()["workers"].values()]
                )
            )
        return worker


@pytest.fixture
def cluster(tmp_path):
    started = Cluster(tmp_path)
    yield started
    for process in started.processes:
        process.kill()
        process.wait()


def start_cohort(cluster, policy, games):
    return start_python(
        f"games = d7.run_cohort(d7.{policy!r}, 0, {games}, scheduler={cluster.address!r})\n"
        "print(games['score'].sum())"
    )


def test_rows_equal_those_from_threads(cluster, played):
    cluster.add_worker("one")
    weight = 3.0
    policies = {
        "cheap": (d7.LowestColumn(), 5000),
        "counters": (d7.RolloutVeto(horizon=2), 2),
        "learned": (d7.Expectimax(1, leaf=d7.LearnedLeaf()), 20),
        "function": (lambda position: position.legal_columns[-1], 70),
        "blend": (d7.Expectimax(2, leaf=d7.FairLeaf() + (lambda b, d, m, w=2.0: w * b[0, 0])), 5),
        "batch": (d7.Expectimax(1, leaf=d7.BatchLeaf(lambda b, d, m: -weight * b.sum((1, 2)))), 5),
        "leaf": (d7.Expectimax(2, leaf=lambda board, disc, clock: -weight * board.sum()), 5),
    }
    for name, (policy, games) in policies.items():
        remote = d7.run_cohort(policy, 0, games, 20, scheduler=cluster.address, name=name)
        assert d7.run_cohort(policy, 0, games, 20, name=name).equals(remote)
        assert played == []
        assert d7.run_cohort(policy, 0, games, 20, store=False).equals(remote)
        played.clear()
    with pytest.raises(d7.PolicyError, match=r"seed 0x00000000, move \d+.*chose 3"):
        d7.run_cohort(lambda position: 3, 0, 1, scheduler=cluster.address)


def test_a_killed_worker_costs_no_game(cluster, store):
    doomed, _ = cluster.add_worker("doomed"), cluster.add_worker("survivor")
    process = start_cohort(cluster, POLICY, 90)
    wait_until(lambda: len(stored_lines(store)) >= 10)
    doomed.kill()
    out, errors = process.communicate(timeout=HANG)
    assert out == f"{d7.run_cohort(POLICY, 0, 90, store=False)['score'].sum()}\n", errors


def test_a_lost_scheduler_is_reported_and_finished_games_are_kept(cluster, store):
    cluster.add_worker("one")
    process = start_cohort(cluster, POLICY, 100_000)
    wait_until(lambda: stored_lines(store))
    cluster.scheduler.kill()
    assert (
        f"ClusterError: The scheduler at {cluster.address} was lost"
        in process.communicate(timeout=HANG)[1]
    )
    assert len(d7.load_games(POLICY.label)) == len(stored_lines(store))


def test_an_interrupt_stops_even_the_games_that_have_begun(cluster):
    worker = cluster.add_worker("one")
    process = start_cohort(cluster, d7.Expectimax(6, 7), 50)  # each game would take many minutes
    with cluster.client() as client:
        wait_until(lambda: any(client.processing().values()))
        process.send_signal(signal.SIGINT)
        assert "KeyboardInterrupt: 0 of 50 games" in process.communicate(timeout=HANG)[1]
        assert client.submit(os.getpid).result(timeout=HANG / 4) == worker.pid
        assert not any(client.processing().values())


def test_a_worker_with_other_results_is_refused_by_name(cluster, tmp_path, store):
    shutil.copytree(ROOT / "drop7kit", tmp_path / "other" / "drop7kit")
    search = tmp_path / "other" / "drop7kit" / "policies" / "expectimax.py"
    search.write_text(
        search.read_text().replace("self.terminal_utility + ", "self.terminal_utility + 1 + ")
    )
    cluster.add_worker("stranger", PYTHONPATH=str(tmp_path / "other"))
    with pytest.raises(d7.ClusterError, match=r"Worker stranger .* was refused"):
        d7.run_cohort(POLICY, 0, 4, scheduler=cluster.address)
    assert stored_lines(store) == []


def test_a_worker_with_an_old_module_of_the_users_is_refused(cluster, tmp_path, store, monkeypatch):
    for folder, limit in (("old", 5), ("new", 4)):
        (tmp_path / folder).mkdir()
        (tmp_path / folder / "mine_on_cluster.py").write_text(EXCEPTIONAL.format(limit))
    cluster.add_worker("behind", PYTHONPATH=str(tmp_path / "old"))
    monkeypatch.syspath_prepend(tmp_path / "new")
    policy = importlib.import_module("mine_on_cluster").policy
    with pytest.raises(d7.ClusterError, match=r"on the scheduler too.*mine_on_cluster"):
        d7.run_cohort(policy, 0, 200, scheduler=cluster.address)
    shutil.copy(tmp_path / "old" / "mine_on_cluster.py", cluster.folder)
    for name in ("mine", None):
        with pytest.raises(d7.ClusterError, match=r"Worker behind .* picks other columns"):
            d7.run_cohort(policy, 0, 200, scheduler=cluster.address, name=name)
    assert stored_lines(store) == []


def test_a_cluster_with_no_workers_says_so(cluster, monkeypatch, capsys):
    monkeypatch.setattr(cluster_module, "WAIT_FOR_WORKERS_SECONDS", 1)
    with pytest.raises(d7.ClusterError, match="has no workers"):
        d7.run_cohort(POLICY, 0, 4, scheduler=cluster.address)
    assert "has no workers" in capsys.readouterr().err


def test_a_scheduler_that_cannot_be_reached():
    with socket.socket() as ours:  # a port that this test holds, and on which nothing listens
        ours.bind(("127.0.0.1", 0))
        with pytest.raises(d7.ClusterError, match="No dask scheduler answers"):
            d7.run_cohort(POLICY, 0, 4, scheduler=f"tcp://127.0.0.1:{ours.getsockname()[1]}")


def test_a_missing_extra_says_how_to_install_it(monkeypatch):
    monkeypatch.setitem(sys.modules, "distributed", None)
    with pytest.raises(ImportError, match=r'pip install ".\[cluster\]"'):
        d7.run_cohort(POLICY, 0, 4, scheduler="tcp://127.0.0.1:8786")
