"""A board as four 64-bit planes, and the geometry that the rules and the leaves share.

A *plane* is a set of cells: a byte for each column, a bit for each row.

    elevation 7 |  6 14 22 30 38 46 54
              6 |  5 13 21 29 37 45 53      up a row:       plane << 1
              . |  .  .  .  .  .  .  .      right a column: plane << 8
              2 |  1  9 17 25 33 41 49
              1 |  0  8 16 24 32 40 48      Bit 7 of each byte, and all of
                +---------------------      byte 7, are always zero.
         column    0  1  2  3  4  5  6

The four planes hold the four bits of each cell's code: 0 empty, 1 to 7 numbered, 8 a solid cover
and 9 a cracked one. Every helper here works on lanes of boards.
"""

from typing import NamedTuple

import numpy as np

from drop7kit.simd.compiler import helper
from drop7kit.simd.lanes import (
    WORD_LANES,
    Lanes,
    cast,
    count_bits,
    repeat_byte,
    swap_bytes,
    view,
    where,
)
from drop7kit.simd.memory import Table, load, store

PLANES = 4

UP, RIGHT = 1, 8
BOTTOM_ROW = 0x01010101010101
TOP_ROW = BOTTOM_ROW << 6
FIRST_COLUMN = 0x7F
ALL_CELLS = BOTTOM_ROW * FIRST_COLUMN
OPENING = np.array([[0], [0], [0], [BOTTOM_ROW]], np.uint64)  # one row of solid covers


class Board(NamedTuple):
    """A four-bit number in every cell. On a board, `eights` are the covers."""

    ones: Lanes
    twos: Lanes
    fours: Lanes
    eights: Lanes


@helper
def load_board(table: Table, start: int) -> Board:
    return Board(
        load(table, 0, start, WORD_LANES),
        load(table, 1, start, WORD_LANES),
        load(table, 2, start, WORD_LANES),
        load(table, 3, start, WORD_LANES),
    )


@helper
def store_board(table: Table, start: int, board: Board) -> None:
    store(table, 0, start, board.ones)
    store(table, 1, start, board.twos)
    store(table, 2, start, board.fours)
    store(table, 3, start, board.eights)


@helper
def choose_board(condition: Lanes, chosen: Board, otherwise: Board) -> Board:
    return Board(
        where(condition, chosen.ones, otherwise.ones),
        where(condition, chosen.twos, otherwise.twos),
        where(condition, chosen.fours, otherwise.fours),
        where(condition, chosen.eights, otherwise.eights),
    )


@helper
def occupied(board: Board) -> Lanes:
    return board.ones | board.twos | board.fours | board.eights


@helper
def numbered(board: Board) -> Lanes:
    return occupied(board) & ~board.eights


@helper
def solid(board: Board) -> Lanes:
    return board.eights & ~board.ones


@helper
def cracked(board: Board) -> Lanes:
    return board.eights & board.ones


@helper
def holding(board: Board, number: int) -> Lanes:
    """The cells that hold `number`, from 1 to 7."""
    return (
        (board.ones if number & 1 else ~board.ones)
        & (board.twos if number & 2 else ~board.twos)
        & (board.fours if number & 4 else ~board.fours)
        & ~board.eights
    )


@helper
def low_numbers(board: Board) -> Lanes:
    """The 1s and 2s."""
    return (board.ones ^ board.twos) & ~(board.fours | board.eights)


@helper
def code_at(board: Board, cell: Lanes) -> Lanes:
    """The number in `cell`, a plane of at most one cell."""
    return (
        cast((board.ones & cell) != 0, np.uint64)
        | cast((board.twos & cell) != 0, np.uint64) << 1
        | cast((board.fours & cell) != 0, np.uint64) << 2
        | cast((board.eights & cell) != 0, np.uint64) << 3
    )


@helper
def row_codes(board: Board, row: int) -> Lanes:
    """The number in each cell of a row, in its column's byte."""
    return (
        board.ones >> row & BOTTOM_ROW
        | (board.twos >> row & BOTTOM_ROW) << 1
        | (board.fours >> row & BOTTOM_ROW) << 2
        | (board.eights >> row & BOTTOM_ROW) << 3
    )


@helper
def with_disc(board: Board, cell: Lanes, disc: Lanes) -> Board:
    """The board with a numbered disc put in an empty cell."""
    return Board(
        where((disc & 1) != 0, board.ones | cell, board.ones),
        where((disc & 2) != 0, board.twos | cell, board.twos),
        where((disc & 4) != 0, board.fours | cell, board.fours),
        board.eights,
    )


