"""The structural value S, by which the constructive continuation judges a settled board."""

from typing import NamedTuple

import numpy as np

from drop7kit.engine.board import (
    FIRST_COLUMN,
    RIGHT,
    Board,
    code_at,
    column_byte,
    column_lengths,
    heights,
    holding,
    landing_cells,
    low_numbers,
    matching,
    neighbours,
    numbered,
    occupied,
    row_run_lengths,
    top_cells,
)
from drop7kit.engine.constants import MOVES_PER_RISE, SIZE
from drop7kit.simd.compiler import helper
from drop7kit.simd.lanes import Lanes, cast, count_bits, maximum, minimum, where

_EDGES = FIRST_COLUMN | FIRST_COLUMN << (SIZE - 1) * RIGHT
_EVERY_NUMBER = 0b11111110  # a set of numbers has a bit for each


class _Skyline(NamedTuple):
    tallest: Lanes
    roughness: Lanes
    different_heights: Lanes
    single_steps: Lanes


class _Probes(NamedTuple):
    """Over every number dropped in every open column, first wave only."""

    hitting_covers: Lanes
    popping_several: Lanes
    firing_numbers: Lanes
    firing_columns: Lanes


@helper
def structural_value(board: Board, moves_until_rise: int) -> Lanes:
    discs, covers = occupied(board), board.eights
    tops, skyline, probes = top_cells(discs), _skyline(discs), _probes(board)
    waiting, close_pairs = _high_numbers(board)
    high_tops = tops & numbered(board) & board.fours & (board.ones | board.twos)
    too_tall = _above(skyline.tallest, 4)
    return (
        -2400 * _above(_count(discs), 15)
        - 3000 * _above(_count(covers), 8)
        - 13000 * too_tall * too_tall
        - 2000 * _above(_count(covers & _EDGES), 3)
        - 6500 * _above(_count(tops & low_numbers(board)), 1)
        - 1300 * _above(skyline.roughness, 7)
        - 375 * (MOVES_PER_RISE - moves_until_rise) * _above(_count(discs), 12)
        + 3600 * minimum(waiting, 4)
        + 2000 * minimum(_count(high_tops), 3)
        + 1200 * minimum(close_pairs, 2)
        + 550 * minimum(probes.hitting_covers, 13)
        + 900 * minimum(probes.popping_several, 5)
        + 500 * probes.firing_numbers
        + 350 * probes.firing_columns
        + 700 * minimum(skyline.different_heights, 4)
        + 350 * minimum(skyline.single_steps, 3)
        + 1500 * _count(tops & covers & _EDGES)
    )


@helper
def _count(cells: Lanes) -> Lanes:
    return cast(count_bits(cells), np.int32)


@helper
def _above(quantity: Lanes, allowance: int) -> Lanes:
    return maximum(quantity - allowance, 0)


@helper
def _skyline(discs: Lanes) -> _Skyline:
    previous = cast(column_byte(heights(discs), 0), np.int32)
    tallest = roughness = seen = steps = previous & 0
    for column in range(SIZE):
        height = cast(column_byte(heights(discs), column), np.int32)
        step = maximum(height - previous, previous - height)
        tallest, seen, previous = maximum(tallest, height), seen | 1 << height, height
        roughness += step
        steps += step == 1
    return _Skyline(tallest, roughness, count_bits(seen), steps)


@helper
def _high_numbers(board: Board) -> tuple[Lanes, Lanes]:
    """The 5s, 6s and 7s that exceed both their runs; and equal pairs of them within 2 of a run."""
    rows, columns = row_run_lengths(occupied(board)), column_lengths(occupied(board))
    waiting = pairs = _count(board.ones & 0)
    for number in range(5, SIZE + 1):
        short = holding(board, number) & ~_in_run_of(rows, columns, number)
        close = _count(short & _in_run_of(rows, columns, number - 2))
        waiting += _count(short)
        pairs += close * (close - 1) >> 1
    return waiting, pairs


@helper
def _in_run_of(rows: Board, columns: Board, least: int) -> Lanes:
    cells = rows.ones & 0
    for length in range(least, SIZE + 1):
        cells |= holding(rows, length) | holding(columns, length)
    return cells


@helper
def _probes(board: Board) -> _Probes:
    """Which other discs a drop pops does not depend on its number, so each column is tried once."""
    discs, beside_covers = occupied(board), neighbours(board.eights)
    hitting = several = _count(discs & 0)
    firing = discs & 0
    for column in range(SIZE):
        landing = landing_cells(discs) & FIRST_COLUMN << column * RIGHT
        rows, columns = row_run_lengths(discs | landing), column_lengths(discs | landing)
        others = matching(board, rows) | matching(board, columns)
        # The numbers that would pop themselves. A full column has none.
        own = (1 << code_at(rows, landing) | 1 << code_at(columns, landing)) & _EVERY_NUMBER
        itself = where((landing & beside_covers) != 0, _count(own), 0)
        hitting += where((others & beside_covers) != 0, SIZE, itself)
        several += where(_count(others) >= 2, SIZE, where(others != 0, _count(own), 0))
        firing |= where(others != 0, _EVERY_NUMBER, own)
    # Every open column fires, with the number that equals its new height.
    return _Probes(hitting, several, _count(firing), _count(landing_cells(discs)))
