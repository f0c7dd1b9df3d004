"""A quick *ceiling* on the fair leaf: a number that the leaf never exceeds.

It lets the search pass over most boards (see search/pruning.py). The features of `crowding.py` are
worked in single precision, and those of `potential.py` are bounded without leaving byte lanes:

    direct_potential    each add, rounded up to a whole number of 32nds
    latent_chain_...    the x-th largest add in a line is at most 1, and at most their sum over x.
                        And either(A, B) is at most A + B
    dead_low_numbers    an overshot disc has no add, so it is stuck by 1 less its release
    the two exposures   at most 1 for each cover beside a numbered disc
    the 1s and 2s       adjacent_ones and triple_twos are at least 0

Each bound holds only for a weight with the study's sign, which `has_ceiling` checks.
"""

from math import ceil

import numpy as np
from numba import carray

from drop7kit.engine.board import BOTTOM_ROW, RIGHT
from drop7kit.engine.constants import SIZE
from drop7kit.leaves.columns import Columns, load_columns, new_columns, numbered_in_any, transpose
from drop7kit.leaves.fair.crowding import crowding_value
from drop7kit.leaves.fair.readiness import is_overshot
from drop7kit.leaves.fair.weights import FAIR_WEIGHTS, FEATURES, INDEX, RISE_AWARE_WEIGHTS
from drop7kit.leaves.leaf import LEAF_ROWS, LEAF_SIGNATURE, TALLY
from drop7kit.leaves.rows import CELLS, Discs, measure_row, new_discs
from drop7kit.simd.compiler import callback, helper
from drop7kit.simd.lanes import (
    BYTE_LANES,
    Lanes,
    cast,
    count_bits,
    minimum,
    spread,
    unroll_loops_above,
    where,
)
from drop7kit.simd.lookup import ENTRIES, lookup
from drop7kit.simd.memory import Floats, Scratch, align_stack, padded, pointer_to, scratch, store

_BOUNDED = (
    *("direct_potential", "latent_chain_potential", "dead_low_numbers"),
    *("cracked_exposure", "solid_exposure", "adjacent_ones", "triple_twos"),
)
_MOST_TIMES_THE_STUDYS = 4  # with larger weights the ceiling is too high to save any work
_LARGEST_WEIGHT = 1e20  # single precision has room for any sum of these
_ALL_FEATURES = len(FEATURES)

_WHOLE = 32  # an add of 1, so that the sum of a line's fits a byte
_FAR = ENTRIES - 1  # an add with this many halvings is left to `_margin`
_SHARES = 192  # ready(x) / x is counted in these
_COARSER = 4  # bits that a row's sum of releases gives up, so that a board's fits 16
_RELEASE_UNITS = _WHOLE * _SHARES >> _COARSER

_halved_up = lookup(ceil(_WHOLE / 2**times) for times in range(_FAR))
_ready = lookup(2 * _WHOLE >> lacking if lacking else 0 for lacking in range(SIZE + 1))
_wholes = lookup(_WHOLE * x for x in range(SIZE))
_ready_over_x = lookup(ceil(2 * _SHARES / 2**x / x) if x else 0 for x in range(SIZE))


def has_ceiling(weights: dict[str, float]) -> bool:
    """Whether `fair_ceiling` holds for these weights, and is low enough to be of use."""
    return (
        all(0 <= weights[name] / FAIR_WEIGHTS[name] <= _MOST_TIMES_THE_STUDYS for name in _BOUNDED)
        and not any(weights[name] for name in RISE_AWARE_WEIGHTS)
        and all(abs(weight) <= _LARGEST_WEIGHT for weight in weights.values())
    )


@callback(LEAF_SIGNATURE)
def fair_ceiling(
    table_at: int, width: int, count: int, clock: int, weights_at: int, out: int
) -> None:
    table = padded(carray(table_at, (LEAF_ROWS, width), np.uint64))
    weights = carray(pointer_to(weights_at), _ALL_FEATURES, np.float64)
    values, margin = padded(carray(out, (1, width), np.float64)), _margin(weights)
    align_stack()
    columns, tallies = new_columns(), scratch(np.uint8, BYTE_LANES, 8)
    for start in range(0, count, BYTE_LANES):
        cells = numbered_in_any(table, start)
        load_columns(table, start, columns)
        transpose(table, TALLY, start, tallies)
        value = crowding_value(columns, tallies, clock, weights, np.float32) + margin
        value += _most_exposure(columns, weights) + _most_potential(columns, cells, weights)
        store(values, 0, start, value)


@helper
def _margin(weights: Floats) -> float:
    """What covers the rounding, and the adds that are too far to count.

    Together they are under 1/256 of each weight. No term is rounded to 24 bits more than 20 times,
    and no feature exceeds 7^4. Those that count adds are under 100, but each of 49 discs may await
    two far ones, of up to 2^-15 each.
    """
    total = 1.0  # for weights that are too small for single precision
    for weight in weights:
        total += abs(weight)
    return total / 256


