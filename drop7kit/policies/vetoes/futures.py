"""Imagined futures, which both vetoes play their candidate columns through.

Each future, or *scenario*, has its own reveals and next discs. They are seeded by the position
alone, and every candidate meets the same ones.
"""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray

from drop7kit.engine.cells import unpack
from drop7kit.engine.constants import after_move
from drop7kit.engine.draws import mixed
from drop7kit.engine.lockstep import Finished, Start, Turn, play_in_lockstep
from drop7kit.engine.moves import (
    DISC_ROW,
    POSITION_ROWS,
)
from drop7kit.simd.memory import Table

_WORD = 2**64

# (positions, their rise clock, the moves left of the horizon) -> a column for each
Continuation = Callable[[Table, int, int], ArrayLike]


class Futures(NamedTuple):
    seed_domain: int
    reveal_domain: int
    disc_domain: int
    scenarios: int
    horizon: int


class Rollouts(NamedTuple):
    """Each array is [candidate, scenario]."""

    points: NDArray[np.int64]
    clears: NDArray[np.int64]
    moves: NDArray[np.int64]
    survived: NDArray[np.bool_]
    last_positions: Table  # a column for each, in the same order
    last_clock: int  # of the survivors


def public_hash(root: Table, clock: int) -> int:
    """64-bit FNV-1a of a canonical position, scrambled."""
    state = 0xCBF29CE484222325
    for number in [*(unpack(root).ravel() + 1).tolist(), int(root[DISC_ROW, 0]), clock + 1]:
        state = (state ^ number) * 0x100000001B3 % _WORD
    state = (state ^ state >> 30) * 0xBF58476D1CE4E5B9 % _WORD
    state = (state ^ state >> 27) * 0x94D049BB133111EB % _WORD
    return state ^ state >> 31


def futures_seed(root: Table, clock: int, domain: int) -> int:
    state = public_hash(root, clock)
    return int(mixed([state ^ state >> 32 ^ domain])[0])


def roll_out(
    root: Table, clock: int, candidates: list[int], futures: Futures, continuation: Continuation
) -> Rollouts:
    """Play each candidate column of a canonical root, then the continuation, in every scenario.

    All the lines advance together. They stay in the root's frame, since reveals are dealt in
    reading order.
    """
    seed, shape = (
        futures_seed(root, clock, futures.seed_domain),
        (len(candidates), futures.scenarios),
    )
    start = Start(root, clock, futures.scenarios, seed ^ futures.reveal_domain)
    first_columns = np.repeat(candidates, futures.scenarios)

    def choose(turn: Turn) -> ArrayLike:
        left = futures.horizon - turn.move
        return continuation(turn.table, turn.clock, left) if turn.move else first_columns

    seeds = np.full(len(first_columns), seed ^ futures.disc_domain)
    ended = list(play_in_lockstep(seeds, futures.horizon, choose, start))
    order = np.concatenate([each.games for each in ended]).argsort()
    moves = np.concatenate([np.full(each.table.shape[1], each.moves) for each in ended])[order]
    table = np.hstack([each.table for each in ended])[:, order]
    totals = {name: each.reshape(shape) for name, each in Finished(table, 1).totals().items()}
    for _ in range(futures.horizon):
        clock = after_move(clock)
    counts = totals["score"], totals["clears"], moves.reshape(shape), totals["censored"]
    return Rollouts(*counts, table[:POSITION_ROWS], clock)
