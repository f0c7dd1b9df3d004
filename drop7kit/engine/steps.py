"""The forward model: moves on boards as users hold them, each with its own rise clock and seed.

`step`, `Position.play`, `play_move` and the Gymnasium environments all call the one function here.
It checks everything that it is given, since users' compiled code reaches it with no Python between.
"""

import numpy as np
from numba import carray, types

from drop7kit.engine.board import ALL_CELLS, UP, load_board, occupied
from drop7kit.engine.cascade import ALIVE, ILLEGAL, Chance
from drop7kit.engine.cells import AREA, read_cells, write_cells
from drop7kit.engine.constants import MOVES_PER_RISE, SIZE, after_move
from drop7kit.engine.draws import (
    UNSTRATIFIED,
    game_disc,
    game_reveal_key,
    load_bits,
    prepare_strata,
)
from drop7kit.engine.move_lists import ALL_LIST_ROWS
from drop7kit.engine.moves import (
    CLEARS_ROW,
    COLUMN_ROW,
    DISC_ROW,
    FATE_ROW,
    KEY_ROW,
    MOVE_ROWS,
    POINTS_ROW,
    REVEALS_ROW,
    SAMPLE_ROW,
    play_some,
)
from drop7kit.engine.rules import poppers
from drop7kit.simd.compiler import callback, helper
from drop7kit.simd.lanes import WORD_LANES, spread, trailing_zeros, which
from drop7kit.simd.memory import Integers, Table, pointer_to, scratch, store

# The *ledger* has a column for each board. The caller fills in the first five rows. The move
# replaces the first two and fills in the last four. FAULT, in column 0, says what went wrong.
NEXT_DISC, CLOCK, COLUMN, SEED, MOVE, POINTS, CLEARS, REVEALS, OVER, FAULT, LEDGER_ROWS = range(11)

# As a MOVE: one that no real game reaches, so that an imagined future is no game's real one.
IMAGINED = 1 << 31

FAULTS = (  # FAULT is len(FAULTS) x the board + one of these
    "",
    "the board has a cell that is not a code from 0 to 9",
    "the board has a disc that floats above an empty cell",
    "the board has a disc that should already have popped",
    "the next disc must be from 1 to 7",
    "the moves until the rise must be from 1 to 5",
    "the column must be from 0 to 6",
    "the seed must be from 0 to 2**63 - 1",
    "the column is full",
)
_CODE, _FLOATS, _UNSETTLED, _DISC, _CLOCK, _COLUMN, _SEED, _FULL, FAULT_KINDS = range(1, 10)

_AT_ONCE = 256  # few enough for the stack
_WIDTH = _AT_ONCE + 40  # with room for the overhang of the last lanes
_BOARD_ROW, _SEED_ROW, _MOVE_ROW, _ROWS = range(MOVE_ROWS, MOVE_ROWS + 4)
_MOVE_WORDS, _LIST_WORDS = _ROWS * _WIDTH, ALL_LIST_ROWS * _WIDTH
_after_move = helper(after_move)


@callback(types.void(types.int64, types.int64, types.int64))
def play_steps(cells_at: int, ledger_at: int, count: int) -> None:
    """Play `count` boards in place, given the addresses of their cells and of their ledger."""
    cells = carray(pointer_to(cells_at), count * AREA, np.uint8)
    ledger = carray(pointer_to(ledger_at), (LEDGER_ROWS, count), np.int64)
    moves = carray(pointer_to(scratch(np.uint64, 1, _MOVE_WORDS)), (_ROWS, _WIDTH), np.uint64)
    lists_at = pointer_to(scratch(np.uint64, 1, _LIST_WORDS))
    list_memory = carray(lists_at, (ALL_LIST_ROWS, _WIDTH), np.uint64)
    chance, fault = Chance(prepare_strata(UNSTRATIFIED), 0, False), 0
    for first in range(0, count, _AT_ONCE):
        size = min(_AT_ONCE, count - first)
        rising, fault = _read(cells, ledger, first, size, moves)
        fault = fault or _deal(moves, size)
        if fault:
            break
        # The cascade takes one rise clock at a time, and asks only whether the rise is due.
        for start, stop, clock in ((0, rising, MOVES_PER_RISE), (rising, size, 1)):
            if start < stop:
                play_some(list_memory, moves, start, stop, clock, chance)
        fault = _write(moves, size, cells, ledger)
        if fault:
            break
    ledger[FAULT, 0] = fault


@helper
def _read(cells: Integers, ledger: Table, first: int, size: int, moves: Table) -> tuple[int, int]:
    """Moves whose rise is due go to the end. Returns where they begin, and any fault."""
    front, back = 0, size
    for board in range(first, first + size):
        disc, clock = ledger[NEXT_DISC, board], ledger[CLOCK, board]
        column, seed = ledger[COLUMN, board], ledger[SEED, board]
        at = back - 1 if clock == 1 else front
        front, back = front + (clock != 1), back - (clock == 1)
        for is_right, fault in (
            (read_cells(cells, board, moves, at), _CODE),
            (1 <= disc <= SIZE, _DISC),
            (1 <= clock <= MOVES_PER_RISE, _CLOCK),
            (0 <= column < SIZE, _COLUMN),
            (seed >= 0, _SEED),
        ):
            if not is_right:
                return 0, board * FAULT_KINDS + fault
        moves[DISC_ROW, at], moves[COLUMN_ROW, at], moves[_BOARD_ROW, at] = disc, column, board
        moves[_SEED_ROW, at], moves[_MOVE_ROW, at] = seed, ledger[MOVE, board] + (seed >> 32)
    for row in range(_ROWS):  # the last lanes read past the moves
        store(moves, row, size, spread(0, np.uint64, WORD_LANES))
    return front, 0


@helper
def _deal(moves: Table, size: int) -> int:
    """Check the boards and draw their reveals' keys. Row _SEED_ROW becomes the following disc."""
    for start in range(0, size, WORD_LANES):
        board = load_board(moves, start)
        discs = occupied(board)
        floating = which(discs >> UP & ~discs & ALL_CELLS != 0)
        wrong = floating | which(poppers(board) != 0)
        if wrong:
            lane = trailing_zeros(wrong)
            fault = _FLOATS if floating >> lane & 1 else _UNSETTLED
            return int(np.int64(moves[_BOARD_ROW, start + lane])) * FAULT_KINDS + fault
        seed, move = load_bits(moves, _SEED_ROW, start), load_bits(moves, _MOVE_ROW, start)
        store(moves, KEY_ROW, start, game_reveal_key(seed, move))
        store(moves, SAMPLE_ROW, start, seed & 0)
        store(moves, _SEED_ROW, start, game_disc(seed, move + 1))
    return 0


@helper
def _write(moves: Table, size: int, cells: Integers, ledger: Table) -> int:
    for at in range(size):
        board, fate = int(np.int64(moves[_BOARD_ROW, at])), np.int64(moves[FATE_ROW, at])
        if fate == ILLEGAL:
            return board * FAULT_KINDS + _FULL
        write_cells(moves, at, cells, board)
        ledger[NEXT_DISC, board], ledger[OVER, board] = moves[_SEED_ROW, at], fate != ALIVE
        ledger[CLOCK, board] = _after_move(ledger[CLOCK, board])
        ledger[POINTS, board], ledger[CLEARS, board] = moves[POINTS_ROW, at], moves[CLEARS_ROW, at]
        ledger[REVEALS, board] = moves[REVEALS_ROW, at]
    return 0
