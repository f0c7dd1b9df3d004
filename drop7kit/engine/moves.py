"""Playing a table of moves in place: what games, rollouts and films use of `cascade.py`."""

import numpy as np

from drop7kit.engine import flights
from drop7kit.engine.board import PLANES, load_board
from drop7kit.engine.cascade import ILLEGAL, Chance, Lengths, finish, land
from drop7kit.engine.compiler import helper, kernel
from drop7kit.engine.draws import prepare_strata
from drop7kit.engine.flights import ORIGIN, TOTALS, lanes_before, lists_in, read, thread_room, unit
from drop7kit.engine.lanes import WORD_LANES, lane_numbers, spread
from drop7kit.engine.memory import Table, load, store

MOVES_PER_RISE = 5

# The rows of a table of moves. The first four are the board's planes, which the move replaces.
DISC, KEY, SAMPLE, COLUMN = range(PLANES, PLANES + 4)  # what the caller fills in
POINTS, FATE, REVEALS, CLEARS, WAVES, RISES, BOARD_CLEARS = range(COLUMN + 1, COLUMN + 8)
MOVE_ROWS = BOARD_CLEARS + 1

_COUNTS = (  # in the order of their rows
    flights.POINTS,
    flights.FATE,
    flights.REVEALS,
    flights.CLEARS,
    flights.WAVES,
    flights.RISES,
    flights.BOARD_CLEARS,
)
_AT_ONCE = 512  # few enough to stay in the cache


def after_move(moves_until_rise: int) -> int:
    """The rise clock one move later."""
    return moves_until_rise - 1 or MOVES_PER_RISE


def play_moves(moves: Table, moves_until_rise: int, strata: int, first_event: int) -> None:
    """Play every move of the table. One in a full column changes nothing, and is ILLEGAL."""
    _play_moves(thread_room(), moves, moves_until_rise, strata, first_event)


def film_move(moves: Table, moves_until_rise: int, strata: int, film: Table) -> None:
    """Play a table of one move, and record its stages."""
    _film_move(thread_room(), moves, moves_until_rise, strata, film)


@kernel("void(uint64[:, ::1], uint64[:, ::1], int64, int64, int64)")
def _play_moves(room: Table, moves: Table, clock: int, strata: int, first_event: int) -> None:
    chance = Chance(prepare_strata(strata), first_event, False)
    for first in range(0, moves.shape[1], _AT_ONCE):
        stop = min(first + _AT_ONCE, moves.shape[1])
        _put_back(room, _play(room, moves, first, stop, clock, chance, None), moves, first, stop)


@kernel("void(uint64[:, ::1], uint64[:, ::1], int64, int64, uint64[:, ::1])")
def _film_move(room: Table, moves: Table, clock: int, strata: int, film: Table) -> None:
    _play(room, moves, 0, 1, clock, Chance(prepare_strata(strata), 0, False), film)


@helper
def _play(
    room: Table, moves: Table, first: int, stop: int, clock: int, chance: Chance, film: Table
) -> int:
    lists, lengths = lists_in(room), Lengths(0, 0)
    for start in range(first, stop, WORD_LANES):
        origin = (
            read(load(moves, KEY, start, WORD_LANES), flights.KEY)
            + load(moves, SAMPLE, start, WORD_LANES) * unit(flights.SAMPLE)
            + (lane_numbers(WORD_LANES) + (start - first)) * unit(flights.MOVE)
        )
        disc, column = load(moves, DISC, start, WORD_LANES), load(moves, COLUMN, start, WORD_LANES)
        board, in_use = load_board(moves, start), lanes_before(stop, start)
        lengths = land(lists, lengths, board, disc, column, origin, in_use, film)
    return finish(lists, lengths, clock, chance, film)


@helper
def _put_back(room: Table, played: int, moves: Table, first: int, stop: int) -> None:
    """The totals go back as one word, in row POINTS, and are taken apart there."""
    settled = lists_in(room).settled
    for start in range(first, stop, WORD_LANES):
        store(moves, POINTS, start, spread(ILLEGAL, np.uint64, WORD_LANES) * unit(flights.FATE))
    for at in range(played):
        move = np.uint64(first) + read(settled[ORIGIN, at], flights.MOVE)
        for plane in range(PLANES):
            moves[plane, move] = settled[plane, at]
        moves[POINTS, move] = settled[TOTALS, at]
    for start in range(first, stop, WORD_LANES):
        totals = load(moves, POINTS, start, WORD_LANES)
        for index, field in enumerate(_COUNTS):
            store(moves, POINTS + index, start, read(totals, field))
