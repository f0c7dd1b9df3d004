"""What every leaf is to the search: a compiled function that values a table of boards.

Row `TALLY` of the table says which next discs a board is to be valued with: byte d - 1 counts
disc d. The leaf writes the mean over them. So a board that several samples reach is valued once,
and each leaf knows best how little of its work depends on the next disc. A tally of zero marks a
board whose value nobody reads. The table and the values have room for whole vectors of byte lanes.
"""

import ctypes
from abc import ABC, abstractmethod
from typing import Any, ClassVar, NamedTuple

import numpy as np
from llvmlite import ir
from numba import types
from numba.extending import intrinsic
from numpy.typing import ArrayLike, NDArray

from drop7kit.engine.board import PLANES
from drop7kit.engine.moves import DISC_ROW
from drop7kit.positions.batch import Batch, as_batch
from drop7kit.positions.position import Position, require_position
from drop7kit.simd.lanes import BYTE_LANES
from drop7kit.simd.memory import Table
from drop7kit.threads import stop_if_asked

TALLY = PLANES
LEAF_ROWS = TALLY + 1

# (table, its width, boards in use, moves until the rise, the leaf's parameters, values)
LEAF_SIGNATURE = types.void(
    types.voidptr, types.int64, types.int64, types.int64, types.voidptr, types.voidptr
)
_LEAF_FUNCTION = ctypes.CFUNCTYPE(None, *[ctypes.c_int64] * 6)


class LeafError(ValueError):
    """A leaf raised, or gave something other than a finite number."""


class CompiledLeaf(NamedTuple):
    """Passing a leaf by address keeps the search in the cache when a user brings a new one."""

    address: int
    parameters: NDArray[Any]


class Leaf(ABC):
    """What a position is worth, in points."""

    terminal_utility: ClassVar[float] = -1e6  # the value of death, on this leaf's scale
    cost: ClassVar[int] = 1  # roughly, in fair leaves: it keeps compiled calls short

    @abstractmethod
    def compiled(self) -> CompiledLeaf: ...

    @abstractmethod
    def settings(self) -> dict[str, Any]:
        """What identifies this leaf in the store."""

    @property
    @abstractmethod
    def label(self) -> str:
        """A few words for tables and file names."""

    def __call__(self, position: Position) -> float:
        return float(self.values(Batch.of([require_position(position)]))[0])

    def values(
        self,
        boards: Any,
        next_discs: ArrayLike | None = None,
        moves_until_rise: ArrayLike | None = None,
    ) -> NDArray[np.float64]:
        """Value many at once: a list of positions, or raw boards of shape (n, 7, 7).

        Raw boards need their next discs and rise clocks, and may hold discs that should pop.
        """
        batch = as_batch(boards, next_discs, moves_until_rise)
        values = np.empty(len(batch))
        for clock, rows, table in batch.by_rise_clock(at_most=2**18 // self.cost):
            stop_if_asked()
            table[TALLY] = 1 << 8 * (table[DISC_ROW] - 1)
            values[rows] = self.table_values(table, clock)
        return values

    def table_values(self, table: Table, moves_until_rise: int) -> NDArray[np.float64]:
        address, parameters = self.compiled()
        count = table.shape[1]
        width = -(-count // BYTE_LANES) * BYTE_LANES
        boards, values = np.zeros((LEAF_ROWS, width), np.uint64), np.empty(width)
        boards[:, :count] = table[:LEAF_ROWS]
        pointers = parameters.ctypes.data, values.ctypes.data
        _LEAF_FUNCTION(address)(boards.ctypes.data, width, count, moves_until_rise, *pointers)
        return values[:count]


@intrinsic
def call_leaf(
    _: Any, address: Any, table: Any, width: Any, count: Any, clock: Any, parameters: Any, out: Any
) -> Any:
    """Call a leaf from compiled code. The table, the parameters and the output are addresses."""

    def emit(context: Any, builder: Any, signature: Any, values: Any) -> None:
        function = ir.FunctionType(ir.VoidType(), [ir.IntType(64)] * 6)
        builder.call(builder.inttoptr(values[0], function.as_pointer()), values[1:])

    return types.none(*[types.int64] * 7), emit