@helper
def next_numbers(board: Board, cells: Lanes) -> Board:
    """The numbered discs in `cells` go up by one, and 7 goes round to 1: an adder on planes."""
    to_twos = cells & board.ones
    to_fours = to_twos & board.twos
    sevens = to_fours & board.fours
    return Board(
        board.ones ^ cells | sevens, board.twos ^ to_twos, board.fours ^ to_fours, board.eights
    )


@helper
def neighbours(cells: Lanes) -> Lanes:
    """The cells directly above, below or beside any of `cells`."""
    return (cells << UP | cells >> UP | cells << RIGHT | cells >> RIGHT) & ALL_CELLS


@helper
def landing_cells(discs: Lanes) -> Lanes:
    """The lowest empty cell of each legal column: adding 1 carries past the column's discs."""
    return (discs + BOTTOM_ROW) & ALL_CELLS


@helper
def top_cells(discs: Lanes) -> Lanes:
    return discs & ~(discs >> UP)


@helper
def heights(discs: Lanes) -> Lanes:
    """Each column's height, in that column's byte."""
    return view(count_bits(view(discs, np.uint8)), np.uint64)


@helper
def column_byte(word: Lanes, column: int) -> Lanes:
    return (word >> (RIGHT * column)) & 0xFF


@helper
def columns_holding(cells: Lanes) -> Lanes:
    """The whole of every column that has any of `cells`."""
    columns = view(cells, np.uint8)
    return view(where(columns != 0, FIRST_COLUMN, columns), np.uint64)


@helper
def column_lengths(discs: Lanes) -> Board:
    """Each column's height, written in every cell of the column."""
    height = heights(discs)
    return Board(
        columns_holding(height & BOTTOM_ROW),
        columns_holding(height & (BOTTOM_ROW << 1)),
        columns_holding(height & (BOTTOM_ROW << 2)),
        discs & 0,
    )


@helper
def row_run_lengths(discs: Lanes) -> Board:
    """The length of each disc's row run, written in its cell.

    discs      # # # . # # .
    starts_2   # # . . # . .    two discs in a row start here
    in_2       # # # . # # .    spread back over those discs: the run is at least 2 long
    in_3       # # # . . . .

    A row has room for only one run of four or more, and four discs in a row start in as many of
    the first four columns as that run is longer than three.
    """
    starts_2 = discs & discs >> RIGHT
    starts_3 = starts_2 & starts_2 >> RIGHT
    starts_4 = starts_2 & starts_2 >> 2 * RIGHT
    in_2 = starts_2 | starts_2 << RIGHT
    in_3 = starts_3 | starts_3 << RIGHT | starts_3 << 2 * RIGHT
    pairs = starts_4 | starts_4 << RIGHT
    in_4 = pairs | pairs << 2 * RIGHT
    a, b = repeat_byte(starts_4, 0), repeat_byte(starts_4, 1)
    c, d = repeat_byte(starts_4, 2), repeat_byte(starts_4, 3)
    in_4_or_6, in_6 = in_4 & (a ^ b ^ c ^ d), in_4 & (a & c | b & d)
    return Board(discs ^ in_2 ^ in_3 ^ in_4_or_6, in_2 & ~in_4 | in_6, in_4, discs & 0)


@helper
def matching(board: Board, lengths: Board) -> Lanes:
    """The numbered discs whose value equals the length written in their cell."""
    differs = board.ones ^ lengths.ones | board.twos ^ lengths.twos | board.fours ^ lengths.fours
    return numbered(board) & ~differs


@helper
def first_in_reading_order(cells: Lanes) -> Lanes:
    """The leftmost cell of the highest row: halve the rows three times, then take the low bit."""
    cells = _prefer(cells, BOTTOM_ROW * 0b1110000)
    cells = _prefer(cells, BOTTOM_ROW * 0b1001100)
    cells = _prefer(cells, BOTTOM_ROW * 0b0101010)
    return cells & (0 - cells)


@helper
def _prefer(cells: Lanes, rows: int) -> Lanes:
    return where((cells & rows) != 0, cells & rows, cells)


@helper
def mirror(board: Board) -> Board:
    """Swapping the bytes reverses the columns, and leaves the spare byte at the bottom."""
    return Board(
        swap_bytes(board.ones) >> RIGHT,
        swap_bytes(board.twos) >> RIGHT,
        swap_bytes(board.fours) >> RIGHT,
        swap_bytes(board.eights) >> RIGHT,
    )


@helper
def canonical(board: Board) -> tuple[Board, Lanes]:
    """The smaller in reading order of the board and its mirror image, and whether it is that."""
    image = mirror(board)
    first_difference = first_in_reading_order(
        board.ones ^ image.ones
        | board.twos ^ image.twos
        | board.fours ^ image.fours
        | board.eights ^ image.eights
    )
    mirrored = code_at(image, first_difference) < code_at(board, first_difference)
    return choose_board(mirrored, image, board), mirrored
