"""The slow measurements of audit 06: `python bench/measure.py` saves data/benchmark.json.

It takes about four minutes, and needs an otherwise idle Linux machine. Each measurement runs in a
process of its own, since numba picks its instruction set at import and peak memory never falls.
Name some of the measurements to make only those again.
"""

import json
import os
import platform
import signal
import statistics
import subprocess
import sys
import tempfile
import threading
import time
from contextlib import suppress
from functools import partial
from pathlib import Path

import numba
from llvmlite.binding import get_host_cpu_name
from versus_peer import PEER_YARDSTICKS, speedup

import drop7kit as d7

ROOT = Path(__file__).parents[1]
SAVED = ROOT / "data" / "benchmark.json"
TUNED = (ROOT / "bench" / "positions.txt").read_text().splitlines()
BUILDS = {
    "native": {},
    "AVX2": {"NUMBA_CPU_NAME": "x86-64-v3", "NUMBA_CPU_FEATURES": ""},
    "generic": {"NUMBA_CPU_NAME": "generic"},
}
# Child processes keep their bytecode, as a user's do. Without it, each would add a second.
os.environ.pop("PYTHONDONTWRITEBYTECODE", None)
RUNS = {"native": (5, 3), "AVX2": (3, 1), "generic": (1, 1)}  # on the bench positions, and others


def apart(call: str, **environment: str):
    """Evaluate a call to this module in a new process."""
    code = f"from measure import *; print(json.dumps({call}))"
    run = [sys.executable, "-c", code]
    return json.loads(
        subprocess.check_output(run, cwd=ROOT / "bench", env=os.environ | environment)
    )


def seconds(work) -> float:
    start = time.perf_counter()
    work()
    return time.perf_counter() - start


def untuned(count: int) -> list[d7.Position]:
    """Positions of the reference's own games. No kernel was tuned on them."""
    games = d7.load_games("d4s5", 0x3DA40000, 64)
    return d7.probes.sample(d7.probes.game_positions(games), count).positions()


def peak_megabytes() -> float:
    """Not ru_maxrss, which a process inherits from its parent."""
    return int(Path("/proc/self/status").read_text().split("VmHWM:")[1].split()[0]) / 1024


def against_peer(runs: int, other_runs: int) -> dict:
    """The peer's cost is known on the bench positions. On others it is scaled by logical work."""
    others, ratios = untuned(24), {"bench": {}, "untuned": {}}
    for (depth, strata), cost in PEER_YARDSTICKS.items():
        search = d7.Expectimax(depth, strata)
        tuned_work, other_work = (
            d7.probes.logical_work(each, search)["work"].mean()
            for each in (list(map(d7.Position.parse, TUNED)), others)
        )
        sets = {
            "bench": (TUNED, cost, runs),
            "untuned": (list(map(str, others)), cost * other_work / tuned_work, other_runs),
        }
        for name, (lines, peer, times) in sets.items():
            measured = [speedup(lines, depth, strata, peer) for _ in range(times)]
            ratios[name][search.label] = statistics.median(measured)
    return ratios | {"signature": d7.probes.signature()}


def against_plain() -> dict:
    sys.path.insert(0, str(ROOT / "tests"))
    from plain import game, leaf, search

    fair, results = leaf.weighted(d7.FairLeaf().weights), {}
    for depth, count in ((1, 24), (2, 8), (3, 1)):
        for strata in (5, 7):
            policy, ours, plain = d7.Expectimax(depth, strata), 0.0, 0.0
            for position in untuned(count):
                arguments = (
                    game.from_grid(position.board),
                    position.next_disc,
                    position.moves_until_rise,
                )
                plain += seconds(partial(search.search, *arguments, fair, depth, strata))
                ours += min(seconds(partial(policy.decide, position)) for _ in range(3))
            results[policy.label] = {"plain": 1e3 * plain / count, "ours": 1e3 * ours / count}
    return results


def cohort(depth: int, strata: int, games: int, workers: int) -> dict:
    d7.run_cohort(d7.Expectimax(2), 0, 1, store=False)
    before, cpu = peak_megabytes(), time.process_time()
    wall = seconds(
        lambda: d7.run_cohort(
            d7.Expectimax(depth, strata), d7.COHORT_B, games, 60, workers, store=False
        )
    )
    return {
        "seconds": wall,
        "use": (time.process_time() - cpu) / wall / workers,
        "megabytes": (peak_megabytes() - before) / workers,
    }


