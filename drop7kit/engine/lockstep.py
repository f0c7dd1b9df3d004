"""Seeded games, many at a time.

Games that start together share a rise clock for life, so a policy can decide all their moves in
one batch. Playing, replaying and the vetoes' rollouts are the same loop. They differ in who names
the columns.
"""

from collections.abc import Callable, Iterator
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray

from drop7kit.engine.board import OPENING, PLANES, load_board, occupied
from drop7kit.engine.cascade import ALIVE
from drop7kit.engine.constants import (
    MOVES_PER_RISE,
    after_move,
)
from drop7kit.engine.draws import (
    UNSTRATIFIED,
    draw_disc,
    game_disc,
    game_reveal_key,
    load_bits,
    prepare_strata,
)
from drop7kit.engine.moves import (
    BOARD_CLEARS_ROW,
    CLEARS_ROW,
    COLUMN_ROW,
    DISC_ROW,
    FATE_ROW,
    HIDDEN_ROW,
    KEY_ROW,
    MOVE_ROWS,
    POINTS_ROW,
    REVEALS_ROW,
    RISES_ROW,
    SAMPLE_ROW,
    WAVE_POINTS_ROW,
    WAVES_ROW,
    play_moves,
)
from drop7kit.engine.scripts import Script
from drop7kit.simd.compiler import kernel
from drop7kit.simd.lanes import WORD_LANES, count_bits, maximum, where, which
from drop7kit.simd.memory import Table, load, store
from drop7kit.threads import stop_if_asked

# A table of games is a table of moves with these rows added.
GAME, SEED, CAP, LONGEST_CHAIN, DISCS_SEEN = range(MOVE_ROWS, MOVE_ROWS + 5)
_SUMMED = (POINTS_ROW, RISES_ROW, BOARD_CLEARS_ROW, WAVE_POINTS_ROW, CLEARS_ROW, REVEALS_ROW)
_TOTALS = DISCS_SEEN + 1
_EVENTS_A_MOVE = 64  # in a stratified game, whose reveals all have one key


class Start(NamedTuple):
    """Where games begin, if not at the opening."""

    position: Table
    clock: int
    # Imagined games may be stratified. Game i is then sample i mod `strata` of every draw, and
    # its seed is the key of its discs.
    strata: int = UNSTRATIFIED
    reveal_key: int = 0


class Turn(NamedTuple):
    """The games that are still going, before one of their moves."""

    table: Table  # row GAME holds each one's index among the seeds
    clock: int
    move: int

    @property
    def scores(self) -> NDArray[np.uint64]:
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
        score, rises, board_clears, wave_points, clears, reveals = table[_TOTALS:]
        return {
            "score": score,
            "moves": np.full(len(score), self.moves),
            "rises": rises,
            "board_clears": board_clears,
            "wave_points": wave_points,
            "clears": clears,
            "reveals": reveals,
            "longest_chain": table[LONGEST_CHAIN],
            "occupancy": table[DISCS_SEEN] / self.moves,
            "censored": table[FATE_ROW] == ALIVE,
        }


def play_in_lockstep(
    seeds: ArrayLike,
    caps: ArrayLike,
    choose: Callable[[Turn], ArrayLike],
    start: Start | None = None,
    script: Script | None = None,
) -> Iterator[Finished]:
    """Play from the opening, or from `start`. A full column ends a game, with fate ILLEGAL.

    A `script` takes the place of a lone game's seed, and caps it.
    """
    count = np.size(seeds)
    table = np.zeros((_TOTALS + len(_SUMMED), count), np.uint64)
    table[GAME], table[SEED], table[CAP] = np.arange(count), seeds, caps
    table[:PLANES], clock, move = OPENING, MOVES_PER_RISE, 0
    if start:
        table[:PLANES], clock = start.position[:PLANES], start.clock
    strata = start.strata if start else UNSTRATIFIED
    if start and strata:
        table[KEY_ROW], table[SAMPLE_ROW] = start.reveal_key, table[GAME] % strata
    _count_and_deal(table, move, strata)
    if start:
        table[DISC_ROW] = start.position[DISC_ROW]

    while table.shape[1]:
        stop_if_asked()
        if script:
            hidden = table[HIDDEN_ROW:MOVE_ROWS, 0]
            table[DISC_ROW], hidden[:] = script.discs[move], script.hidden_before(move, hidden)
            table[CAP] = np.minimum(table[CAP], len(script.discs))
        table[COLUMN_ROW] = choose(Turn(table, clock, move))
        play_moves(table, clock, strata, move * _EVENTS_A_MOVE if strata else 0)
        clock, move = after_move(clock), move + 1
        if _count_and_deal(table, move, strata):
            over = (table[FATE_ROW] != ALIVE) | (table[CAP] == move)
            yield Finished(table.compress(over, axis=1), move)
            table = table.compress(~over, axis=1)


@kernel("boolean(uint64[:, ::1], int64, int64)")
def _count_and_deal(table: Table, move: int, strata: int) -> bool:
    """Add the last move to the totals and deal the next. Returns whether any game is over."""
    any_over, prepared = 0, prepare_strata(strata)
    for at in range(0, table.shape[1], WORD_LANES):
        for index, row in enumerate(_SUMMED):
            total = load(table, _TOTALS + index, at, WORD_LANES) + load(table, row, at, WORD_LANES)
            store(table, _TOTALS + index, at, total)
        chain = load(table, LONGEST_CHAIN, at, WORD_LANES)
        store(table, LONGEST_CHAIN, at, maximum(chain, load(table, WAVES_ROW, at, WORD_LANES)))

        cap = load(table, CAP, at, WORD_LANES)
        over = (load(table, FATE_ROW, at, WORD_LANES) != ALIVE) | (cap == move)
        any_over |= which(over)
        discs = where(over, 0, count_bits(occupied(load_board(table, at))))
        store(table, DISCS_SEEN, at, load(table, DISCS_SEEN, at, WORD_LANES) + discs)

        seed = load_bits(table, SEED, at)
        if strata == UNSTRATIFIED:
            store(table, DISC_ROW, at, game_disc(seed, move))
            store(table, KEY_ROW, at, game_reveal_key(seed, move))
        else:
            event, sample = (seed & 0) + (move - 1), load_bits(table, SAMPLE_ROW, at)
            store(table, DISC_ROW, at, draw_disc(seed, event, sample, prepared))
    return any_over != 0
