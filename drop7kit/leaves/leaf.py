"""What every leaf is: a way to value a table of positions, and a term that adds and scales.

A *compiled* leaf is a C function that the search's last ply calls on its own table of boards. Row
`TALLY` of that table says which next discs a board is to be valued with:

    tally    | unused | 7s | 6s | 5s | 4s | 3s | 2s | 1s |    a byte each: the samples that drew it

The leaf writes the mean over them. So a board that several samples reach is valued once, and each
leaf knows best how little of its work depends on the next disc. A tally of zero marks a board whose
value nobody reads. The table and the values have room for whole vectors of byte lanes.
"""

import ctypes
from abc import ABC, abstractmethod
from typing import Any, NamedTuple

import numpy as np
from numba import types
from numpy.typing import ArrayLike, NDArray

from drop7kit.arguments import finite_number, suggestion
from drop7kit.engine.board import PLANES
from drop7kit.engine.moves import DISC_ROW
from drop7kit.positions.batch import Batch, as_batch
from drop7kit.positions.position import Position, require_position
from drop7kit.simd.compiler import helper
from drop7kit.simd.lanes import BYTE_LANES, Lanes
from drop7kit.simd.memory import Table
from drop7kit.threads import stop_if_asked
from drop7kit.user_code import is_installed
lazy from drop7kit.leaves.blend import Blend  # because a blend is a leaf

TALLY = PLANES
LEAF_ROWS = TALLY + 1
USUAL_TERMINAL_UTILITY = -1e6  # the study's

# (table, its width, boards in use, moves until the rise, the leaf's parameters, values)
LEAF_SIGNATURE = types.void(
    types.voidptr, types.int64, types.int64, types.int64, types.int64, types.voidptr
)
_LEAF_FUNCTION = ctypes.CFUNCTYPE(None, *[ctypes.c_int64] * 6)


@helper
def tally_of(disc: Lanes) -> Lanes:
    """The tally of one sample, whose next disc this is."""
    return 1 << 8 * (disc - 1)


@helper
def times_drawn(tally: Lanes, disc: int) -> Lanes:
    return tally >> 8 * (disc - 1) & 0xFF


class LeafError(ValueError):
    """A leaf raised, or gave something other than a finite number."""


class CompiledLeaf(NamedTuple):
    """Passing a leaf by address keeps the search in the cache when a user brings a new one.

    `ceiling` is the address of a much quicker function, called in the same way, whose value is
    never below the leaf's. It is 0 if there is none.
    """

    address: int
    parameters: NDArray[Any]
    ceiling: int = 0


class Leaf(ABC):
    """What a position is worth, in points. Every leaf is one of these.

    Call it on a position, or use `values` for many. Leaves add and scale, and a function of
    (board, next_disc, moves_until_rise) can be a term: `LearnedLeaf() + 0.2 * FairLeaf() + mine`.
    """

    cost = 1  # roughly, in fair leaves: it keeps compiled calls short
    __array_ufunc__ = None  # so that a numpy number times a leaf is left to the leaf

    @property
    def own_terminal_utility(self) -> float | None:
        """None if this leaf has no scale of its own, and so adds nothing to a blend's."""
        return None

    @property
    def terminal_utility(self) -> float:
        """The value of death, on this leaf's scale."""
        own = self.own_terminal_utility
        return USUAL_TERMINAL_UTILITY if own is None else own

    @abstractmethod
    def compiled(self) -> CompiledLeaf | None:
        """None for a leaf that only Python can ask, through `table_values`."""

    @abstractmethod
    def settings(self) -> dict[str, Any]:
        """What identifies this leaf in the store."""

    @property
    @abstractmethod
    def label(self) -> str:
        """A few words for tables and file names."""

    @property
    def name(self) -> str:
        """What it is called as a term of a blend, whatever its settings."""
        return self.label

    @property
    def user_code(self) -> tuple[Any, ...]:
        """The functions of a user's that it runs."""
        return () if is_installed(type(self)) else (type(self).compiled, type(self).table_values)

    def adjustable(self) -> dict[str, Any]:
        """The settings that `with_setting` and `sweep` can vary, with their values."""
        return {}

    def with_setting(self, setting: str, value: Any) -> Leaf:
        """This leaf with one of its `adjustable` settings changed."""
        if setting not in (known := self.adjustable()):
            advice = suggestion(setting, known) if known else "It has none."
            raise ValueError(f"{self!r} has no setting {setting!r}. {advice}")
        return self._changed(setting, value)

    def _changed(self, setting: str, value: Any) -> Leaf:
        raise NotImplementedError

    def __call__(self, position: Position) -> float:
        return float(self.values(Batch.of([require_position(position)]))[0])

    def values(
        self,
        boards: Any,
        next_discs: ArrayLike | None = None,
        moves_until_rise: ArrayLike | None = None,
    ) -> NDArray[np.float64]:
        """A value for each of a list of positions, or of raw boards of shape (n, 7, 7).

        Raw boards need their next discs and rise clocks, and may hold discs that should pop.
        """
        batch = as_batch(boards, next_discs, moves_until_rise)
        values = np.empty(len(batch))
        for clock, rows, table in batch.by_rise_clock(at_most=2**18 // self.cost + 1):
            stop_if_asked()
            values[rows] = self.table_values(table, clock)
        return values

    def table_values(self, positions: Table, clock: int) -> NDArray[np.float64]:
        """A value for each of a table of positions that share a rise clock."""
        compiled, count = self.compiled(), positions.shape[1]
        assert compiled, "a leaf that is not compiled has its own table_values"
        width = -(-count // BYTE_LANES) * BYTE_LANES
        boards, values = np.zeros((LEAF_ROWS, width), np.uint64), np.empty(width)
        boards[:PLANES, :count] = positions[:PLANES]
        boards[TALLY, :count] = tally_of.py_func(positions[DISC_ROW])
        pointers = compiled.parameters.ctypes.data, values.ctypes.data
        _LEAF_FUNCTION(compiled.address)(boards.ctypes.data, width, count, clock, *pointers)
        return values[:count]

    def __add__(self, other: Any) -> Leaf:
        return self if _is_zero(other) else _blend((1, self), (1, other))

    def __radd__(self, other: Any) -> Leaf:
        return self if _is_zero(other) else _blend((1, other), (1, self))  # `sum` begins with 0

    def __sub__(self, other: Any) -> Blend:
        return _blend((1, self), (-1, other))

    def __rsub__(self, other: Any) -> Blend:
        return _blend((1, other), (-1, self))

    def __mul__(self, weight: float) -> Blend:
        return _blend((weight, self))

    __rmul__ = __mul__

    def __truediv__(self, divisor: float) -> Blend:
        return self * (1 / finite_number("A leaf's divisor", divisor))

    def __neg__(self) -> Blend:
        return self * -1


def _is_zero(value: object) -> bool:
    return isinstance(value, int) and value == 0


def _blend(*terms: tuple[float, Any]) -> Blend:
    return Blend(terms)
