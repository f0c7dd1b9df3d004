"""Boards turned on their side: a byte lane for each board, and a vector for each column.

    planes in words      board 0: c0 c1 ... c6      board 1: c0 c1 ... c6     ...
    columns in bytes     c0: board 0, board 1, ...  c1: board 0, board 1, ...

One instruction then serves eight times as many boards as it does on planes.
"""

from typing import NamedTuple

import numpy as np

from drop7kit.engine.compiler import helper
from drop7kit.engine.lanes import BYTE_LANES, Lanes, unroll_loops_above, unzip, view
from drop7kit.engine.memory import Scratch, Table, load, scratch

_WORDS = BYTE_LANES // 8


class Columns(NamedTuple):
    """Each field is scratch, indexed by column. A byte has a bit for each row, as in a plane."""

    ones: Scratch
    twos: Scratch
    fours: Scratch
    eights: Scratch
    heights: Scratch


@helper
def transpose(table: Table, row: int, start: int, columns: Scratch) -> None:
    """Put byte i of each word in `columns[i]`. Each unzip sorts by one bit of i."""
    unzipped = scratch(np.uint8, BYTE_LANES, 8)
    for i in range(8):
        columns[i] = view(load(table, row, start + i * _WORDS, _WORDS), np.uint8)
    for _ in range(3):
        for i in range(4):
            unzipped[i], unzipped[i + 4] = unzip(columns[2 * i], columns[2 * i + 1])
        for i in range(8):
            columns[i] = unzipped[i]
    unroll_loops_above()


@helper
def has_row(column: Lanes, row: int) -> Lanes:
    return (column & (1 << row)) != 0