def one_decision() -> dict:
    positions, results = list(map(d7.Position.parse, TUNED)), {}
    d7.Expectimax(2).decide(positions[0])
    before = peak_megabytes()
    for name, depth, workers, runs in (
        ("d4s7", 4, 1, 5),
        ("d4s7, two workers", 4, 2, 5),
        ("d5s7", 5, 1, 1),
    ):
        policy = d7.Expectimax(depth, 7)
        times = [
            sum(seconds(partial(policy.decide, p, workers)) for p in positions) for _ in range(runs)
        ]
        results[name] = {
            "milliseconds": 1e3 * statistics.median(times) / len(positions),
            "megabytes": peak_megabytes() - before,
        }
    deepest = [seconds(partial(d7.Expectimax(6, 7).decide, each)) for each in untuned(7)]
    return results | {
        "d6s7": {
            "milliseconds": 1e3 * statistics.mean(deepest),
            "megabytes": peak_megabytes() - before,
        }
    }


def interrupts() -> dict:
    """Seconds from the signal to the exception."""
    deepest = d7.Expectimax(6, 7)
    works = {
        "a d6s7 decision": lambda: deepest.decide(d7.FIXTURES["manual"]),
        "a d6s7 cohort": lambda: d7.run_cohort(deepest, 0, 8, store=False),
    }
    delays = dict.fromkeys(works, 0.0)
    for name, work in works.items():
        for after in (0.5, 0.9, 1.3):
            threading.Timer(after, os.kill, [os.getpid(), signal.SIGINT]).start()
            start = time.perf_counter()
            with suppress(KeyboardInterrupt):
                work()
            delays[name] = max(delays[name], time.perf_counter() - start - after)
    return delays


def start_up() -> dict:
    code = f"import drop7kit as d7; d7.Expectimax().decide(d7.Position.parse({TUNED[1]!r}))"
    with tempfile.TemporaryDirectory() as cache:
        run = partial(
            subprocess.run,
            [sys.executable, "-c", code],
            env=os.environ | {"NUMBA_CACHE_DIR": cache},
            check=True,
        )
        return {"cold": seconds(run), "warm": seconds(run)}


def policies() -> dict:
    """Milliseconds for one `decide`, on positions of real games."""
    learned, positions = d7.LearnedLeaf(), untuned(60)
    timed = [d7.Expectimax(*shape) for shape in ((1, 7), (2, 7), (3, 7), (4, 5), (4, 7), (5, 7))]
    timed += [d7.Expectimax(depth, 7, leaf=learned) for depth in (1, 2, 3)]
    factored = (2, 2), (2, 6), (3, 2), (3, 6), (4, 2)
    timed += [d7.Expectimax(depth, 7, reveal_samples=count) for depth, count in factored]
    timed += [d7.SelectiveSearch(3), d7.SelectiveSearch(), d7.RolloutVeto(), d7.TerminalVeto()]
    results = {}
    for policy in timed:
        policy.decide(d7.FIXTURES["routed"])
        results[policy.label] = 1e3 * statistics.mean(
            seconds(partial(policy.decide, p)) for p in positions
        )
    return results


def machine() -> str:
    name = next(
        line for line in Path("/proc/cpuinfo").read_text().splitlines() if "model name" in line
    )
    processor = f"{name.partition(': ')[2]} ({get_host_cpu_name()}), {os.cpu_count()} cores"
    return f"{processor}, Python {platform.python_version()}, numba {numba.__version__}"


MEASUREMENTS = {
    "machine": machine,
    "builds": lambda: {
        name: apart(f"against_peer(*{RUNS[name]})", **build) for name, build in BUILDS.items()
    },
    "time_split": lambda: d7.probes.time_split(untuned(48))["share"].to_dict(),
    "plain": lambda: apart("against_plain()"),
    "cohorts": lambda: {
        f"d4s{strata}": {
            workers: apart(f"cohort(4, {strata}, {games}, {workers})") for workers in (1, 2)
        }
        for strata, games in ((5, 24), (7, 12))
    },
    "decision": lambda: apart("one_decision()"),
    "interrupts": lambda: apart("interrupts()"),
    "start_up": start_up,
    "policies": lambda: apart("policies()"),
}

if __name__ == "__main__":
    saved = json.loads(SAVED.read_text()) if SAVED.exists() else {}
    for name in sys.argv[1:] or MEASUREMENTS:
        saved[name] = json.loads(
            json.dumps(MEASUREMENTS[name]()), parse_float=lambda x: float(f"{float(x):.4g}")
        )
        print(name, saved[name], flush=True)
        SAVED.write_text(json.dumps(saved, indent=1) + "\n")
