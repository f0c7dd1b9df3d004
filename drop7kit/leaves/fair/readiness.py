"""How ready each numbered disc is to pop, in byte lanes. `potential.py` finishes the work.

The slow twin is the first half of `fair_features` in tests/plain/leaf.py. The terms are:

    ready(k)       for a line that lacks k discs: 1, 1/2, 1/4, ... for k = 1, 2, 3, ...; else 0
    either(A, B)   the chance of at least one of two things: A + B(1 - A)
    add            either(ready by discs added to its row, ready by discs added to its column)
    release        for a row run or column that is x discs too long: ready(x) times the x-th
                   largest add among the line's other discs. That disc is the *awaited* one

Every ready(k) is a power of two, so a byte holds its *halvings*, k - 1. To find awaited discs,
each add is packed into a one-byte *key* that sorts as the add does, and each line is sorted.

A worked column, standing alone on an empty board:

    disc   halvings by row, by column     add   key
      5            11           1     ~ 0.500   1 << 5 | 11    its row lacks 4 x 3 discs
      4             5           0           1   0 << 5 | 5
      2             0       never           1   0 << 5 | 31

The column is x = 1 too tall for the 2. Of the other keys the first is the 4's, so the 2's release
by column is ready(1) x 1 = 1.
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

# A cell's *record* is six doubles, each cut to its top 16 bits: the two parts of its add (by row,
# by column), and two terms for each release. With X = ready(x), and A >= B the two parts of the
# awaited disc's add, release = X either(A, B) = XA + XB(1 - A).
ADD, ROW_RELEASE, COLUMN_RELEASE, RECORD = 0, 2, 4, 6
RECORDS = CELLS * RECORD

# The layout of a key: see `_add_key`.
_B_BITS = 5
_B_NEVER = (1 << _B_BITS) - 1
_FAR = SIZE - 1  # a column can lack no more than five halvings, so only a row can be this far
_FAR_KEYS = (_FAR << _B_BITS) - _FAR  # added to a far a, it follows all the other keys
_NO_ADD = _FAR_KEYS + NEVER


@helper
def find_readiness(columns: Columns, cells: int, records: Scratch, overshot: Scratch) -> None:
    """Write the record of each of `cells`, the plane where any board has a numbered disc.

    `overshot` marks the discs of `is_overshot`.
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
        # A line of n discs is x = n - value too long, so its awaited disc is x - 1 places after its
        # first. Where x < 1 that place is nonsense, but ready(x) is then zero.
        awaited = _awaited(sorted_rows, row * RIGHT, discs.run_ends[cell] - value, key)
        _write_release(
            records, cell * RECORD + ROW_RELEASE, awaited, discs.run_lengths[cell] - value
        )
        awaited = _awaited(sorted_columns, column * RIGHT, height - 1 - value, key)
        _write_release(records, cell * RECORD + COLUMN_RELEASE, awaited, height - value)
        marked = is_overshot(value, discs.run_lengths[cell], height)
        overshot[cell] = where(marked, spread(255, np.uint8, BYTE_LANES), 0)


@helper
def is_overshot(value: Lanes, run_length: Lanes, height: Lanes) -> Lanes:
    """Whether it is a 1 or a 2 whose row run and column are both too long already."""
    return minimum(minimum(height, run_length), 3) > value


@helper
def _add_key(by_row: Lanes, by_column: Lanes) -> Lanes:
    """One byte that sorts discs from the largest add to the smallest.

    add is ordered by the smaller of its two halvings, a, and then by the larger, b.

        a < _FAR    | a: 3 bits | b: 5 bits |    b is at most 29 unless add is 1, or is _B_NEVER
        otherwise   _FAR_KEYS + a                b is NEVER
    """
    smaller, larger = minimum(by_row, by_column), maximum(by_row, by_column)
    return where(
        smaller < _FAR, smaller << _B_BITS | minimum(larger, _B_NEVER), smaller + _FAR_KEYS
    )


@helper
def _write_release(records: Scratch, at: int, key: Lanes, leavers: Lanes) -> None:
    """Unpack the awaited disc's key, and write XA and XB(1 - A)."""
    near_a, near_b = key >> _B_BITS, key & _B_NEVER
    # A far key gives its a by subtraction. For a near one that gives no more than near_a does.
    a = maximum(near_a, maximum(key, _FAR_KEYS) - _FAR_KEYS)
    # B counts only if 0 < a < _FAR: where a is 0, A is 1 already. Bytes wrap, so 0 - 1 is large.
    b = where((a - 1 < _FAR - 1) & (near_b != _B_NEVER), near_b, NEVER)
    x = halvings(leavers)
    records[at] = _top_bits(x + a)
    records[at + 1] = _less_a_part(_top_bits(x + b), near_a)


@helper
def _less_a_part(power_of_two: Lanes, times: Lanes) -> Lanes:
    """P - P / 2^times, for `times` from 1 to 5, on the top 16 bits of the double P.

    They end in four bits of fraction, so the doubles from P / 2 up to P are 16 steps of P / 32:

        P       | exponent     | 0000 |
        3/4 P   | exponent - 1 | 1000 |     32 >> 2 steps lower

    For any other `times`, the caller's P is already too small to count.
    """
    return power_of_two - (32 >> times)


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
