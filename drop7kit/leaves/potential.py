"""The seven features that weigh how ready the discs are to pop, in lanes of doubles.

either(a, b) = 1 - (1 - a)(1 - b), so the work is done on complements: `stuck` is 1 - live, and
likewise for out_col and out_row. Only the cells that some board needs are visited.
"""

from typing import NamedTuple

import numpy as np
from numba.cpython.unsafe.numbers import trailing_zeros

from drop7kit.engine.board import (
    BOTTOM_ROW,
    RIGHT,
    UP,
    Board,
    cracked,
    holding,
    neighbours,
    numbered,
    occupied,
    solid,
)
from drop7kit.engine.compiler import helper
from drop7kit.engine.lanes import (
    WORD_LANES,
    Lanes,
    at_top_of_words,
    maximum,
    minimum,
    spread,
    union,
    view,
    where,
    which,
)
from drop7kit.engine.memory import Scratch, Table, some_lanes
from drop7kit.leaves.readiness import ADD, COLUMN_RELEASE, RECORD, ROW_RELEASE
from drop7kit.leaves.rows import CELLS
from drop7kit.leaves.weights import INDEX

_MARGIN = RIGHT  # so that a cell on the edge has four neighbours too
GRID = CELLS + 2 * _MARGIN


class Grids(NamedTuple):
    """Scratch, by cell. `stuck` has a margin, and is all ones between uses."""

    stuck: Scratch
    stuck_in_column: Scratch
    stuck_in_row: Scratch


class _Places(NamedTuple):
    plane: Lanes
    in_any_board: int


@helper
def potential_value(
    board: Board, records: Scratch, lane: int, grids: Grids, weights: Table
) -> Lanes:
    """The weighted features of the boards whose records start at byte lane `lane`."""
    # All the cells to visit are found first, so that the processor knows early where loops end.
    cells = union(numbered(board))
    beside_numbers = neighbours(numbered(board))
    cracked_covers = _places(cracked(board) & beside_numbers)
    solid_covers = _places(solid(board) & beside_numbers)
    ones, twos = holding(board, 1), holding(board, 2)
    side_by_side, stacked = _places(ones & ones >> RIGHT), _places(ones & ones >> UP)
    has_triples = which((_triples(twos, RIGHT) | _triples(twos, UP)) != 0)

    overshot = _overshot(ones, twos, occupied(board))
    direct, latent, dead = _sum_potentials(cells, overshot, records, lane, grids)
    pairs = _adjacent_ones(side_by_side, RIGHT, grids.stuck_in_column)
    pairs += _adjacent_ones(stacked, UP, grids.stuck_in_row)
    value = (
        weights[INDEX.direct_potential] * direct
        + weights[INDEX.latent_chain_potential] * latent
        + weights[INDEX.dead_low_numbers] * dead
        + weights[INDEX.cracked_exposure] * _cracked_exposure(cracked_covers, grids.stuck)
        + weights[INDEX.solid_exposure] * _solid_exposure(solid_covers, grids.stuck)
        + weights[INDEX.adjacent_ones] * pairs
    )
    if has_triples:
        triples = _triple_twos(twos, RIGHT, grids.stuck_in_column)
        triples += _triple_twos(twos, UP, grids.stuck_in_row)
        value += weights[INDEX.triple_twos] * triples
    while cells:
        cell, cells = _take_cell(cells)
        grids.stuck[_MARGIN + cell] = _all(1)
    return value


@helper
def _places(plane: Lanes) -> _Places:
    return _Places(plane, union(plane))


@helper
def _all(number: float) -> Lanes:
    return spread(number, np.float64, WORD_LANES)


@helper
def _take_cell(cells: int) -> tuple[int, int]:
    """The index of a plane's lowest cell, and the plane without it."""
    return trailing_zeros(cells), cells & cells - 1


@helper
def _has(plane: Lanes, cell: int) -> Lanes:
    return (plane & (1 << cell)) != 0


@helper
def _power_of_two(records: Scratch, at: int, lane: int) -> Lanes:
    return view(at_top_of_words(some_lanes(records, at, lane, WORD_LANES)), np.float64)


@helper
def _shortfall(complement: Lanes) -> Lanes:
    """1 - complement, rounded to a multiple of 2^-46 by passing through 64.

    Sums of such terms are exact, so their order cannot matter: a board and its mirror image get
    the same bits, whatever else is in the batch.
    """
    return (65 - complement) - 64


@helper
def _unreleased(records: Scratch, at: int, lane: int) -> Lanes:
    """1 - release, along one line."""
    without_first = 1 - _power_of_two(records, at, lane)
    return (
        without_first - _power_of_two(records, at + 1, lane) + _power_of_two(records, at + 2, lane)
    )


