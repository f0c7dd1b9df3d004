"""Games of the one-move search, turned into boards and the values that they should have had."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from drop7kit.engine.board import PLANES
from drop7kit.engine.lockstep import GAME, Turn, play_in_lockstep
from drop7kit.leaves.leaf import Leaf
from drop7kit.leaves.learned.network import DISCOUNT, SCALE
from drop7kit.policies.expectimax import Expectimax
from drop7kit.simd.memory import Table

CLOCK = PLANES  # examples are a table of planes, with the rise clock in this row
TRACE_DECAY = 0.2
EXPLORATION = 0.05  # the share of moves that take the second-best column
MOVE_CAP = 300


class Examples(NamedTuple):
    boards: Table
    targets: NDArray[np.float64]  # as a share of SCALE
    mean_score: float


class _Step(NamedTuple):
    games: NDArray[np.int64]
    boards: Table
    estimate: NDArray[np.float64]  # the leaf's, before the disc is known
    best: NDArray[np.float64]  # the search's, with the disc that came
    followed: NDArray[np.bool_]  # whether the best column was played


def self_play(leaf: Leaf, seeds: Sequence[int], random: np.random.Generator) -> Examples:
    search, steps = Expectimax(depth=1, strata=7, leaf=leaf).search(), []

    def choose(turn: Turn) -> NDArray[np.intp]:
        columns, values = search.decide(turn.table, turn.clock, 1)
        best = values.max(axis=0)
        explorers = np.flatnonzero(random.random(len(columns)) < EXPLORATION)
        values[columns[explorers], explorers] = -1  # below any legal column, above a full one
        columns[explorers] = values[:, explorers].argmax(axis=0)
        followed = np.ones(len(columns), bool)
        followed[explorers] = False

        boards, estimate = turn.table[: CLOCK + 1].copy(), leaf.table_values(turn.table, turn.clock)
        boards[CLOCK] = turn.clock
        steps.append(_Step(turn.table[GAME].astype(np.int64), boards, estimate, best, followed))
        return columns

    score = sum(
        int(over.totals()["score"].sum()) for over in play_in_lockstep(seeds, MOVE_CAP, choose)
    )
    boards = np.hstack([step.boards for step in steps])
    return Examples(boards, _targets(steps, len(seeds)) / SCALE, score / len(seeds))


def _targets(steps: list[_Step], games: int) -> NDArray[np.float64]:
    """λ-returns. The search has averaged over the reveals, so only surprises are passed back."""
    surprise, targets = np.zeros(games), []
    for step in reversed(steps):
        target = DISCOUNT * (step.best + TRACE_DECAY * step.followed * surprise[step.games])
        surprise[step.games] = target - step.estimate
        targets.append(target)
    return np.concatenate(targets[::-1])
