"""Audit 06's probes: where a decision's time goes, and how much of the tree is repeats."""

import hashlib
import time
from dataclasses import dataclass, field, replace
from functools import partial
from typing import Any

import numpy as np
import pandas as pd
from numba import carray
from numpy.typing import NDArray

from drop7kit.cohorts.cohort import run_cohort
from drop7kit.engine.board import PLANES
from drop7kit.engine.constants import after_move
from drop7kit.engine.moves import POSITION_ROWS
from drop7kit.leaves.fair.leaf import FairLeaf
from drop7kit.leaves.fair.weights import RISE_AWARE_WEIGHTS
from drop7kit.leaves.leaf import LEAF_SIGNATURE, CompiledLeaf
from drop7kit.leaves.learned.leaf import LearnedLeaf
from drop7kit.policies.baselines import LowestColumn
from drop7kit.policies.expectimax import REFERENCE, Expectimax, require_search
from drop7kit.policies.selective import SelectiveSearch
from drop7kit.positions.batch import Batch
from drop7kit.positions.position import Position
from drop7kit.probes.boards import searchable
from drop7kit.search.expansion import NO_MOVE, Expansion
from drop7kit.search.nodes import root_nodes
from drop7kit.search.tree import Search
from drop7kit.search.work import logical_work, worst_case_work
from drop7kit.simd.compiler import callback
from drop7kit.simd.memory import Table
from drop7kit.statistics.rows import replay_checked
from drop7kit.threads import map_in_threads, worker_count

_MOST_CENSUS_WORK = worst_case_work(5, 7)  # each thread holds a whole level in memory
# The signature hashes these games' positions in this order.
_SIGNATURE_SEEDS = [
    *(14, 24, 17, 1, 9, 10, 12, 7, 16, 26, 30, 31, 8, 20, 13, 35, 28, 18, 2, 15),
    *(5, 4, 6, 11, 25, 23, 21, 19, 34, 33, 32, 0, 36, 37, 38, 39, 27, 29, 3, 22),
]


@callback(LEAF_SIGNATURE)
def _free_leaf(_: int, __: int, count: int, ___: int, ____: int, out: int) -> None:
    carray(out, count, np.float64)[:] = 0


class _FreeLeaf(FairLeaf):
    """A leaf that does nothing."""

    def compiled(self) -> CompiledLeaf:
        return CompiledLeaf(_free_leaf().address, np.empty(0))


@dataclass(frozen=True)
class _TimedSearch(Search):
    last_plies: list[float] = field(default_factory=list)

    def last_ply(self, *arguments: Any, **keywords: Any) -> None:
        start = time.perf_counter()
        super().last_ply(*arguments, **keywords)
        self.last_plies.append(time.perf_counter() - start)


def time_split(boards: Any, search: Expectimax = REFERENCE) -> pd.DataFrame:
    """Milliseconds a decision, by part, and the speed-up if that part were free.

    The tree is the same under any leaf, so a leaf that does nothing shows what the moves cost.
    "Leaves" is the rest of the last ply: a leaf, its ceiling, and the moves played again for it.
    "Tables" is everything above the last ply: merging boards, backing values up, and Python.
    """
    search, positions = require_search(search), searchable(boards)
    (whole, last_ply), (_, moves) = (
        np.mean([_best_times(policy, position) for position in positions], axis=0)
        for policy in (search, replace(search, leaf=_FreeLeaf()))
    )
    parts = pd.Series({"leaves": last_ply - moves, "moves": moves, "tables": whole - last_ply})
    return pd.DataFrame(
        {
            "milliseconds": 1e3 * parts,
            "share": parts / whole,
            "speed_up_if_free": whole / (whole - parts),
        }
    )


def _best_times(policy: Expectimax, position: Position) -> NDArray[np.float64]:
    table, times = Batch.of([position]).table, []
    for _ in range(3):
        search, start = _TimedSearch(**vars(policy.search())), time.perf_counter()
        search.decide(table, position.moves_until_rise, policy.depth)
        times.append((time.perf_counter() - start, sum(search.last_plies)))
    return np.min(times, axis=0)


