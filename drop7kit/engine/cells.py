"""Boards as users hold them, a byte for each cell with the top row first, to and from planes.

A row of cells is read or written as one word, whose bytes are then the planes' columns:

    cells of the bottom row    3 5 8 8 4 8 8
    word & BOTTOM_ROW          1 1 0 0 0 0 0     that row of the plane of ones
    word >> 1 & BOTTOM_ROW     1 0 0 0 0 0 0     of the plane of twos, and so on
"""

import numpy as np
from numpy.typing import NDArray

from drop7kit.engine.board import (
    BOTTOM_ROW,
    PLANES,
    Board,
    canonical,
    load_board,
    row_codes,
    store_board,
)
from drop7kit.engine.constants import CRACKED, SIZE
from drop7kit.simd.compiler import helper, kernel
from drop7kit.simd.lanes import WORD_LANES, Lanes
from drop7kit.simd.memory import Integers, Table, load_word, store_word

AREA = SIZE * SIZE
_SEVEN_BYTES = BOTTOM_ROW * 0xFF
_TOP_BITS = BOTTOM_ROW * 0x80


def pack(cells: NDArray[np.uint8]) -> Table:
    """Boards of shape (n, 7, 7) as a table of four planes."""
    planes = np.empty((PLANES, len(cells)), np.uint64)
    _pack(np.array(cells, np.uint8, order="C").ravel(), planes)
    return planes


def unpack(planes: Table, as_canonical: bool = False) -> NDArray[np.uint8]:
    """The inverse of `pack`. Given one plane, it marks that plane's cells with 1."""
    words = np.zeros((PLANES, planes.shape[1]), np.uint64)
    words[: len(planes)] = planes[:PLANES]
    cells = np.empty((words.shape[1], SIZE, SIZE), np.uint8)
    _unpack(words, as_canonical, cells.ravel())
    return cells


@helper
def read_cells(cells: Integers, board: int, planes: Table, column: int) -> bool:
    """Put a board of a flat array in a column of a table. Returns whether its codes are valid."""
    ones = twos = fours = eights = too_large = 0
    for row in range(SIZE):
        first = board * AREA + (SIZE - 1 - row) * SIZE
        # The bottom row is read from a byte earlier, so as not to pass the end of the array.
        word = (load_word(cells, first) if row else load_word(cells, first - 1) >> 8) & _SEVEN_BYTES
        ones |= (word & BOTTOM_ROW) << row
        twos |= (word >> 1 & BOTTOM_ROW) << row
        fours |= (word >> 2 & BOTTOM_ROW) << row
        eights |= (word >> 3 & BOTTOM_ROW) << row
        too_large |= word | word + (0x7F - CRACKED) * BOTTOM_ROW  # it carries into the top bit
    planes[0, column], planes[1, column] = ones, twos
    planes[2, column], planes[3, column] = fours, eights
    return not too_large & _TOP_BITS


@helper
def write_cells(planes: Table, column: int, cells: Integers, board: int) -> None:
    """The inverse of `read_cells`."""
    words = Board(
        np.int64(planes[0, column]),
        np.int64(planes[1, column]),
        np.int64(planes[2, column]),
        np.int64(planes[3, column]),
    )
    for line in range(SIZE):
        store_word(cells, board * AREA + line_start(line), line_word(words, line))


@helper
def line_word(board: Board, line: int) -> Lanes:
    """A row of cells, counted from the top, as the word to write at `line_start`.

    Its spare eighth byte is overwritten by the next line. The last line has no room for one, so it
    starts a cell early.
    """
    if line < SIZE - 1:
        return row_codes(board, SIZE - 1 - line)
    return row_codes(board, 0) << 8 | row_codes(board, 1) >> 8 * (SIZE - 1)


@helper
def line_start(line: int) -> int:
    return min(line * SIZE, AREA - 8)


@kernel("void(uint8[::1], uint64[:, ::1])")
def _pack(cells: Integers, planes: Table) -> None:
    for board in range(planes.shape[1]):
        read_cells(cells, board, planes, board)


@kernel("void(uint64[:, ::1], boolean, uint8[::1])")
def _unpack(planes: Table, as_canonical: bool, cells: Integers) -> None:
    for start in range(0, planes.shape[1] * as_canonical, WORD_LANES):
        store_board(planes, start, canonical(load_board(planes, start))[0])
    for board in range(planes.shape[1]):
        write_cells(planes, board, cells, board)
