"""Compiling a user's function into the loop that a search calls on a table of boards."""

import dis
import pickle
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from functools import lru_cache
from typing import Any, Self

import cloudpickle
import numba
import numpy as np

from drop7kit.engine.board import PLANES, canonical, load_board, store_board
from drop7kit.engine.cells import AREA, write_cells
from drop7kit.engine.constants import SIZE
from drop7kit.leaves.leaf import LEAF_ROWS, LEAF_SIGNATURE, TALLY, CompiledLeaf, times_drawn
from drop7kit.notices import notify
from drop7kit.positions.position import Position
from drop7kit.simd.calling import with_numbers_at
from drop7kit.simd.freezing import COMPILE_ERRORS, frozen
from drop7kit.simd.lanes import WORD_LANES
from drop7kit.simd.memory import pointer_to, scratch
from drop7kit.user_code import code_digest, function_name

LeafFunction = Callable[..., float]
Settings = dict[str, Any]

_PLANE_WORDS = PLANES * WORD_LANES


@dataclass(frozen=True)
class FrozenFunction:
    """A user's function, and the arguments that go before and after a position's."""

    identity: tuple[int, str]
    function: Any = field(compare=False)
    leading: tuple[Any, ...] = field(compare=False)
    further: Settings = field(compare=False)
    _original: Any = field(default=None, compare=False)  # held, so that its id is not reused
    _callbacks: dict[tuple[type, ...], Any] = field(default_factory=dict, compare=False)

    @classmethod
    def of(cls, function: LeafFunction, leading: tuple[Any, ...], further: Settings) -> Self:
        with _explaining(function):
            copy, leading, values = frozen((function, leading, tuple(further.values())))
        fixed = tuple(each for each in values if not isinstance(each, int | float))
        identity = id(function), code_digest((copy, leading, fixed))
        return cls(identity, copy, leading, dict(zip(further, values, strict=True)), function)

    @property
    def code(self) -> tuple[Any, ...]:
        return self.function, self.identity[1]

    def compiled(self, settings: Settings) -> CompiledLeaf:
        """The settings are the leaf's parameters, so only one of a new type compiles again."""
        further = tuple((self.further | settings).values())
        if (kinds := tuple(map(type, further))) not in self._callbacks:
            notify(f"compiling the leaf {function_name(self.function)}")
            with _explaining(self.function):
                self._callbacks[kinds] = _compile(self.function, self.leading, further)
        words = np.zeros(len(further), np.int64)
        for index, value in enumerate(further):
            if isinstance(value, int | float):
                words.view(np.float64 if isinstance(value, float) else np.int64)[index] = value
        return CompiledLeaf(self._callbacks[kinds].address, words)

    def call(
        self, position: Position, settings: Settings, python_cells: type | None = None
    ) -> float:
        """Compiled, or else as Python on a board of this type."""
        board: Any = position.board.astype(python_cells or np.uint8)
        arguments = board, position.next_disc, position.moves_until_rise
        function = self.function.py_func if python_cells else self.function
        return function(*self.leading, *arguments, *(self.further | settings).values())

    def __reduce__(self) -> tuple[Any, ...]:
        parts = self.identity, self.function, self.leading, self.further
        return _unpickled, (cloudpickle.dumps(parts),)


@lru_cache(maxsize=16)
def _unpickled(parts: bytes) -> FrozenFunction:
    """A cluster's worker gets the leaf with every task, and compiles it once."""
    return FrozenFunction(*pickle.loads(parts))


@contextmanager
def _explaining(function: object) -> Iterator[None]:
    try:
        yield
    except COMPILE_ERRORS as error:
        raise TypeError(
            f"The leaf {function_name(function)} does not compile. It must take (board, next_disc, "
            "moves_until_rise), return a number, and use only numbers, loops, numpy and other such "
            "functions. Tables must be arrays or tuples, not lists or dicts. "
            f"BatchLeaf takes any Python. Numba says:\n\n{error}"
        ) from None


def _reads_argument(function: Any, index: int) -> bool:
    code = function.py_func.__code__
    mentioned = (each.argval for each in dis.get_instructions(code))
    name = code.co_varnames[min(index, len(code.co_varnames) - 1)]
    return any(name in (each if isinstance(each, tuple) else [each]) for each in mentioned)


def _compile(function: Any, leading: tuple[Any, ...], further: tuple[Any, ...]) -> Any:
    reads_disc = _reads_argument(function, len(leading) + 1)

    @numba.njit(locals={"value": numba.float64})
    def or_nan(arguments: tuple[Any, ...]) -> float:
        try:  # an exception cannot leave a C function
            value = function(*arguments)
        except Exception:
            value = np.nan
        return value

    @numba.cfunc(LEAF_SIGNATURE)
    def leaf(table_at: int, width: int, count: int, clock: int, settings_at: int, out: int) -> None:
        table = numba.carray(table_at, (LEAF_ROWS, width), np.uint64)
        values, settings = (
            numba.carray(out, width, np.float64),
            with_numbers_at(further, settings_at),
        )
        # On the stack, these need no counting of references.
        planes_at = pointer_to(scratch(np.uint64, 1, _PLANE_WORDS))
        planes = numba.carray(planes_at, (PLANES, WORD_LANES), np.uint64)
        board = numba.carray(pointer_to(scratch(np.uint8, 1, AREA)), (SIZE, SIZE), np.uint8)
        for index in range(count):
            if index % WORD_LANES == 0:
                store_board(planes, 0, canonical(load_board(table, index))[0])
            tally, value, total, samples = np.int64(table[TALLY, index]), 0.0, 0.0, 0
            for disc in range(1, SIZE + 1):
                times = times_drawn(tally, disc)
                if times:
                    if reads_disc or not samples:
                        write_cells(planes, index % WORD_LANES, board, 0)  # it may be written on
                        value = or_nan(leading + (board, disc, clock) + settings)  # noqa: RUF005
                    total, samples = total + times * value, samples + times
            values[index] = total / samples if samples else 0.0

    return leaf
