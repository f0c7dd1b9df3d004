"""Playing moves on arrays: many at once from Python, or one at a time from compiled code."""

from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np
from numba import TypingError, carray, types
from numpy.typing import ArrayLike, NDArray

from drop7kit.engine import steps
from drop7kit.engine.constants import CRACKED, SIZE
from drop7kit.engine.steps import FAULT_KINDS, FAULTS, IMAGINED, LEDGER_ROWS, play_steps
from drop7kit.simd.calling import when_compiled
from drop7kit.simd.memory import Table, pointer_to, scratch

_NUMBERS = ("next_discs", "moves_until_rise", "columns", "seeds")  # the ledger's first rows
_NOT_A_CODE = CRACKED + 1
_MESSAGES = tuple(f"In play_move, {fault}" for fault in FAULTS)


class Steps(NamedTuple):
    """What `step` gives: an array for each field, with a row for each move."""

    boards: NDArray[np.uint8]
    next_discs: NDArray[np.int64]
    moves_until_rise: NDArray[np.int64]
    points: NDArray[np.int64]
    clears: NDArray[np.int64]
    reveals: NDArray[np.int64]
    over: NDArray[np.bool_]


class Step(NamedTuple):
    """What `play_move` gives: one row of `Steps`."""

    board: NDArray[np.uint8]
    next_disc: int
    moves_until_rise: int
    points: int
    clears: int
    reveals: int
    over: bool


def step(
    boards: ArrayLike,
    next_discs: ArrayLike,
    moves_until_rise: ArrayLike,
    columns: ArrayLike,
    seeds: ArrayLike,
) -> Steps:
    """Play one move on each of many boards, and return new arrays as `Steps`.

    `boards` is (n, 7, 7) whole numbers, top row first. Each other argument has a whole number for
    each board, or one for all. A seed fixes a move's reveals and next disc, so row i equals
    `Position.play` with `seeds[i]`. Use fresh seeds at each move, and drop rows that are `over`.
    """
    cells = _whole_numbers("boards", boards)
    if cells.shape[1:] != (SIZE, SIZE):
        raise ValueError(f"boards must have the shape (n, 7, 7), not {cells.shape}")
    if cells.dtype != np.uint8:  # the cast must not turn a bad code into a good one
        cells = np.where((cells < 0) | (cells > CRACKED), _NOT_A_CODE, cells)
    cells, ledger = (
        np.array(cells, np.uint8, order="C"),
        np.empty((LEDGER_ROWS, len(cells)), np.int64),
    )
    for row, given in enumerate((next_discs, moves_until_rise, columns, seeds)):
        numbers = _whole_numbers(_NUMBERS[row], given)
        if numbers.shape not in {(), (len(cells),)}:
            raise ValueError(
                f"{_NUMBERS[row]} must be one number, or one for each of the {len(cells):,} "
                f"boards, but has the shape {numbers.shape}"
            )
        ledger[row] = numbers
    ledger[steps.MOVE] = IMAGINED
    play_in_place(cells, ledger)
    points, clears, reveals, over = ledger[steps.POINTS : steps.FAULT]
    return Steps(
        cells, ledger[steps.NEXT_DISC], ledger[steps.CLOCK], points, clears, reveals, over != 0
    )


def play_in_place(cells: NDArray[np.uint8], ledger: Table) -> None:
    """Both must be contiguous. After an error they are partly played."""
    if len(cells):
        play_steps().ctypes(cells.ctypes.data, ledger.ctypes.data, len(cells))
        row, fault = divmod(int(ledger[steps.FAULT, 0]), FAULT_KINDS)
        if fault:
            raise ValueError(f"In row {row}, {FAULTS[fault]}")


def _whole_numbers(name: str, given: ArrayLike) -> NDArray[Any]:
    numbers = np.asarray(given)
    if numbers.dtype.kind not in "iu" and numbers.size:
        raise TypeError(f"{name} must be whole numbers of up to 64 bits, not {numbers.dtype}")
    return numbers


def play_move(
    board: ArrayLike, next_disc: int, moves_until_rise: int, column: int, seed: int
) -> Step:
    """`step` for one 7 x 7 board, which your own `@numba.njit` code can call. Returns a `Step`."""
    after, *numbers = step(np.asarray(board)[None], next_disc, moves_until_rise, column, seed)
    return Step._make([after[0], *(each.item() for each in numbers)])


@when_compiled(play_move)
def _compiled_play_move(board: Any, *numbers: Any) -> Callable[..., Step]:
    is_board = isinstance(board, types.Array) and board.ndim == 2
    if not (is_board and all(isinstance(each, types.Integer) for each in (board.dtype, *numbers))):
        raise TypingError("play_move takes a 7 x 7 array of whole numbers, and four whole numbers")
    play = play_steps().ctypes  # numba declines to cache a caller of this, as it must

    def compiled(board: Any, *numbers: int) -> Step:
        if board.shape != (SIZE, SIZE):
            raise ValueError("In play_move, the board must be 7 x 7")
        cells = np.empty((SIZE, SIZE), np.uint8)
        for row in range(SIZE):
            for column in range(SIZE):
                cells[row, column] = min(np.uint64(board[row, column]), np.uint64(_NOT_A_CODE))
        ledger = carray(pointer_to(scratch(np.int64, 1, LEDGER_ROWS)), LEDGER_ROWS, np.int64)
        ledger[steps.NEXT_DISC], ledger[steps.CLOCK], ledger[steps.COLUMN], ledger[steps.SEED] = (
            numbers
        )
        ledger[steps.MOVE] = IMAGINED
        play(np.int64(cells.ctypes.data), np.int64(ledger.ctypes.data), 1)
        if ledger[steps.FAULT]:
            raise ValueError(_MESSAGES[ledger[steps.FAULT]])
        return Step(
            cells,
            ledger[steps.NEXT_DISC],
            ledger[steps.CLOCK],
            ledger[steps.POINTS],
            ledger[steps.CLEARS],
            ledger[steps.REVEALS],
            ledger[steps.OVER] != 0,
        )

    return compiled
