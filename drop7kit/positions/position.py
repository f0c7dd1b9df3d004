"""A position: all that a player may know."""

import ctypes
from dataclasses import dataclass
from typing import Any, NamedTuple, Self

import numpy as np
from numpy.typing import ArrayLike, NDArray

from drop7kit.arguments import whole_number
from drop7kit.engine import steps
from drop7kit.engine.board import load_board
from drop7kit.engine.cells import pack, unpack
from drop7kit.engine.constants import CRACKED, MOVES_PER_RISE, SIZE
from drop7kit.engine.rules import poppers
from drop7kit.positions.notation import read_notation
from drop7kit.positions.picture import board_svg
from drop7kit.simd.compiler import kernel
from drop7kit.simd.lanes import WORD_LANES
from drop7kit.simd.memory import Table, store

_DIGITS = bytes.maketrans(bytes(range(10)), b"0123456789")
_Cells, _Ledger = ctypes.c_char * (SIZE * SIZE), ctypes.c_int64 * steps.LEDGER_ROWS
_LAST_SEED = 2**63 - 1


class Outcome(NamedTuple):
    """What a move did. `position` is None once the game is over."""

    position: Position | None
    points: int
    clears: int
    reveals: int
    over: bool


@dataclass(frozen=True, init=False, repr=False, slots=True)
class Position:
    """A settled board, the next disc (1 to 7) and the moves until the rise (1 to 5).

    The board's codes are 0 for empty, 1 to 7, 8 for a solid cover and 9 for a cracked one.
    """

    cells: bytes  # the 49 codes, top row first
    next_disc: int
    moves_until_rise: int

    def __init__(self, board: ArrayLike, next_disc: int, moves_until_rise: int) -> None:
        boards = checked_boards([board])
        next_disc = whole_number("The next disc", next_disc, 1, SIZE)
        clock = whole_number("The moves until the rise", moves_until_rise, 1, MOVES_PER_RISE)
        require_settled(boards)
        self._fill(boards.tobytes(), next_disc, clock)

    @classmethod
    def parse(cls, text: str) -> Self:
        """Read '<49 cells> next 6 rise 3'. Lines, spaces or / may split the rows; . is empty."""
        cells, next_disc, moves_until_rise = read_notation(text)
        return cls(np.frombuffer(cells, np.uint8), next_disc, moves_until_rise)

    @classmethod
    def from_engine(cls, cells: bytes, next_disc: int, moves_until_rise: int) -> Self:
        """A position that the engine produced, and that therefore needs no checks."""
        position = object.__new__(cls)
        position._fill(cells, next_disc, moves_until_rise)
        return position

    def _fill(self, cells: bytes, next_disc: int, moves_until_rise: int) -> None:
        object.__setattr__(self, "cells", cells)
        object.__setattr__(self, "next_disc", next_disc)
        object.__setattr__(self, "moves_until_rise", moves_until_rise)

    @property
    def board(self) -> NDArray[np.uint8]:
        """A read-only 7 x 7 array, top row first."""
        return np.frombuffer(self.cells, np.uint8).reshape(SIZE, SIZE)

    @property
    def heights(self) -> tuple[int, ...]:
        """The number of discs in each column, from the left."""
        return tuple(SIZE - self.cells[column::SIZE].count(0) for column in range(SIZE))

    @property
    def legal_columns(self) -> tuple[int, ...]:
        """The columns that are not full."""
        return tuple(column for column in range(SIZE) if not self.cells[column])

    @property
    def occupancy(self) -> int:
        """The number of discs on the board, covers included."""
        return SIZE * SIZE - self.cells.count(0)

    def play(self, column: int, seed: int = 0) -> Outcome:
        """Drop the next disc. Returns `.position`, `.points`, `.clears`, `.reveals` and `.over`.

        The seed fixes the reveals and the following disc. Other seeds are independent futures, so
        give each move of a line its own.
        """
        if not (
            type(column) is type(seed) is int and 0 <= column < SIZE and 0 <= seed <= _LAST_SEED
        ):
            column = whole_number("A column", column, 0, SIZE - 1)  # slower, but takes any number
            seed = whole_number("seed", seed, 0, _LAST_SEED)
        cells = _Cells.from_buffer_copy(self.cells)
        ledger = _Ledger(self.next_disc, self.moves_until_rise, column, seed, steps.IMAGINED)
        steps.play_steps().ctypes(ctypes.addressof(cells), ctypes.addressof(ledger), 1)
        disc, clock, _, _, _, points, clears, reveals, over, fault = ledger[:]
        if fault:
            raise ValueError(f"Column {column} cannot be played in {self}: {steps.FAULTS[fault]}")
        after = None if over else self.from_engine(cells.raw, disc, clock)
        return Outcome(after, points, clears, reveals, bool(over))

    def mirrored(self) -> Self:
        """The position with left and right exchanged."""
        return self.from_engine(
            self.board[:, ::-1].tobytes(), self.next_disc, self.moves_until_rise
        )

    def grid(self) -> str:
        """Seven lines of cells and one for the disc and the clock. `parse` reads it back."""
        rows = (" ".join(str(code or ".") for code in row) for row in self.board)
        return "\n".join([*rows, f"next {self.next_disc} rise {self.moves_until_rise}"])

    def svg(self, **marks: Any) -> str:
        """The picture. See `board_svg` for the marks."""
        return board_svg(self.board, self.next_disc, self.moves_until_rise, **marks)

    def _repr_svg_(self) -> str:
        return self.svg()

    def __str__(self) -> str:
        board = self.cells.translate(_DIGITS).decode()
        return f"{board} next {self.next_disc} rise {self.moves_until_rise}"

    def __repr__(self) -> str:
        return f"Position.parse({str(self)!r})"


