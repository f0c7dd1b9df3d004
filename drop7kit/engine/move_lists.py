"""Moves that are being played: how each is packed into words, and the lists that hold them.

A list is a table with a column for each move, a row for each plane of the board, and these:

    POPPING  the discs that pop in the next wave
    TOTALS   | fate 2 | board clears 2 | rises 4 | reveals 8 | clears 8 | waves 8 | points 32 |
    ORIGIN   | move 20 | sample 12 | key 32 |                                    (widths in bits)

Moves finish out of order, so each carries its number. Its key and sample draw its reveal values.
A name that ends in _BITS is a `Field` of one of these words; one that ends in _ROW is a row number.
"""

import threading
from typing import NamedTuple

import numpy as np

from drop7kit.engine.board import PLANES, Board, load_board
from drop7kit.simd.compiler import helper
from drop7kit.simd.lanes import WORD_LANES, Lanes, population
from drop7kit.simd.memory import Table, aligned_table, load, padded
from drop7kit.simd.packing import store_chosen

POPPING, TOTALS, ORIGIN = range(PLANES, PLANES + 3)
LIST_ROWS = ORIGIN + 1
ALL_LIST_ROWS = 3 * LIST_ROWS + 1

CAPACITY = 16384
# The spare columns take the overhang of the last lanes, and stagger the rows in the cache.
_WIDTH = CAPACITY + 136


class Field(NamedTuple):
    shift: int
    bits: int


POINTS_BITS, WAVES_BITS, CLEARS_BITS, REVEALS_BITS = (
    Field(0, 32),
    Field(32, 8),
    Field(40, 8),
    Field(48, 8),
)
RISES_BITS, BOARD_CLEARS_BITS, FATE_BITS = Field(56, 4), Field(60, 2), Field(62, 2)
KEY_BITS, SAMPLE_BITS, MOVE_BITS = Field(0, 32), Field(32, 12), Field(44, 20)


class Moves(NamedTuple):
    """Lanes of moves."""

    board: Board
    totals: Lanes
    origin: Lanes


class Lists(NamedTuple):
    settled: Table  # nothing is left to pop
    unsettled: Table
    spare: Table
    forks: Table  # one row: the places of the moves that fork in this wave


_per_thread = threading.local()


def thread_lists() -> Table:
    """This thread's memory for `three_lists`, which all its kernels reuse."""
    if not hasattr(_per_thread, "lists"):
        _per_thread.lists = aligned_table(ALL_LIST_ROWS, _WIDTH)
    memory: Table = _per_thread.lists
    return memory


@helper
def three_lists(memory: Table) -> Lists:
    return Lists(
        padded(memory[:LIST_ROWS]),
        padded(memory[LIST_ROWS : 2 * LIST_ROWS]),
        padded(memory[2 * LIST_ROWS : 3 * LIST_ROWS]),
        padded(memory[3 * LIST_ROWS :]),
    )


@helper
def read(word: Lanes, field: Field) -> Lanes:
    return word >> np.uint64(field.shift) & np.uint64((1 << field.bits) - 1)


@helper
def unit(field: Field) -> np.uint64:
    """What adds 1 to a field."""
    return np.uint64(1 << field.shift)


@helper
def lanes_before(stop: int, start: int) -> int:
    """The lanes from `start` that come before `stop`, as bits."""
    return (1 << min(stop - start, WORD_LANES)) - 1


@helper
def load_moves(moves: Table, start: int) -> Moves:
    totals, origin = load(moves, TOTALS, start, WORD_LANES), load(moves, ORIGIN, start, WORD_LANES)
    return Moves(load_board(moves, start), totals, origin)


@helper
def append(moves: Table, count: int, moving: Moves, chosen: int) -> int:
    """Add the chosen lanes to a list of `count` moves. Returns its new length."""
    store_chosen(moves, 0, count, moving.board.ones, chosen)
    store_chosen(moves, 1, count, moving.board.twos, chosen)
    store_chosen(moves, 2, count, moving.board.fours, chosen)
    store_chosen(moves, 3, count, moving.board.eights, chosen)
    store_chosen(moves, TOTALS, count, moving.totals, chosen)
    store_chosen(moves, ORIGIN, count, moving.origin, chosen)
    return count + population(chosen)
