"""A leaf that a user wrote, compiled so that it runs inside the search."""

import math
import pickle
from collections.abc import Callable
from dataclasses import dataclass, field
from functools import lru_cache
from typing import Any

import cloudpickle
import numba
import numpy as np
from numba.core.errors import NumbaError
from numpy.typing import NDArray

from drop7kit.engine.board import PLANES, RIGHT, canonical, load_board, store_board
from drop7kit.engine.constants import SIZE
from drop7kit.engine.moves import DISC_ROW
from drop7kit.leaves.leaf import LEAF_ROWS, LEAF_SIGNATURE, TALLY, CompiledLeaf, Leaf, LeafError
from drop7kit.notices import notify
from drop7kit.positions.batch import to_positions
from drop7kit.simd.compiler import helper
from drop7kit.simd.lanes import WORD_LANES
from drop7kit.simd.memory import Table
from drop7kit.user_code import code_digest, compiled_helpers, function_name

LeafFunction = Callable[[NDArray[np.uint8], int, int], float]


@dataclass(frozen=True, repr=False)
class UserLeaf(Leaf):
    """`function(board, next_disc, moves_until_rise)`, where the board is 7 x 7 and canonical.

    The function is compiled by numba, with the values that its global names have now.
    """

    function: LeafFunction
    digest: str = field(init=False)
    _callback: Any = field(init=False, compare=False)
    _pickled: bytes = field(init=False, compare=False)
    cost = 16

    def __post_init__(self) -> None:
        if not callable(self.function):
            raise TypeError(
                "leaf must be a FairLeaf, a LearnedLeaf or a function of "
                f"(board, next_disc, moves_until_rise), not {self.function!r}"
            )
        object.__setattr__(self, "digest", code_digest(self.function))
        object.__setattr__(self, "_callback", _compile(self.function))
        # Taken now, like the compiled code, so that a cluster sees the same global values.
        object.__setattr__(self, "_pickled", cloudpickle.dumps(_python_function(self.function)))

    def compiled(self) -> CompiledLeaf:
        return CompiledLeaf(self._callback.address, np.empty(0))

    def table_values(self, table: Table, moves_until_rise: int) -> NDArray[np.float64]:
        values = super().table_values(table, moves_until_rise)
        for index in np.flatnonzero(~np.isfinite(values))[:1]:
            self._explain_failure(table[:, [index]], moves_until_rise)
        return values

    def _explain_failure(self, column: Table, moves_until_rise: int) -> None:
        """Find the next disc that fails, and run the function in Python for a readable error."""
        tally = int(column[TALLY, 0])
        for disc in (disc for disc in range(1, SIZE + 1) if tally >> 8 * (disc - 1) & 0xFF):
            column[TALLY] = 1 << 8 * (disc - 1)
            if not math.isfinite(value := super().table_values(column, moves_until_rise)[0]):
                column[DISC_ROW] = disc
                [position] = to_positions(column, moves_until_rise)
                position = min(position, position.mirrored(), key=str)
                name = f"The leaf {self.label}"
                try:
                    _python_function(self.function)(position.board.copy(), disc, moves_until_rise)
                except Exception as error:
                    raise LeafError(f"{name} raised {error!r} on {position}") from error
                raise LeafError(f"{name} returned {value} on {position}. It must be finite.")

    def settings(self) -> dict[str, Any]:
        return {"kind": "UserLeaf"}

    @property
    def label(self) -> str:
        return function_name(self.function)

    def __repr__(self) -> str:
        return f"UserLeaf({self.label})"

    def __reduce__(self) -> tuple[Any, ...]:
        return _unpickled, (self._pickled,)


def as_leaf(leaf: Any) -> Leaf:
    if leaf in Leaf.__subclasses__():
        raise TypeError(f"leaf must be an instance: write {leaf.__name__}(), with the brackets")
    return leaf if isinstance(leaf, Leaf) else UserLeaf(leaf)


def _python_function(function: Any) -> Any:
    return getattr(function, "py_func", function)


@lru_cache(maxsize=16)
def _unpickled(pickled_function: bytes) -> UserLeaf:
    """A cluster's worker gets the leaf with every task, and compiles it once."""
    return UserLeaf(pickle.loads(pickled_function))


def _compile(function: LeafFunction) -> Any:
    name = function_name(function)
    notify(f"compiling the leaf {name}")
    try:
        for each in compiled_helpers(function):
            each.recompile()  # it still holds the global values of its first call
        jit = numba.njit("float64(uint8[:, ::1], int64, int64)", boundscheck=True)
        compiled = jit(_python_function(function))
    except (NumbaError, TypeError) as error:
        raise TypeError(
            f"The leaf {name} does not compile. It must take (board, next_disc, "
            "moves_until_rise), return a number, and use only numbers, loops, numpy and other "
            f"@numba.njit functions. Numba says:\n\n{error}"
        ) from None
    return _batch_callback(compiled)


def _batch_callback(function: Any) -> Any:
    @numba.njit
    def or_nan(board: NDArray[np.uint8], disc: int, clock: int) -> float:
        try:  # an exception cannot leave a C function
            return function(board, disc, clock)
        except Exception:
            return np.nan

    @numba.cfunc(LEAF_SIGNATURE)
    def leaf(table_at: int, width: int, count: int, clock: int, _: int, out: int) -> None:
        table = numba.carray(table_at, (LEAF_ROWS, width), np.uint64)
        values = numba.carray(out, width, np.float64)
        planes = np.empty((PLANES, WORD_LANES), np.uint64)
        cells, board = np.empty((SIZE, SIZE), np.uint8), np.empty((SIZE, SIZE), np.uint8)
        for index in range(count):
            if index % WORD_LANES == 0:
                store_board(planes, 0, canonical(load_board(table, index))[0])
            tally, total, samples = np.int64(table[TALLY, index]), 0.0, np.int64(0)
            _write_cells(planes, index % WORD_LANES, cells)
            for disc in range(1, SIZE + 1):
                times = tally >> 8 * (disc - 1) & 0xFF
                if times:
                    _copy_cells(cells, board)  # the function may write on its board
                    total += times * or_nan(board, disc, clock)
                    samples += times
            values[index] = total / samples if samples else 0.0

    return leaf


@helper
def _write_cells(planes: Table, lane: int, cells: Table) -> None:
    ones, twos, fours, eights = planes[0, lane], planes[1, lane], planes[2, lane], planes[3, lane]
    for row in range(SIZE):
        for column in range(SIZE):
            bit = column * RIGHT + SIZE - 1 - row
            cells[row, column] = (
                ones >> bit & 1
                | (twos >> bit & 1) << 1
                | (fours >> bit & 1) << 2
                | (eights >> bit & 1) << 3
            )


@helper
def _copy_cells(cells: Table, board: Table) -> None:
    for row in range(SIZE):
        for column in range(SIZE):
            board[row, column] = cells[row, column]