def require_position(position: object) -> Position:
    if not isinstance(position, Position):
        raise TypeError(
            f"position must be a Position, not {type(position).__name__}. "
            "Position.parse(text) makes one."
        )
    return position


def require_legal(position: Position, column: object) -> int:
    column = whole_number("A column", column, 0, SIZE - 1)
    if column not in position.legal_columns:
        raise ValueError(f"Column {column} is full")
    return column


def checked_boards(boards: Any) -> NDArray[np.uint8]:
    """Boards of shape (n, 7, 7) whose codes are valid and whose discs do not float."""
    given = np.asarray(boards)
    if given.shape[1:] not in {(SIZE, SIZE), (SIZE * SIZE,)} or given.dtype.kind not in "iuf":
        raise ValueError(
            f"A board must be 7 x 7 numbers, not {given.dtype} of shape {given.shape[1:]}. "
            "Position.parse reads text."
        )
    given = given.reshape(-1, SIZE, SIZE)
    codes = np.nan_to_num(given).clip(0, CRACKED).astype(np.uint8)
    _refuse(given, codes != given, "is not a code from 0 to 9")
    _refuse(codes, (codes[:, :-1] != 0) & (codes[:, 1:] == 0), "floats above an empty cell")
    return codes


def require_settled(boards: NDArray[np.uint8]) -> None:
    planes = pack(boards)
    _find_poppers(planes)
    if planes[0].any():
        reason = "equals its column's height or its row run's length, so should already have popped"
        _refuse(boards, unpack(planes[:1]), reason)


def _refuse(boards: NDArray[Any], faults: NDArray[Any], reason: str) -> None:
    if faults.any():
        index, row, column = np.unravel_index(faults.argmax(), faults.shape)
        which = f" of board {index}" if len(boards) > 1 else ""
        raise ValueError(
            f"The {boards[index, row, column]} in column {column}, "
            f"row {row + 1} from the top{which}, {reason}."
        )


@kernel("void(uint64[:, ::1])")
def _find_poppers(planes: Table) -> None:
    for start in range(0, planes.shape[1], WORD_LANES):
        store(planes, 0, start, poppers(load_board(planes, start)))