@helper
def _real(count: Lanes) -> Lanes:
    return cast(count, np.float32)


@helper
def _most_exposure(columns: Columns, weights: Floats) -> Lanes:
    covers = cracked = spread(0, np.uint8, BYTE_LANES)
    for column in range(SIZE):
        beside = _numbered(columns, column) << 1 | _numbered(columns, column) >> 1
        if column > 0:
            beside |= _numbered(columns, column - 1)
        if column < SIZE - 1:
            beside |= _numbered(columns, column + 1)
        covers += count_bits(beside & columns.eights[column])
        cracked += count_bits(beside & columns.eights[column] & columns.ones[column])
    unroll_loops_above()
    solid = weights[INDEX.solid_exposure] * _real(covers - cracked)
    return solid + weights[INDEX.cracked_exposure] * _real(cracked)


@helper
def _numbered(columns: Columns, column: int) -> Lanes:
    occupied = columns.ones[column] | columns.twos[column] | columns.fours[column]
    return occupied & ~columns.eights[column]


@helper
def _most_potential(columns: Columns, cells: int, weights: Floats) -> Lanes:
    """The three features that are sums over `cells`, where any board has a numbered disc."""
    discs, heights = new_discs(), columns.heights
    rows = 0
    while cells & BOTTOM_ROW * (0x7F >> rows << rows):
        rows += 1
    adds, column_sums = scratch(np.uint8, BYTE_LANES, CELLS), scratch(np.uint8, BYTE_LANES, SIZE)
    for column in range(SIZE):
        column_sums[column] = spread(0, np.uint8, BYTE_LANES)
    for row in range(rows):
        if cells & BOTTOM_ROW << row:
            measure_row(columns, row, cells, discs)
            _round_up_adds(heights, row, cells, discs, adds, column_sums)

    direct = latent = spread(0, np.uint16, BYTE_LANES)
    overshot = spread(0, np.uint8, BYTE_LANES)
    for column in range(SIZE):
        direct += column_sums[column]
    for row in range(rows):
        if cells & BOTTOM_ROW << row:
            releases, count = _row_releases(heights, row, cells, discs, adds, column_sums)
            latent += releases + ((1 << _COARSER) - 1) >> _COARSER
            overshot += count
    dead_weight = weights[INDEX.dead_low_numbers]
    return (
        weights[INDEX.direct_potential] / _WHOLE * _real(direct)
        + (weights[INDEX.latent_chain_potential] - dead_weight) / _RELEASE_UNITS * _real(latent)
        + dead_weight * _real(overshot)
    )


@helper
def _round_up_adds(
    heights: Scratch, row: int, cells: int, discs: Discs, adds: Scratch, column_sums: Scratch
) -> None:
    """either(A, B) is A + B - AB, and a product of halvings is a sum."""
    for column in range(SIZE):
        cell = column * RIGHT + row
        if not cells >> cell & 1:
            adds[cell] = spread(0, np.uint8, BYTE_LANES)
            continue
        by_row = minimum(discs.row_adds[cell], _FAR)
        lacking = discs.values[cell] - heights[column]
        both = minimum(_ready(minimum(by_row + lacking, _FAR)), _ready(lacking))
        adds[cell] = _halved_up(by_row) + _ready(lacking) - both
        column_sums[column] += adds[cell]
    unroll_loops_above()


@helper
def _row_releases(
    heights: Scratch, row: int, cells: int, discs: Discs, adds: Scratch, column_sums: Scratch
) -> tuple[Lanes, Lanes]:
    """The most that a row's discs have in releases of both kinds, and how many are overshot."""
    to_the_left = scratch(np.uint8, BYTE_LANES, SIZE)  # the sum of the adds there, within the run
    running = to_the_right = overshot = spread(0, np.uint8, BYTE_LANES)
    for column in range(SIZE):
        to_the_left[column] = running
        running = where(heights[column] > row, running + adds[column * RIGHT + row], 0)
    releases = spread(0, np.uint16, BYTE_LANES)
    for step in range(SIZE):
        column = SIZE - 1 - step
        cell, height = column * RIGHT + row, heights[column]
        if cells >> cell & 1:
            value, length = discs.values[cell], discs.run_lengths[cell]
            releases += _most_release(to_the_left[column] + to_the_right, length - value)
            releases += _most_release(column_sums[column] - adds[cell], height - value)
            overshot += is_overshot(value, length, height)
        to_the_right = where(height > row, to_the_right + adds[cell], 0)
    unroll_loops_above()
    return releases, overshot


@helper
def _most_release(others: Lanes, leavers: Lanes) -> Lanes:
    """In a line that is too long by `leavers`, and whose other discs' adds sum to `others`."""
    return cast(minimum(others, _wholes(leavers)), np.uint16) * _ready_over_x(leavers)
