"""Boards turned on their side: a byte lane for each board, and a vector for each column.

    planes in words      board 0: c0 c1 ... c6      board 1: c0 c1 ... c6     ...
    columns in bytes     c0: board 0, board 1, ...  c1: board 0, board 1, ...

One instruction then serves eight times as many boards as it does on planes.
"""

from typing import NamedTuple

import numpy as np

from drop7kit.engine.board import load_board, numbered
from drop7kit.engine.constants import SIZE
from drop7kit.simd.compiler import allocator, helper
from drop7kit.simd.lanes import (
    BYTE_LANES,
    WORD_LANES,
    Lanes,
    count_bits,
    spread,
    union,
    unroll_loops_above,
    view,
)
from drop7kit.simd.memory import Scratch, Table, load, scratch
from drop7kit.simd.transposing import transpose_bytes

_WORDS = BYTE_LANES // 8


class Columns(NamedTuple):
    """Each field is scratch, indexed by column. A byte has a bit for each row, as in a plane."""

    ones: Scratch
    twos: Scratch
    fours: Scratch
    eights: Scratch
    heights: Scratch


@allocator
def new_columns() -> Columns:
    return Columns(
        scratch(np.uint8, BYTE_LANES, 8),
        scratch(np.uint8, BYTE_LANES, 8),
        scratch(np.uint8, BYTE_LANES, 8),
        scratch(np.uint8, BYTE_LANES, 8),
        scratch(np.uint8, BYTE_LANES, 8),
    )


@helper
def transpose(table: Table, row: int, start: int, columns: Scratch) -> None:
    """Put byte i of each word in `columns[i]`."""
    for i in range(8):
        columns[i] = view(load(table, row, start + i * _WORDS, _WORDS), np.uint8)
    transpose_bytes(columns)
    unroll_loops_above()


@helper
def has_row(column: Lanes, row: int) -> Lanes:
    return (column & (1 << row)) != 0


@helper
def load_columns(table: Table, start: int, columns: Columns) -> None:
    for plane in range(4):
        transpose(table, plane, start, columns[plane])
    for c in range(SIZE):
        discs = columns.ones[c] | columns.twos[c] | columns.fours[c] | columns.eights[c]
        columns.heights[c] = count_bits(discs)


@helper
def numbered_in_any(table: Table, start: int) -> int:
    """The plane of cells where any of these boards has a numbered disc."""
    cells = spread(0, np.uint64, WORD_LANES)
    for lane in range(0, BYTE_LANES, WORD_LANES):
        cells |= numbered(load_board(table, start + lane))
    return union(cells)