def census(boards: Any, search: Expectimax = REFERENCE, workers: int | None = None) -> pd.DataFrame:
    """A row of counts for each position's search, at its full depth.

    `lines` are the sampled moves of a search with no memo, `samples` those left once equal
    positions are merged, and `moves` those played once a move that reveals nothing is played once.
    `leaves` are the last ply's surviving samples; the other counts are of distinct boards among
    them, within one move's samples, one node's, and the whole decision's. `work` is logical work.
    """
    if require_search(search).worst_case_work > _MOST_CENSUS_WORK:
        raise ValueError(f"The census is for searches up to d5s7, and {search.label} is larger")
    threads = min(worker_count(workers), _MOST_CENSUS_WORK // search.worst_case_work)
    return pd.DataFrame(map_in_threads(partial(_count, search), searchable(boards), threads))


def _count(policy: Expectimax, position: Position) -> dict[str, int]:
    nodes, clock = root_nodes(Batch.of([position]).table)[0], position.moves_until_rise
    shallower_passes = logical_work(policy.search(), nodes, clock, policy.depth - 1)
    counts = dict.fromkeys(("lines", "samples", "moves"), 0)
    ways: NDArray[Any] = np.ones(1)  # how many lines reach each node
    for depth in range(policy.depth, 0, -1):
        level = policy.search().expand(nodes, clock, depth)
        samples = np.count_nonzero(level.edges != NO_MOVE, axis=(1, 2))
        counts["lines"] += int((ways * samples).sum())
        counts["samples"] += int(samples.sum())
        counts["moves"] += level.outcomes
        if depth > 1:
            lives = level.edges >= 0
            ways = np.bincount(level.edges[lives], ways.repeat(lives.sum(axis=(1, 2))))
            nodes, clock = level.children, after_move(clock)
    counts |= _distinct_boards(level)
    return counts | {"work": shallower_passes + counts["samples"] + counts["leaves"]}


def _distinct_boards(level: Expansion) -> dict[str, int]:
    """Children come board by board, so a board's number is a count of the changes before it."""
    planes, (_, columns, samples) = level.children[:PLANES], level.edges.shape
    numbers = np.concatenate([[0], (planes[:, 1:] != planes[:, :-1]).any(axis=0).cumsum(), [-1]])
    boards = numbers.astype(np.int32)[level.edges.clip(-1)]

    def distinct(group: int) -> int:
        ordered = np.sort(boards.reshape(-1, group), axis=1)
        changes = np.count_nonzero(ordered[:, 1:] != ordered[:, :-1])
        return int(changes + np.count_nonzero(ordered[:, 0] >= 0))

    return {
        "leaves": int(np.count_nonzero(boards >= 0)),
        "boards_by_move": distinct(samples),
        "boards_by_node": distinct(columns * samples),
        "boards": int(boards.max(initial=-1)) + 1,
    }


def signature() -> str:
    """One hash of every bit of many leaf and search values. It is the same on every processor."""
    games, turns = (
        run_cohort(LowestColumn(), 0, 40, store=False, progress=False).loc[_SIGNATURE_SEEDS],
        list[tuple[Table, int]](),
    )
    replay_checked(
        games, lambda turn, _: turns.append((turn.table[:POSITION_ROWS].copy(), turn.clock))
    )
    boards = Batch.joined(turns)
    positions, digest = boards.positions()[::60], hashlib.sha256()
    for leaf in (FairLeaf(), FairLeaf(roughness=-30, **RISE_AWARE_WEIGHTS), LearnedLeaf()):
        digest.update(leaf.values(boards).tobytes())
    searches = [REFERENCE, Expectimax(3, 7), Expectimax(2, 19), SelectiveSearch(3)]
    for policy in searches:
        for position in positions:
            digest.update(np.nan_to_num(policy.decide(position).values).tobytes())
    return digest.hexdigest()[:16]
