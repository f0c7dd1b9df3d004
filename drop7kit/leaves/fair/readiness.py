"""Each numbered disc's add and release, as powers of two, in byte lanes.

`potential.py` finishes the work in doubles.
"""

import numpy as np

from drop7kit.engine.board import BOTTOM_ROW, FIRST_COLUMN, RIGHT
from drop7kit.engine.constants import SIZE
from drop7kit.leaves.columns import Columns
from drop7kit.leaves.rows import CELLS, NEVER, Discs, halvings, measure_row, new_discs
from drop7kit.simd.compiler import helper
from drop7kit.simd.lanes import (
    BYTE_LANES,
    Lanes,
    cast,
    maximum,
    minimum,
    spread,
    trailing_zeros,
    unroll_loops_above,
    where,
)
from drop7kit.simd.memory import Scratch, scratch

# A cell's record is six doubles, each cut to its top 16 bits: add_row, add_col and two for each
# release. With A and B the two parts of the awaited disc's add,
#     release = ready(x) either(A, B) = XA + XB(1 - A).
ADD, ROW_RELEASE, COLUMN_RELEASE, RECORD = 0, 2, 4, 6
RECORDS = CELLS * RECORD

_NO_ADD = 186 + NEVER  # see _add_key


@helper
def find_readiness(columns: Columns, cells: int, records: Scratch, overshot: Scratch) -> None:
    """Write the record of each of `cells`, the plane where any board has a numbered disc.

    `overshot` marks the 1s and 2s whose row run and column are both too long already.
    """
    discs = new_discs()
    keys = scratch(np.uint8, BYTE_LANES, CELLS)
    sorted_rows = scratch(np.uint8, BYTE_LANES, CELLS)
    sorted_columns = scratch(np.uint8, BYTE_LANES, CELLS)

    for row in range(SIZE):
        if cells & BOTTOM_ROW << row:
            measure_row(columns, row, cells, discs)
            _sort_row(columns.heights, row, discs, keys, sorted_rows)
        else:
            for column in range(SIZE):
                keys[column * RIGHT + row] = spread(_NO_ADD, np.uint8, BYTE_LANES)
    for column in range(SIZE):
        if cells & FIRST_COLUMN << column * RIGHT:
            _sort_column(column, keys, sorted_columns)

    while cells:
        cell = trailing_zeros(cells)
        cells &= cells - 1
        column, row = cell >> 3, cell & 7
        value, key, height = discs.values[cell], keys[cell], columns.heights[column]
        records[cell * RECORD + ADD] = _top_bits(discs.row_adds[cell])
        records[cell * RECORD + ADD + 1] = _top_bits(halvings(value - height))
        awaited = _awaited(sorted_rows, row * RIGHT, discs.run_ends[cell] - value, key)
        _write_release(
            records, cell * RECORD + ROW_RELEASE, awaited, discs.run_lengths[cell] - value
        )
        awaited = _awaited(sorted_columns, column * RIGHT, height - 1 - value, key)
        _write_release(records, cell * RECORD + COLUMN_RELEASE, awaited, height - value)
        is_overshot = minimum(minimum(height, discs.run_lengths[cell]), 3) > value
        overshot[cell] = where(is_overshot, spread(255, np.uint8, BYTE_LANES), 0)


@helper
def _add_key(by_row: Lanes, by_column: Lanes) -> Lanes:
    """One byte that sorts discs from the largest add to the smallest.

    add is ordered by the smaller of its two halvings, a, and then by the larger, b.

        a < 6     a a a b b b b b     b is at most 29 unless add is 1; 31 stands for NEVER
        a >= 6    186 + a             only a row can be this far off, so b is NEVER
    """
    smaller, larger = minimum(by_row, by_column), maximum(by_row, by_column)
    return where(smaller < 6, smaller << 5 | minimum(larger, 31), smaller + 186)


@helper
def _write_release(records: Scratch, at: int, key: Lanes, leavers: Lanes) -> None:
    """`_add_key` in reverse. XB(1 - A) lies 32 >> a steps of the record's last bit below XB."""
    a = maximum(key >> 5, maximum(key, 186) - 186)
    b = where((a - 1 < 5) & ((key & 31) != 31), key & 31, NEVER)
    x = halvings(leavers)
    records[at] = _top_bits(x + a)
    records[at + 1] = _top_bits(x + b) - (32 >> (key >> 5))


@helper
def _top_bits(times: Lanes) -> Lanes:
    """The top 16 bits of the double 2^-times: | sign | 1023 - times, in 11 bits | 0000 |."""
    return (1023 - cast(times, np.uint16)) << 4


@helper
def _sort_row(heights: Scratch, row: int, discs: Discs, keys: Scratch, line: Scratch) -> None:
    """Make a row's keys, and sort them within each of its runs."""
    for column in range(SIZE):
        cell = column * RIGHT + row
        by_column = halvings(discs.values[cell] - heights[column])
        keys[cell] = line[row * RIGHT + column] = _add_key(discs.row_adds[cell], by_column)
    # Only neighbours are swapped, so a gap in the row keeps its runs apart.
    for sweep in range(SIZE):
        for column in range(SIZE - 1):
            if column & 1 == sweep & 1:
                joined = minimum(heights[column], heights[column + 1]) > row
                at = row * RIGHT + column
                left, right = line[at], line[at + 1]
                line[at] = where(joined, minimum(left, right), left)
                line[at + 1] = where(joined, maximum(left, right), right)
    unroll_loops_above()


@helper
def _sort_column(column: int, keys: Scratch, line: Scratch) -> None:
    bottom = column * RIGHT
    for row in range(SIZE):
        line[bottom + row] = keys[bottom + row]
    for sweep in range(SIZE):
        for row in range(SIZE - 1):
            if row & 1 == sweep & 1:
                lower, upper = line[bottom + row], line[bottom + row + 1]
                line[bottom + row] = minimum(lower, upper)
                line[bottom + row + 1] = maximum(lower, upper)
    unroll_loops_above()


@helper
def _awaited(line: Scratch, first: int, place: Lanes, own_key: Lanes) -> Lanes:
    """The key at `place` in a sorted line once the disc's own key is taken out."""
    key, following = line[first], line[first + 1]
    for step in range(1, SIZE - 1):
        key = where(place == step, line[first + step], key)
        following = where(place == step, line[first + step + 1], following)
    unroll_loops_above()
    return where(key < own_key, key, following)
