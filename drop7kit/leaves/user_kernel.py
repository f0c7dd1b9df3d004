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

from drop7kit.engine.board import canonical, load_board
from drop7kit.engine.cells import AREA, line_start, line_word
from drop7kit.engine.constants import SIZE
from drop7kit.leaves.leaf import LEAF_ROWS, LEAF_SIGNATURE, TALLY, CompiledLeaf, times_drawn
from drop7kit.notices import notify
from drop7kit.positions.position import Position
from drop7kit.simd.calling import with_numbers_at
from drop7kit.simd.compiler import helper
from drop7kit.simd.freezing import COMPILE_ERRORS, frozen
from drop7kit.simd.lanes import (
    WORD_LANES,
    Lanes,
    cast,
    maximum,
    spread,
    trailing_zeros,
    unroll_loops_above,
    where,
)
from drop7kit.simd.memory import (
    Scratch,
    Table,
    load,
    one_lane,
    padded,
    pointer_to,
    scratch,
    store,
    store_word,
)
from drop7kit.user_code import code_digest, function_name

LeafFunction = Callable[..., float]
Settings = dict[str, Any]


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
        table = padded(numba.carray(table_at, (LEAF_ROWS, width), np.uint64))
        values = padded(numba.carray(out, (1, width), np.float64))
        settings = with_numbers_at(further, settings_at)
        # On the stack, these need no counting of references.
        board = numba.carray(pointer_to(scratch(np.uint8, 1, AREA)), (SIZE, SIZE), np.uint8)
        lines, by_disc = scratch(np.uint64, WORD_LANES, SIZE), scratch(np.float64, WORD_LANES, SIZE)
        answers = numba.carray(pointer_to(by_disc), (SIZE, WORD_LANES), np.float64)
        for start in range(0, count, WORD_LANES):
            _find_lines(table, start, lines)
            for lane in range(min(WORD_LANES, count - start)):
                tally: Any = np.int64(table[TALLY, start + lane])
                while tally:
                    byte = trailing_zeros(tally) >> 3 if reads_disc else 0
                    tally = tally & ~(0xFF << 8 * byte) if reads_disc else 0
                    for line in range(SIZE):  # afresh, since the function may write on it
                        store_word(board, line_start(line), one_lane(lines, line, lane))
                    answers[byte, lane] = or_nan(leading + (board, byte + 1, clock) + settings)  # noqa: RUF005
            tallies = load(table, TALLY, start, WORD_LANES)
            store(values, 0, start, _mean(by_disc, tallies, reads_disc))

    return leaf


@helper
def _find_lines(table: Table, start: int, lines: Scratch) -> None:
    board, _ = canonical(load_board(table, start))
    for line in range(SIZE):
        lines[line] = line_word(board, line)
    unroll_loops_above()


@helper
def _mean(by_disc: Scratch, tally: Lanes, reads_disc: bool) -> Lanes:
    """Over the tallied discs. A function that ignores the disc was asked only about a 1."""
    total = samples = spread(0, np.float64, WORD_LANES)
    for disc in range(1, SIZE + 1):
        times = cast(times_drawn(tally, disc), np.float64)
        total = where(times > 0, total + times * by_disc[disc - 1 if reads_disc else 0], total)
        samples += times
    unroll_loops_above()
    return total / maximum(samples, 1)
