"""Playing a table of moves in place: what games, rollouts and `step` use of `cascade.py`."""

import numpy as np

from drop7kit.engine import move_lists
from drop7kit.engine.board import PLANES, load_board
from drop7kit.engine.cascade import ILLEGAL, Chance, Lengths, finish, land
from drop7kit.engine.draws import SCRIPTED, UNSTRATIFIED, prepare_strata
from drop7kit.engine.move_lists import (
    ORIGIN,
    TOTALS,
    lanes_before,
    read,
    thread_lists,
    three_lists,
    unit,
)
from drop7kit.engine.scripts import HIDDEN_PLANES
from drop7kit.simd.compiler import helper, kernel
from drop7kit.simd.lanes import WORD_LANES, lane_numbers, spread
from drop7kit.simd.memory import Table, load, store

# The rows of a table of moves. The first four are the board's planes, which the move replaces.
DISC_ROW, KEY_ROW, SAMPLE_ROW, COLUMN_ROW = range(PLANES, PLANES + 4)  # what the caller fills in
POINTS_ROW, FATE_ROW, REVEALS_ROW, CLEARS_ROW, WAVES_ROW, RISES_ROW, BOARD_CLEARS_ROW = range(
    COLUMN_ROW + 1, COLUMN_ROW + 8
)
POSITION_ROWS = DISC_ROW + 1  # a table of positions has only the planes and the next disc
WAVE_POINTS_ROW = BOARD_CLEARS_ROW + 1
HIDDEN_ROW = WAVE_POINTS_ROW + 1  # and two more: zeros, unless the move is scripted
MOVE_ROWS = HIDDEN_ROW + HIDDEN_PLANES

_COUNTS = (  # in the order of their rows
    move_lists.POINTS_BITS,
    move_lists.FATE_BITS,
    move_lists.REVEALS_BITS,
    move_lists.CLEARS_BITS,
    move_lists.WAVES_BITS,
    move_lists.RISES_BITS,
    move_lists.BOARD_CLEARS_BITS,
)
_AT_ONCE = 512  # few enough to stay in the cache


def play_moves(moves: Table, moves_until_rise: int, strata: int, first_event: int) -> None:
    """Play every move of the table. One in a full column changes nothing, and is ILLEGAL."""
    _play_moves(thread_lists(), moves, moves_until_rise, strata, first_event)


def log_move(moves: Table, moves_until_rise: int, strata: int, stage_log: Table) -> None:
    """Play a table of one move, and record its stages."""
    _log_move(thread_lists(), moves, moves_until_rise, strata, stage_log)


@kernel("void(uint64[:, ::1], uint64[:, ::1], int64, int64, int64)")
def _play_moves(
    list_memory: Table, moves: Table, clock: int, strata: int, first_event: int
) -> None:
    chance = _chance(moves, strata, first_event)
    step = 1 if chance.strata.number == SCRIPTED else _AT_ONCE
    for first in range(0, moves.shape[1], step):
        play_some(list_memory, moves, first, min(first + step, moves.shape[1]), clock, chance)


@kernel("void(uint64[:, ::1], uint64[:, ::1], int64, int64, uint64[:, ::1])")
def _log_move(list_memory: Table, moves: Table, clock: int, strata: int, stage_log: Table) -> None:
    _play(list_memory, moves, 0, 1, clock, _chance(moves, strata, 0), stage_log)


@helper
def _chance(moves: Table, strata: int, first_event: int) -> Chance:
    """A real game's moves follow their script if they have one. All of a table's do, or none."""
    if strata == UNSTRATIFIED and moves.shape[1] and moves[HIDDEN_ROW:MOVE_ROWS, 0].any():
        strata = SCRIPTED
    return Chance(prepare_strata(strata), first_event, False)


@helper
def play_some(
    list_memory: Table, moves: Table, first: int, stop: int, clock: int, chance: Chance
) -> None:
    """`play_moves` for compiled code. It spoils the counts of up to a vector of later moves."""
    _put_back(
        list_memory, _play(list_memory, moves, first, stop, clock, chance, None), moves, first, stop
    )


@helper
def _play(
    list_memory: Table,
    moves: Table,
    first: int,
    stop: int,
    clock: int,
    chance: Chance,
    stage_log: Table,
) -> int:
    lists, lengths = three_lists(list_memory), Lengths(0, 0)
    for start in range(first, stop, WORD_LANES):
        origin = (
            read(load(moves, KEY_ROW, start, WORD_LANES), move_lists.KEY_BITS)
            + load(moves, SAMPLE_ROW, start, WORD_LANES) * unit(move_lists.SAMPLE_BITS)
            + (lane_numbers(WORD_LANES) + (start - first)) * unit(move_lists.MOVE_BITS)
        )
        disc, column = (
            load(moves, DISC_ROW, start, WORD_LANES),
            load(moves, COLUMN_ROW, start, WORD_LANES),
        )
        board, in_use = load_board(moves, start), lanes_before(stop, start)
        lengths = land(lists, lengths, board, disc, column, origin, in_use, stage_log)
        store(moves, WAVE_POINTS_ROW, start, disc & 0)
    wave_points, hidden = moves[WAVE_POINTS_ROW, first:], moves[HIDDEN_ROW:MOVE_ROWS, first]
    return finish(lists, lengths, clock, chance, stage_log, wave_points, hidden)


@helper
def _put_back(list_memory: Table, played: int, moves: Table, first: int, stop: int) -> None:
    """The totals go back as one word, in row POINTS_ROW, and are taken apart there."""
    settled = three_lists(list_memory).settled
    for start in range(first, stop, WORD_LANES):
        store(
            moves,
            POINTS_ROW,
            start,
            spread(ILLEGAL, np.uint64, WORD_LANES) * unit(move_lists.FATE_BITS),
        )
    for at in range(played):
        move = np.uint64(first) + read(settled[ORIGIN, at], move_lists.MOVE_BITS)
        for plane in range(PLANES):
            moves[plane, move] = settled[plane, at]
        moves[POINTS_ROW, move] = settled[TOTALS, at]
    for start in range(first, stop, WORD_LANES):
        totals = load(moves, POINTS_ROW, start, WORD_LANES)
        for index, field in enumerate(_COUNTS):
            store(moves, POINTS_ROW + index, start, read(totals, field))
