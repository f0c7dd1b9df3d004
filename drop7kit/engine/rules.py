"""The steps of a wave, and the rise, on lanes of boards."""

import numpy as np

from drop7kit.engine.board import (
    BOTTOM_ROW,
    RIGHT,
    TOP_ROW,
    UP,
    Board,
    choose_board,
    column_lengths,
    matching,
    occupied,
    row_run_lengths,
)
from drop7kit.simd.compiler import helper
from drop7kit.simd.lanes import Lanes, cast, square_root, which

_ABOVE_TOP_ROW = TOP_ROW << UP


@helper
def poppers(board: Board) -> Lanes:
    """The numbered discs that equal their column's height or the length of their row run."""
    discs = occupied(board)
    return matching(board, column_lengths(discs)) | matching(board, row_run_lengths(discs))


@helper
def hit_covers(board: Board, popping: Lanes) -> tuple[Board, Lanes]:
    """The board with its hit covers cracked and its revealed ones blank, and the revealed cells."""
    above, below, left, right = popping >> UP, popping << UP, popping << RIGHT, popping >> RIGHT
    once = (above | below | left | right) & board.eights
    twice = above & below | left & right | (above | below) & (left | right)
    revealed = once & (twice | board.ones)
    ones = (board.ones | once) & ~revealed
    return Board(ones, board.twos, board.fours, board.eights & ~revealed), revealed


@helper
def fall(board: Board, gaps: Lanes) -> Board:
    """Remove the cells in `gaps`. Each pass closes the lowest gap of every column.

    Subtracting 1 from a column's byte sets the bits under its lowest gap. A guard bit above the
    top row stops the borrow in a column that has none.

        gaps + guard   1 0 1 0 0 1 0 0     (top ... bottom)
        staying        1 0 0 0 0 0 1 1     every other cell takes the one above it
    """
    while True:
        guarded = gaps | _ABOVE_TOP_ROW
        staying = (guarded - BOTTOM_ROW) & ~guarded | _ABOVE_TOP_ROW
        board = Board(
            board.ones & staying | board.ones >> UP & ~staying,
            board.twos & staying | board.twos >> UP & ~staying,
            board.fours & staying | board.fours >> UP & ~staying,
            board.eights & staying | board.eights >> UP & ~staying,
        )
        gaps = gaps >> UP & ~staying
        if not which(gaps != 0):
            return board


@helper
def points_per_disc(wave: Lanes) -> Lanes:
    """floor(7 wave^2.5). A square root is rounded alike on every processor; a power is not.

    Single precision is exact to wave 108, and a move has fewer discs than that to pop.
    """
    number = cast(wave, np.float32)
    return cast(7 * number * number * square_root(number), np.uint32)


@helper
def rise(board: Board) -> tuple[Board, Lanes]:
    """The board over a new row of solid covers, and whether it had the room. If not, it stays."""
    has_room = (occupied(board) & TOP_ROW) == 0
    risen = Board(
        board.ones << UP, board.twos << UP, board.fours << UP, board.eights << UP | BOTTOM_ROW
    )
    return choose_board(has_room, risen, board), has_room
