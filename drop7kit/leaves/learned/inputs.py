"""What the learned leaf sees: rows of its table of embeddings, found in byte lanes.

Each numbered disc picks a row from each of the disc tables, and each column from each of the
column tables. Left and right are always treated alike, so mirroring a board changes nothing.
"""

from itertools import accumulate
from typing import NamedTuple

import numpy as np

from drop7kit.engine.board import BOTTOM_ROW, RIGHT, UP
from drop7kit.engine.constants import MOVES_PER_RISE, SIZE, SOLID
from drop7kit.leaves.columns import Columns, has_row, load_columns, new_columns, numbered_in_any
from drop7kit.leaves.rows import CELLS, Discs, measure_row, new_discs
from drop7kit.simd.compiler import allocator, helper
from drop7kit.simd.lanes import (
    BYTE_LANES,
    Lanes,
    cast,
    count_bits,
    maximum,
    minimum,
    spread,
    trailing_zeros,
    where,
)
from drop7kit.simd.memory import Scratch, Table, scratch

_WALL = 10  # a code for what lies beyond the sides and the floor
_WALL_HEIGHT = 8
_EDGES = 4  # the distances that a column can be from the nearer side
_STANDINGS = 10  # see _row_standing

# A disc's state is its value, its column's height and its standing in its row.
STATES = SIZE * SIZE * _STANDINGS
_TABLES = {
    "state": 3 * STATES,  # what the disc tells its column, the columns beside it, and its row
    "state and elevation": STATES * SIZE,
    "value and the kinds of its four neighbours": SIZE * 4 * 4 * 15,
    "value, run length, distance from the edge, rise clock": SIZE * SIZE * _EDGES * MOVES_PER_RISE,
    "place, and which cells of the row are filled": 4 * 128,
    "value, and a side neighbour's code and height": SIZE * 11 * 9,
    "value, and the code and standing above": SIZE * 11 * _STANDINGS,
    "value, and the code and standing below": SIZE * 11 * _STANDINGS,
    "column: the kind of each cell": (3**8 - 1) // 2,
    "column: its height and its neighbours'": 8 * 45,
    "column: its covers and its neighbours'": 8 * 45,
    "column: height, covers, distance from the edge, rise clock": 8 * 8 * _EDGES * MOVES_PER_RISE,
}
(
    _ELEVATION,
    _SURROUNDINGS,
    _SETTING,
    _ROW_SHAPE,
    _BESIDE,
    _ABOVE,
    _BELOW,
    _KINDS,
    _HEIGHTS,
    _COVERS,
    _LOAD,
    EMBEDDINGS,
) = accumulate(_TABLES.values())

DISC_INPUTS, COLUMN_INPUTS = 9, 4  # a disc's first input is its state
ALL_DISC_INPUTS, ALL_COLUMN_INPUTS = CELLS * DISC_INPUTS, SIZE * COLUMN_INPUTS
_MARGIN = RIGHT
_GRID = CELLS + 2 * _MARGIN


class Inputs(NamedTuple):
    """Scratch of 16-bit row numbers, with a lane for each board."""

    discs: Scratch  # [cell * DISC_INPUTS + input]
    columns: Scratch  # [column * COLUMN_INPUTS + input]


@allocator
def new_inputs() -> Inputs:
    return Inputs(
        scratch(np.uint16, BYTE_LANES, ALL_DISC_INPUTS),
        scratch(np.uint16, BYTE_LANES, ALL_COLUMN_INPUTS),
    )


@helper
def numbered_cells(table: Table, board: int) -> np.int64:
    return np.int64((table[0, board] | table[1, board] | table[2, board]) & ~table[3, board])


@helper
def find_inputs(table: Table, start: int, clocks: Lanes, inputs: Inputs) -> None:
    columns = new_columns()
    discs = new_discs()
    codes, standings = scratch(np.uint8, BYTE_LANES, _GRID), scratch(np.uint8, BYTE_LANES, _GRID)
    load_columns(table, start, columns)
    cells = numbered_in_any(table, start)

    for at in range(_GRID):
        codes[at], standings[at] = _bytes(_WALL), _bytes(0)
    for column in range(SIZE):
        _column_inputs(columns, column, clocks, codes, inputs.columns)
    for row in range(SIZE):
        if cells & BOTTOM_ROW << row:
            measure_row(columns, row, cells, discs)
            for cell in range(row, CELLS, RIGHT):
                standings[_MARGIN + cell] = _row_standing(discs, cell)
    while cells:
        cell = trailing_zeros(cells)
        cells &= cells - 1
        _disc_inputs(columns.heights, discs, cell, clocks, codes, standings, inputs.discs)


@helper
def _bytes(number: int) -> Lanes:
    return spread(number, np.uint8, BYTE_LANES)


@helper
def _wide(lanes: Lanes) -> Lanes:
    return cast(lanes, np.uint16)


