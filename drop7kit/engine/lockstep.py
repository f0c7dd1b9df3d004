"""Seeded games, many at a time.

Games that start together share a rise clock for life, so a policy can decide all their moves in
one batch. Playing and replaying are the same loop; they differ in who names the columns.
"""

from collections.abc import Callable, Iterator
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray

from drop7kit.engine.batch import POSITION_ROWS, Batch
from drop7kit.engine.board import SIZE, SOLID, load_board, occupied
from drop7kit.engine.cascade import ALIVE, BOARD_CLEAR_POINTS, RISE_POINTS
from drop7kit.engine.compiler import kernel
from drop7kit.engine.draws import (
    EVENT_STEP,
    GAME_DISC_DOMAIN,
    REVEAL_DOMAIN,
    SAMPLE_STEP,
    UNSTRATIFIED,
    load_bits,
    mix32,
    scale,
)
from drop7kit.engine.lanes import WORD_LANES, count_bits, maximum, where, which
from drop7kit.engine.memory import Table, load, store
from drop7kit.engine.moves import (
    BOARD_CLEARS,
    CLEARS,
    COLUMN,
    DISC,
    FATE,
    KEY,
    MOVE_ROWS,
    MOVES_PER_RISE,
    POINTS,
    REVEALS,
    RISES,
    WAVES,
    after_move,
    play_moves,
)
from drop7kit.engine.position import Position
from drop7kit.threads import stop_if_asked

# A table of games is a table of moves with these rows added.
GAME, SEED, CAP, LONGEST_CHAIN, DISCS_SEEN = range(MOVE_ROWS, MOVE_ROWS + 5)
_SUMMED = (POINTS, RISES, BOARD_CLEARS, CLEARS, REVEALS)
_TOTALS = DISCS_SEEN + 1

_OPENING = Position.from_engine(bytes(SIZE * (SIZE - 1) * [0] + SIZE * [SOLID]), 1, MOVES_PER_RISE)


class Turn(NamedTuple):
    """The games that are still going, before one of their moves."""

    table: Table  # row GAME holds each one's index among the seeds
    clock: int
    move: int

    @property
    def scores(self) -> Table:
        """So far."""
        return self.table[_TOTALS]


class Finished(NamedTuple):
    """The games that ended, or reached their cap, on the same move."""

    table: Table
    moves: int

    @property
    def games(self) -> NDArray[np.int64]:
        return self.table[GAME].astype(np.int64)

    def totals(self) -> dict[str, NDArray[Any]]:
        table = self.table.astype(np.int64)
        score, rises, board_clears, clears, reveals = table[_TOTALS:]
        return {
            "score": score,
            "moves": np.full(len(score), self.moves),
            "rises": rises,
            "board_clears": board_clears,
            "wave_points": score - RISE_POINTS * rises - BOARD_CLEAR_POINTS * board_clears,
            "clears": clears,
            "reveals": reveals,
            "longest_chain": table[LONGEST_CHAIN],
            "occupancy": table[DISCS_SEEN] / self.moves,
            "censored": table[FATE] == ALIVE,
        }


def play_in_lockstep(
    seeds: ArrayLike,
    caps: ArrayLike,
    choose: Callable[[Turn], ArrayLike],
    start: Position | None = None,
) -> Iterator[Finished]:
    """Play from the opening, or from `start`. A full column ends a game, with fate ILLEGAL."""
    count = np.size(seeds)
    table = np.zeros((_TOTALS + len(_SUMMED), count), np.uint64)
    table[GAME], table[SEED], table[CAP] = np.arange(count), seeds, caps
    first = start or _OPENING
    table[:POSITION_ROWS], clock, move = Batch.of([first]).table, first.moves_until_rise, 0
    _count_and_deal(table, move)
    if start is not None:
        table[DISC] = start.next_disc

    while table.shape[1]:
        stop_if_asked()
        table[COLUMN] = choose(Turn(table, clock, move))
        play_moves(table, clock, UNSTRATIFIED, 0)
        clock, move = after_move(clock), move + 1
        if _count_and_deal(table, move):
            over = (table[FATE] != ALIVE) | (table[CAP] == move)
            yield Finished(table.compress(over, axis=1), move)
            table = table.compress(~over, axis=1)


@kernel("boolean(uint64[:, ::1], int64)")
def _count_and_deal(table: Table, move: int) -> bool:
    """Add the last move to the totals and deal the next. Returns whether any game is over."""
    any_over = 0
    for at in range(0, table.shape[1], WORD_LANES):
        for index, row in enumerate(_SUMMED):
            total = load(table, _TOTALS + index, at, WORD_LANES) + load(table, row, at, WORD_LANES)
            store(table, _TOTALS + index, at, total)
        chain = load(table, LONGEST_CHAIN, at, WORD_LANES)
        store(table, LONGEST_CHAIN, at, maximum(chain, load(table, WAVES, at, WORD_LANES)))

        cap = load(table, CAP, at, WORD_LANES)
        over = (load(table, FATE, at, WORD_LANES) != ALIVE) | (cap == move)
        any_over |= which(over)
        discs = where(over, 0, count_bits(occupied(load_board(table, at))))
        store(table, DISCS_SEEN, at, load(table, DISCS_SEEN, at, WORD_LANES) + discs)

        seed = load_bits(table, SEED, at)
        disc_bits = mix32(seed ^ (move + 1) * SAMPLE_STEP ^ GAME_DISC_DOMAIN)
        store(table, DISC, at, scale(disc_bits, SIZE) + 1)
        store(table, KEY, at, mix32(seed ^ (move + 1) * EVENT_STEP ^ REVEAL_DOMAIN))
    return any_over != 0
