"""A move, from the landing to the end of the rise, for a table of moves at once.

Real games, the search's samples and the vetoes' rollouts all come through `play_lanes`. They
differ only in the keys and strata that their reveal values are drawn from.
"""

from typing import NamedTuple

import numpy as np

from drop7kit.engine.board import (
    FIRST_COLUMN,
    PLANES,
    RIGHT,
    Board,
    first_in_reading_order,
    landing_cells,
    load_board,
    occupied,
    store_board,
    with_disc,
)
from drop7kit.engine.compiler import helper, kernel
from drop7kit.engine.draws import Strata, draw_disc, load_bits, prepare_strata
from drop7kit.engine.lanes import WORD_LANES, Lanes, cast, count_bits, spread, where, which
from drop7kit.engine.memory import Table, load, store
from drop7kit.engine.waves import fall, hit_covers, points_per_disc, poppers, rise

MOVES_PER_RISE = 5
RISE_POINTS = 17_000
BOARD_CLEAR_POINTS = 70_000

# The rows of a table of moves. The first four are the board's planes, which the move replaces.
DISC, KEY, SAMPLE, COLUMN = range(PLANES, PLANES + 4)  # what the caller fills in
POINTS, FATE, REVEALS, CLEARS, WAVES, RISES, BOARD_CLEARS = range(COLUMN + 1, COLUMN + 8)
MOVE_ROWS = BOARD_CLEARS + 1

ALIVE, ENDED, ILLEGAL = range(3)  # a move's fate

# A film has a row for each stage of one move: the board, then these. See `film.py`.
STAGE, MARKED, STAGE_POINTS = range(PLANES, PLANES + 3)
LANDING, POPPING, HITS, FALL, RISE = range(1, 6)


class Source(NamedTuple):
    """Where a move's reveal values come from."""

    key: Lanes
    sample: Lanes
    strata: Strata
    first_event: int


class _Totals(NamedTuple):
    points: Lanes
    waves: Lanes
    clears: Lanes
    reveals: Lanes


class Outcome(NamedTuple):
    board: Board
    points: Lanes
    fate: Lanes
    reveals: Lanes
    clears: Lanes
    waves: Lanes
    rises: Lanes
    board_clears: Lanes


def after_move(moves_until_rise: int) -> int:
    """The rise clock one move later."""
    return moves_until_rise - 1 or MOVES_PER_RISE


@helper
def play_lanes(
    board: Board, disc: Lanes, column: Lanes, moves_until_rise: int, source: Source, film: Table
) -> Outcome:
    """One move in each lane. `film` is None, or records the stages of the first."""
    landing = landing_cells(occupied(board)) & FIRST_COLUMN << column * RIGHT
    board = with_disc(board, landing, disc)
    none = spread(0, np.uint32, WORD_LANES)
    totals = _Totals(none, none, none, none)
    _record(film, LANDING, board, landing, none)
    rises = board_clears = none
    rise_is_due = moves_until_rise == 1
    while True:  # once, or twice with a rise between
        board, totals = _run_waves(board, totals, source, film)
        board_clears += occupied(board) == 0
        if not rise_is_due:
            break
        board, rose = rise(board)
        rises, rise_is_due = none + rose, False
        _record(film, RISE, board, landing & 0, rises * RISE_POINTS)

    ended = landing_cells(occupied(board)) == 0
    if moves_until_rise == 1:
        ended |= rises == 0
    fate = where(landing == 0, ILLEGAL, where(ended, ENDED, none + ALIVE))
    points = totals.points + rises * RISE_POINTS + board_clears * BOARD_CLEAR_POINTS
    return Outcome(
        board, points, fate, totals.reveals, totals.clears, totals.waves, rises, board_clears
    )


@helper
def play_from_table(
    moves: Table, start: int, moves_until_rise: int, strata: Strata, first_event: int, film: Table
) -> Outcome:
    key, sample = load_bits(moves, KEY, start), load_bits(moves, SAMPLE, start)
    disc, column = load(moves, DISC, start, WORD_LANES), load(moves, COLUMN, start, WORD_LANES)
    source = Source(key, sample, strata, first_event)
    return play_lanes(load_board(moves, start), disc, column, moves_until_rise, source, film)


@helper
def store_outcome(moves: Table, start: int, outcome: Outcome, every_count: bool) -> None:
    """The search does without `every_count`, and the compiler then never computes them."""
    store_board(moves, start, outcome.board)
    store(moves, POINTS, start, outcome.points)
    store(moves, FATE, start, outcome.fate)
    store(moves, REVEALS, start, outcome.reveals)
    if every_count:
        store(moves, CLEARS, start, outcome.clears)
        store(moves, WAVES, start, outcome.waves)
        store(moves, RISES, start, outcome.rises)
        store(moves, BOARD_CLEARS, start, outcome.board_clears)


@helper
def _run_waves(board: Board, totals: _Totals, source: Source, film: Table) -> tuple[Board, _Totals]:
    """Run waves until no lane has anything to pop. A wave leaves a settled lane as it is."""
    points, waves, clears, reveals = totals
    while True:
        popping = poppers(board)
        if not which(popping != 0):
            return board, _Totals(points, waves, clears, reveals)
        popped = cast(count_bits(popping), np.uint32)
        waves += popped != 0
        wave_points = popped * points_per_disc(waves)
        points += wave_points
        clears += popped
        _record(film, POPPING, board, popping, wave_points)

        board, blank = hit_covers(board, popping)
        while which(blank != 0):
            cell = first_in_reading_order(blank)
            event = reveals + source.first_event
            disc = draw_disc(source.key, event, source.sample, source.strata)
            board = with_disc(board, cell, cast(disc, np.uint64))
            reveals += blank != 0
            blank ^= cell
        _record(film, HITS, board, popping, popped & 0)

        board = fall(board, popping)
        _record(film, FALL, board, popping & 0, popped & 0)


@helper
def _record(film: Table, stage: int, board: Board, marked: Lanes, points: Lanes) -> None:
    if film is not None:
        frame = 0
        while film[STAGE, frame]:
            frame += 1
        store_board(film, frame, board)
        store(film, MARKED, frame, marked)
        store(film, STAGE_POINTS, frame, points)
        film[STAGE, frame] = stage


@kernel("void(uint64[:, ::1], int64, int64, int64)")
def play_moves(moves: Table, moves_until_rise: int, strata: int, first_event: int) -> None:
    """Play every move of the table in place."""
    prepared = prepare_strata(strata)
    for start in range(0, moves.shape[1], WORD_LANES):
        outcome = play_from_table(moves, start, moves_until_rise, prepared, first_event, None)
        store_outcome(moves, start, outcome, True)


@kernel("void(uint64[:, ::1], int64, int64, uint64[:, ::1])")
def film_move(moves: Table, moves_until_rise: int, strata: int, film: Table) -> None:
    """Play a table of one move, and record its stages."""
    play_from_table(moves, 0, moves_until_rise, prepare_strata(strata), 0, film)