@helper
def _kind(code: Lanes) -> Lanes:
    """0 empty, 1 numbered, 2 solid, 3 cracked, 4 wall."""
    return where(code >= SOLID, code - (SOLID - 2), minimum(code, 1))


@helper
def _unordered(a: Lanes, b: Lanes) -> Lanes:
    """A number for the pair, whichever comes first."""
    larger = maximum(a, b)
    return (larger * (larger + 1) >> 1) + minimum(a, b)


@helper
def _with_edge_and_clock(number: Lanes, edge: int, clocks: Lanes) -> Lanes:
    return (_wide(number) * _EDGES + edge) * MOVES_PER_RISE + _wide(clocks - 1)


@helper
def _beside(by_column: Scratch, column: int) -> Lanes:
    return by_column[column] if 0 <= column < SIZE else _bytes(_WALL_HEIGHT)


@helper
def _covers(columns: Columns, column: int) -> Lanes:
    return count_bits(columns.eights[column]) if 0 <= column < SIZE else _bytes(_WALL_HEIGHT)


@helper
def _row_standing(discs: Discs, cell: int) -> Lanes:
    """0 to 6: it needs 1, 2, ... discs added (6: more, or never). 7 to 9: its run is too long."""
    value, length = discs.values[cell], discs.run_lengths[cell]
    standing = where(
        value < length, 6 + minimum(length - value, 3), minimum(discs.row_adds[cell], 6)
    )
    return where(value <= SIZE, standing, 0)


@helper
def _column_inputs(
    columns: Columns, column: int, clocks: Lanes, codes: Scratch, out: Scratch
) -> None:
    kinds = _wide(_bytes(0))
    for row in range(SIZE - 1, -1, -1):
        code = _bytes(0)
        for plane in range(4):
            code = where(has_row(columns[plane][column], row), code + (1 << plane), code)
        codes[_MARGIN + column * RIGHT + row] = code
        kinds = 3 * kinds + _wide(_kind(code))  # digits 1 to 3, so no two columns share a number

    heights, covers = columns.heights, _covers(columns, column)
    beside_heights = _unordered(_beside(heights, column - 1), _beside(heights, column + 1))
    beside_covers = _unordered(_covers(columns, column - 1), _covers(columns, column + 1))
    edge, at = min(column, SIZE - 1 - column), column * COLUMN_INPUTS
    out[at] = _KINDS + kinds
    out[at + 1] = _HEIGHTS + _wide(heights[column]) * 45 + _wide(beside_heights)
    out[at + 2] = _COVERS + _wide(covers) * 45 + _wide(beside_covers)
    out[at + 3] = _LOAD + _with_edge_and_clock(heights[column] * 8 + covers, edge, clocks)


@helper
def _row_shape(heights: Scratch, column: int, row: int) -> Lanes:
    """The row's filled cells as bits, read from the nearer side."""
    from_left = from_right = _bytes(0)
    for other in range(SIZE):
        filled = heights[other] > row
        from_left = where(filled, from_left + (1 << other), from_left)
        from_right = where(filled, from_right + (64 >> other), from_right)
    if column == SIZE // 2:
        return minimum(from_left, from_right)
    return from_left if column < SIZE // 2 else from_right


@helper
def _disc_inputs(
    heights: Scratch,
    discs: Discs,
    cell: int,
    clocks: Lanes,
    codes: Scratch,
    standings: Scratch,
    out: Scratch,
) -> None:
    column, row, here = cell >> 3, cell & 7, _MARGIN + cell
    edge, value = min(column, SIZE - 1 - column), codes[here] - 1
    left, right, below = codes[here - RIGHT], codes[here + RIGHT], codes[here - UP]
    above = codes[here + UP] if row < SIZE - 1 else _bytes(0)
    state = _wide(value * SIZE + heights[column] - 1) * _STANDINGS + _wide(standings[here])
    upright = (_kind(below) - 1) * 4 + _kind(above)
    sides = _unordered(_kind(left), _kind(right))
    setting = _with_edge_and_clock(value * SIZE + discs.run_lengths[cell] - 1, edge, clocks)

    at, own = cell * DISC_INPUTS, _wide(value)
    out[at] = 3 * state
    out[at + 1] = _ELEVATION + state + row * STATES
    out[at + 2] = _SURROUNDINGS + own * 240 + _wide(upright * 15 + sides)
    out[at + 3] = _SETTING + setting
    out[at + 4] = _ROW_SHAPE + edge * 128 + _wide(_row_shape(heights, column, row))
    out[at + 5] = _BESIDE + own * 99 + _wide(left * 9 + _beside(heights, column - 1))
    out[at + 6] = _BESIDE + own * 99 + _wide(right * 9 + _beside(heights, column + 1))
    out[at + 7] = _ABOVE + own * 110 + _wide(above * _STANDINGS + standings[here + UP])
    out[at + 8] = _BELOW + own * 110 + _wide(below * _STANDINGS + standings[here - UP])
