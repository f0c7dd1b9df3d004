"""Where each disc stands in its row, in byte lanes. The fair and the learned leaf both start here.

A disc's *row add* is 1 if one more disc would make its row run as long as its number, and halves
with each further disc that is needed. A byte holds the number of those *halvings*. The slow twin
is `add_row` in tests/plain/leaf.py.
"""

from typing import NamedTuple

import numpy as np

from drop7kit.engine.board import RIGHT
from drop7kit.engine.constants import SIZE
from drop7kit.leaves.columns import Columns, has_row
from drop7kit.simd.compiler import allocator, helper
from drop7kit.simd.lanes import (
    BYTE_LANES,
    Lanes,
    maximum,
    minimum,
    spread,
    unroll_loops_above,
    where,
)
from drop7kit.simd.memory import Scratch, scratch

CELLS = SIZE * RIGHT
NEVER = 63  # halvings that stand for zero: in doubles, 1 - 2^-63 is exactly 1
NOT_NUMBERED = 128  # as a value, it is further than NEVER from every length
_BLOCKED = NEVER + 1


class Discs(NamedTuple):
    """Scratch, indexed by a cell's bit in a plane."""

    values: Scratch
    row_adds: Scratch  # in halvings
    run_lengths: Scratch
    run_ends: Scratch  # the run's last column


@allocator
def new_discs() -> Discs:
    return Discs(
        scratch(np.uint8, BYTE_LANES, CELLS),
        scratch(np.uint8, BYTE_LANES, CELLS),
        scratch(np.uint8, BYTE_LANES, CELLS),
        scratch(np.uint8, BYTE_LANES, CELLS),
    )


@helper
def measure_row(columns: Columns, row: int, cells: int, discs: Discs) -> None:
    """`cells` is the plane where any board has a numbered disc. Only those are priced."""
    _price_windows(columns, row, cells, discs)
    _measure_runs(columns.heights, row, discs)


@helper
def halvings(distance: Lanes) -> Lanes:
    """For something that lacks `distance` discs. Zero and below wrap round, and so become NEVER."""
    return minimum(distance - 1, NEVER)


@helper
def _price_windows(columns: Columns, row: int, cells: int, discs: Discs) -> None:
    """The row add: the cheapest window that would make a run as long as the disc's value.

    A window from column s to t costs the discs that fill it up to this row: ends[t] - starts[s],
    from running sums. A disc just outside the window adds _BLOCKED.
    """
    starts, ends = scratch(np.uint8, BYTE_LANES, SIZE), scratch(np.uint8, BYTE_LANES, SIZE)
    costs = scratch(np.uint8, BYTE_LANES, 8)  # of the cheapest window of each length
    heights, missing = columns.heights, spread(0, np.uint8, BYTE_LANES)
    for column in range(SIZE):
        starts[column] = missing
        if column > 0:
            starts[column] = where(heights[column - 1] > row, missing - _BLOCKED, missing)
        missing += maximum(heights[column], row + 1) - heights[column]
        ends[column] = missing
        if column < SIZE - 1:
            ends[column] = where(heights[column + 1] > row, missing + _BLOCKED, missing)

    for column in range(SIZE):
        if not cells >> row & 1 << column * RIGHT:
            discs.values[column * RIGHT + row] = spread(NOT_NUMBERED, np.uint8, BYTE_LANES)
            discs.row_adds[column * RIGHT + row] = spread(NEVER, np.uint8, BYTE_LANES)
            continue
        costs[0] = costs[1] = spread(_BLOCKED, np.uint8, BYTE_LANES)
        for length in range(2, SIZE + 1):
            costs[length] = spread(255, np.uint8, BYTE_LANES)
            for first in range(SIZE):
                if first <= column < first + length <= SIZE:
                    costs[length] = minimum(costs[length], ends[first + length - 1] - starts[first])
        discs.values[column * RIGHT + row] = _value(columns, column, row)
        discs.row_adds[column * RIGHT + row] = halvings(_by_value(costs, columns, column, row))
    unroll_loops_above()


@helper
def _by_value(choices: Scratch, columns: Columns, column: int, row: int) -> Lanes:
    """`choices[value]` for the disc in a cell, a bit at a time. Any other cell takes 0."""
    one, two = has_row(_odd(columns, column), row), has_row(columns.twos[column], row)
    low = where(two, where(one, choices[3], choices[2]), where(one, choices[1], choices[0]))
    high = where(two, where(one, choices[7], choices[6]), where(one, choices[5], choices[4]))
    return where(has_row(columns.fours[column], row), high, low)


@helper
def _odd(columns: Columns, column: int) -> Lanes:
    return columns.ones[column] & ~columns.eights[column]


@helper
def _value(columns: Columns, column: int, row: int) -> Lanes:
    value = spread(0, np.uint8, BYTE_LANES) + has_row(_odd(columns, column), row)
    value = where(has_row(columns.twos[column], row), value + 2, value)
    value = where(has_row(columns.fours[column], row), value + 4, value)
    return where(value == 0, NOT_NUMBERED, value)


@helper
def _measure_runs(heights: Scratch, row: int, discs: Discs) -> None:
    before = after = spread(0, np.uint8, BYTE_LANES)
    for column in range(SIZE):
        before = where(heights[column] > row, before + 1, 0)
        discs.run_lengths[column * RIGHT + row] = before - 1
    for step in range(SIZE):
        column = SIZE - 1 - step
        after = where(heights[column] > row, after + 1, 0)
        discs.run_lengths[column * RIGHT + row] += after
        discs.run_ends[column * RIGHT + row] = after + (column - 1)
    unroll_loops_above()
