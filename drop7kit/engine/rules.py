"""The rules of a move, on lanes of boards. Their slow twin is `play` in tests/plain/game.py.

1. The disc lands on its column.                                            `drop`
2. Waves run until nothing pops. In each:                                   `run_wave`
   - the discs that equal their column's height or their row run pop;       `poppers`
   - they score, the more the later the wave;                               `points_per_disc`
   - they hit the covers beside them, which crack or are revealed;          `hit_covers`, `reveal`
   - the discs above them fall.                                             `fall`
3. An empty board scores BOARD_CLEAR_POINTS.                                `is_clear`
4. If the rise is due, it ends the game of a board with a full column.      `rise`
   Any other board rises for RISE_POINTS, and goes through 2 and 3 again.
5. A board with no room ends the game.                                      `is_full`

`cascade.py` takes whole lists of moves through these steps.
"""

from typing import NamedTuple

import numpy as np

from drop7kit.engine.board import (
    BOTTOM_ROW,
    FIRST_COLUMN,
    RIGHT,
    TOP_ROW,
    UP,
    Board,
    choose_board,
    column_lengths,
    first_in_reading_order,
    landing_cells,
    matching,
    occupied,
    row_run_lengths,
    with_disc,
)
from drop7kit.engine.draws import SCRIPTED, Strata, draw_disc
from drop7kit.simd.compiler import helper
from drop7kit.simd.lanes import Lanes, cast, count_bits, square_root, which

_ABOVE_TOP_ROW = TOP_ROW << UP


class RevealSource(NamedTuple):
    """Where the numbers under covers come from: the arguments of `draw_disc`."""

    key: Lanes
    event: Lanes  # how many have been drawn so far
    sample: Lanes
    strata: Strata
    hidden: Board  # if the strata are SCRIPTED: the number under each cover


class Wave(NamedTuple):
    points: Lanes
    revealed: Lanes  # a plane
    before_fall: Board
    board: Board


@helper
def drop(board: Board, disc: Lanes, column: Lanes) -> tuple[Board, Lanes]:
    """The board with the disc on top of the column, and that cell: none if the column is full."""
    landing = landing_cells(occupied(board)) & FIRST_COLUMN << column * RIGHT
    return with_disc(board, landing, disc), landing


@helper
def run_wave(board: Board, popping: Lanes, number: Lanes, source: RevealSource) -> Wave:
    """Wave `number` of a move, counted from 1, in which the board's `poppers` pop."""
    points = cast(count_bits(popping), np.uint32) * points_per_disc(number)
    board, revealed = hit_covers(board, popping)
    board = reveal(board, revealed, source)
    return Wave(points, revealed, board, fall(board, popping))


@helper
def poppers(board: Board) -> Lanes:
    """The numbered discs that equal their column's height or the length of their row run."""
    return poppers_among(board, occupied(board))


@helper
def poppers_among(board: Board, discs: Lanes) -> Lanes:
    """Given the occupied cells. A loop over boards that share them measures its lines only once."""
    return matching(board, column_lengths(discs)) | matching(board, row_run_lengths(discs))


@helper
def points_per_disc(wave: Lanes) -> Lanes:
    """floor(7 wave^2.5). A square root is rounded alike on every processor; a power is not.

    Single precision is exact to wave 108, and a move has fewer discs than that to pop.
    """
    number = cast(wave, np.float32)
    return cast(7 * number * number * square_root(number), np.uint32)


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
def reveal(board: Board, blank: Lanes, source: RevealSource) -> Board:
    """Each blank cell draws its number, in reading order."""
    key, event, sample, strata, hidden = source
    if strata.number == SCRIPTED:
        ones, twos = board.ones | hidden.ones & blank, board.twos | hidden.twos & blank
        return Board(ones, twos, board.fours | hidden.fours & blank, board.eights)
    while which(blank != 0):
        cell = first_in_reading_order(blank)
        board = with_disc(board, cell, cast(draw_disc(key, event, sample, strata), np.uint64))
        blank, event = blank ^ cell, event + 1
    return board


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
def fallen(cells: Lanes, gaps: Lanes) -> Lanes:
    """Where `fall` takes these cells."""
    return fall(Board(cells, cells, cells, cells), gaps).ones


@helper
def is_clear(board: Board) -> Lanes:
    return occupied(board) == 0


@helper
def rise(board: Board) -> tuple[Board, Lanes]:
    """The board over a new row of solid covers, and whether it had the room. If not, it stays."""
    has_room = (occupied(board) & TOP_ROW) == 0
    risen = Board(
        board.ones << UP, board.twos << UP, board.fours << UP, board.eights << UP | BOTTOM_ROW
    )
    return choose_board(has_room, risen, board), has_room


@helper
def is_full(board: Board) -> Lanes:
    return landing_cells(occupied(board)) == 0
