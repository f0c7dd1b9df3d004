"""From the moves of self-play to boards and the values that they should have had."""

from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from drop7kit.cohorts.seeds import TRAINING_SEEDS
from drop7kit.engine.board import PLANES
from drop7kit.engine.lockstep import GAME, Turn
from drop7kit.leaves.learned.network import DISCOUNT, SCALE
from drop7kit.simd.memory import Floats, Table

CLOCK = PLANES  # examples are a table of planes, with the rise clock in this row


class Examples(NamedTuple):
    boards: Table
    targets: Floats  # as a share of SCALE
    surprises: Floats  # likewise: each target less what the leaf that played had said
    points: int
    games: int  # that ended


def joined(several: Iterable[Examples]) -> Examples:
    boards, targets, surprises, points, games = zip(*several, strict=True)
    return Examples(
        np.hstack(boards), np.hstack(targets), np.hstack(surprises), sum(points), sum(games)
    )


def game_seeds(seed: int, batch: int, games: int) -> range:
    first = (seed * 0x1000000 + batch * games) % (len(TRAINING_SEEDS) // games * games)
    return TRAINING_SEEDS[first : first + games]


def with_clock(positions: Table, clock: int) -> Table:
    return np.vstack([positions[:PLANES], np.full(positions.shape[1], clock, np.uint64)])


class _Step(NamedTuple):
    games: NDArray[np.int64]
    boards: Table
    estimate: Floats  # the leaf's, before the disc is known
    best: Floats  # the search's
    followed: NDArray[np.bool_]  # whether the best column was played


@dataclass
class Steps:
    """The moves of a batch of games."""

    games: int
    trace_decay: float
    exploration: float  # the share of moves that take the second-best column
    random: np.random.Generator
    _steps: list[_Step] = field(default_factory=list)

    def play(
        self, turn: Turn, columns: NDArray[np.intp], values: Floats, best: Floats, estimate: Floats
    ) -> NDArray[np.intp]:
        """Record a move, and return the columns to play. It changes `columns` and `values`."""
        followed = self.random.random(len(columns)) >= self.exploration
        explorers = np.flatnonzero(~followed)
        values[columns[explorers], explorers] = -1  # below any legal column, above a full one
        columns[explorers] = values[:, explorers].argmax(axis=0)
        games, boards = turn.table[GAME].astype(np.int64), with_clock(turn.table, turn.clock)
        self._steps.append(_Step(games, boards, estimate, best, followed))
        return columns

    def examples(self) -> tuple[Table, Floats, Floats]:
        """λ-returns. The search has averaged over the reveals, so only surprises go back."""
        surprise, targets = np.zeros(self.games), []
        for step in reversed(self._steps):
            later = self.trace_decay * step.followed * surprise[step.games]
            targets.append(DISCOUNT * (step.best + later))
            surprise[step.games] = targets[-1] - step.estimate
        _, boards, estimates, *_ = (np.hstack(each) for each in zip(*self._steps, strict=True))
        found = np.concatenate(targets[::-1])
        return boards, found / SCALE, (found - estimates) / SCALE
