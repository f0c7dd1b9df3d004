"""Imagined futures, which both vetoes play their candidate columns through.

Each future, or *scenario*, has its own reveals and next discs. They are seeded by the position
alone, and every candidate meets the same ones.
"""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray

from drop7kit.engine.board import unpack
from drop7kit.engine.cascade import ALIVE
from drop7kit.engine.constants import after_move
from drop7kit.engine.draws import draw_disc, load_bits, mixed, prepare_strata
from drop7kit.engine.moves import (
    CLEARS_ROW,
    COLUMN_ROW,
    DISC_ROW,
    FATE_ROW,
    KEY_ROW,
    MOVE_ROWS,
    POINTS_ROW,
    POSITION_ROWS,
    SAMPLE_ROW,
    play_moves,
)
from drop7kit.simd.compiler import kernel
from drop7kit.simd.lanes import WORD_LANES, spread, which
from drop7kit.simd.memory import Table, load, store
from drop7kit.threads import stop_if_asked

_LINE, _POINTS, _CLEARS, _MOVES = range(MOVE_ROWS, MOVE_ROWS + 4)
_EVENTS_PER_STEP = 64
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
    lines = np.zeros((_MOVES + 1, shape[0] * shape[1]), np.uint64)
    lines[:POSITION_ROWS], lines[KEY_ROW] = root[:POSITION_ROWS], seed ^ futures.reveal_domain
    lines[_LINE] = np.arange(lines.shape[1])
    lines[SAMPLE_ROW], lines[COLUMN_ROW] = (
        lines[_LINE] % futures.scenarios,
        np.repeat(candidates, shape[1]),
    )
    results = lines.copy()
    for step in range(futures.horizon):
        stop_if_asked()
        if step:
            lines[COLUMN_ROW] = continuation(lines, clock, futures.horizon - step)
        play_moves(lines, clock, futures.scenarios, step * _EVENTS_PER_STEP)
        any_ended = _count_and_deal(lines, step, seed ^ futures.disc_domain, futures.scenarios)
        clock = after_move(clock)
        if any_ended:
            results[:, lines[_LINE]] = lines
            lines = lines.compress(lines[FATE_ROW] == ALIVE, axis=1)
            if not lines.size:
                break
    results[:, lines[_LINE]] = lines
    points, clears, moves = results[_POINTS:].astype(np.int64).reshape(-1, *shape)
    survived = (results[FATE_ROW] == ALIVE).reshape(shape)
    return Rollouts(points, clears, moves, survived, results[:POSITION_ROWS], clock)


@kernel("boolean(uint64[:, ::1], int64, int64, int64)")
def _count_and_deal(lines: Table, step: int, disc_key: int, scenarios: int) -> bool:
    """Add the last move to the totals and deal the next. Returns whether any line has ended."""
    strata, any_ended = prepare_strata(scenarios), 0
    key, event = spread(disc_key, np.uint32, WORD_LANES), spread(step, np.uint32, WORD_LANES)
    for at in range(0, lines.shape[1], WORD_LANES):
        for total, row in ((_POINTS, POINTS_ROW), (_CLEARS, CLEARS_ROW)):
            gain = load(lines, row, at, WORD_LANES)
            store(lines, total, at, load(lines, total, at, WORD_LANES) + gain)
        store(lines, _MOVES, at, load(lines, _MOVES, at, WORD_LANES) + 1)
        store(lines, DISC_ROW, at, draw_disc(key, event, load_bits(lines, SAMPLE_ROW, at), strata))
        any_ended |= which(load(lines, FATE_ROW, at, WORD_LANES) != ALIVE)
    return any_ended != 0