@helper
def _sum_potentials(
    cells: int, overshot: Lanes, records: Scratch, lane: int, grids: Grids
) -> tuple[Lanes, Lanes, Lanes]:
    """The sums of add, of release and of stuck over the overshot. It fills the grids on the way."""
    direct = latent = dead = _all(0)
    while cells:
        cell, cells = _take_cell(cells)
        record = cell * RECORD
        no_row_add = 1 - _power_of_two(records, record + ADD, lane)
        no_column_add = 1 - _power_of_two(records, record + ADD + 1, lane)
        no_row_release = _unreleased(records, record + ROW_RELEASE, lane)
        no_column_release = _unreleased(records, record + COLUMN_RELEASE, lane)
        no_add, no_release = no_row_add * no_column_add, no_row_release * no_column_release
        direct += _shortfall(no_add)
        latent += _shortfall(no_release)
        grids.stuck[_MARGIN + cell] = stuck = (no_add * no_release + 64) - 64
        dead = where(_has(overshot, cell), dead + stuck, dead)
        grids.stuck_in_row[cell] = no_row_add * no_row_release
        grids.stuck_in_column[cell] = no_column_add * no_column_release
    return direct, latent, dead


@helper
def _around(stuck: Scratch, cell: int) -> tuple[Lanes, Lanes, Lanes, Lanes]:
    at = _MARGIN + cell
    return stuck[at - RIGHT], stuck[at + RIGHT], stuck[at - UP], stuck[at + UP]


@helper
def _cracked_exposure(covers: _Places, stuck: Scratch) -> Lanes:
    total, cells = _all(0), covers.in_any_board
    while cells:
        cell, cells = _take_cell(cells)
        left, right, below, above = _around(stuck, cell)
        total = where(
            _has(covers.plane, cell), total + _shortfall(left * right * (below * above)), total
        )
    return total


@helper
def _solid_exposure(covers: _Places, stuck: Scratch) -> Lanes:
    liveliest = runners_up = _all(0)
    cells = covers.in_any_board
    while cells:
        cell, cells = _take_cell(cells)
        left, right, below, above = _around(stuck, cell)
        across, along = minimum(left, right), minimum(below, above)
        losers = minimum(maximum(left, right), maximum(below, above))
        first, second = minimum(across, along), minimum(maximum(across, along), losers)
        is_cover = _has(covers.plane, cell)
        liveliest = where(is_cover, liveliest + (1 - first), liveliest)
        runners_up = where(is_cover, runners_up + (1 - second), runners_up)
    return 0.35 * liveliest + 0.65 * runners_up


@helper
def _adjacent_ones(pairs: _Places, step: int, stuck: Scratch) -> Lanes:
    """Pairs of 1s in one direction. They can escape only in the other."""
    total, cells = _all(0), pairs.in_any_board
    while cells:
        cell, cells = _take_cell(cells)
        trapped = 1 - _shortfall(minimum(stuck[cell], stuck[cell + step]))
        total = where(_has(pairs.plane, cell), total + trapped, total)
    return total


@helper
def _triples(twos: Lanes, step: int) -> Lanes:
    """The first cell of each maximal line of three or more."""
    return twos & twos >> step & twos >> 2 * step & ~(twos << step)


@helper
def _triple_twos(twos: Lanes, step: int, stuck: Scratch) -> Lanes:
    starts = _triples(twos, step)
    total, cells = _all(0), union(starts)
    while cells:
        cell, cells = _take_cell(cells)
        line = starts & (1 << cell)
        trapped, length = _all(1), _all(0)
        while which(line != 0):
            trapped = where(line != 0, minimum(trapped, stuck[cell]), trapped)
            length += line != 0
            line, cell = line << step & twos, cell + step
        # A long line outweighs the range in which _shortfall's sums are exact: round further.
        trapped = (trapped + 512) - 512
        total = where(length > 0, total + (length - 2) * (length - 2) * trapped, total)
    return total


@helper
def _overshot(ones: Lanes, twos: Lanes, discs: Lanes) -> Lanes:
    """1s and 2s whose row run and column are both too long already."""
    left, right = discs << RIGHT, discs >> RIGHT
    in_run_of_3 = left & right | left & left << RIGHT | right & right >> RIGHT
    in_column_of_2 = discs >> UP | ~BOTTOM_ROW
    in_column_of_3 = discs >> 2 * UP | discs >> UP & ~BOTTOM_ROW | ~(BOTTOM_ROW * 0b11)
    return ones & (left | right) & in_column_of_2 | twos & in_run_of_3 & in_column_of_3
