"""A function that a user wrote, as a leaf that runs inside the search."""

import inspect
from contextlib import suppress
from copy import copy
from functools import partial
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from drop7kit.arguments import finite_number
from drop7kit.leaves.leaf import CompiledLeaf, Leaf, LeafError
from drop7kit.leaves.user_kernel import FrozenFunction, LeafFunction
from drop7kit.notices import notify
from drop7kit.positions.batch import Batch, to_positions
from drop7kit.positions.fixtures import TRIPWIRE
from drop7kit.positions.position import Position
from drop7kit.simd.memory import Table
from drop7kit.user_code import function_name, python_function

_POSITION_ARGUMENTS = 3
_WRAPPED = 1e12  # far above any score, and far below a small multiple of 2^64
_SHAPE = "(board, next_disc, moves_until_rise)"


class UserLeaf(Leaf):
    """A leaf made of `function(board, next_disc, moves_until_rise)`, which returns points.

    The board is a canonical 7 x 7 uint8 array, top row first. Numba compiles the function now,
    with a copy of every value and array that it reads. Further arguments that are numbers are
    settings: they need defaults, or values from `functools.partial`, and `sweep` can vary them.

    A search or a blend makes this of a function by itself. You need it only to scale one.
    """

    cost = 8

    def __init__(self, function: LeafFunction) -> None:
        inner, leading = (
            (function.func, function.args) if isinstance(function, partial) else (function, ())
        )
        if not inspect.isfunction(python_function(inner)):
            raise TypeError(
                f"leaf must be a leaf such as FairLeaf(), or a function of {_SHAPE}, not "
                f"{function!r}. For a model or any other Python object, use BatchLeaf."
            )
        further = _further_arguments(
            python_function(inner), len(leading), getattr(function, "keywords", {})
        )
        self._frozen = FrozenFunction.of(inner, leading, further)
        self._own = {name: value for name, value in further.items() if _is_number(value)}
        parameters = inspect.signature(python_function(inner), follow_wrapped=False).parameters
        self._defaults = {name: parameters[name].default for name in self._own}
        self._compare_with_python()

    def _compare_with_python(self) -> None:
        """A difference of unsigned cells wraps round, which is never meant. Other gaps may be."""
        for position in (min(each, each.mirrored(), key=str) for each in TRIPWIRE):
            [ours] = Leaf.table_values(self, Batch.of([position]).table, position.moves_until_rise)
            theirs = [self._in_python(position, cells) for cells in (np.uint8, np.int64)]
            if np.isnan([ours, *theirs]).any() or np.isclose(ours, theirs, 1e-4, 1e-3).any():
                continue
            news = (
                f"compiled, the leaf {self.label} gives {ours:g} on {position}, but Python gives "
                f"{theirs[1]:g}"
            )
            if abs(ours) > _WRAPPED > abs(theirs[1]):
                raise TypeError(
                    f"Once {news}. Cells are unsigned: put int() round them to subtract."
                )
            notify(f"{news}. Searches use the compiled value.")
            return

    def _in_python(self, position: Position, cells: type) -> float:
        with suppress(Exception), np.errstate(all="ignore"):  # a game will report a real fault
            return float(self._frozen.call(position, self._own, cells))
        return np.nan

    def compiled(self) -> CompiledLeaf:
        return self._frozen.compiled(self._own)

    def table_values(self, positions: Table, clock: int) -> NDArray[np.float64]:
        values = super().table_values(positions, clock)
        for index in np.flatnonzero(~np.isfinite(values))[:1]:
            [position] = to_positions(positions[:, [index]], clock)
            position = min(position, position.mirrored(), key=str)
            try:  # the search's own call can pass on no exception
                self._frozen.call(position, self._own)
            except Exception as error:
                raise LeafError(f"The leaf {self.label} raised {error!r} on {position}") from error
            raise LeafError(
                f"The leaf {self.label} returned {values[index]} on {position}. It must be finite."
            )
        return values

    def adjustable(self) -> dict[str, Any]:
        return dict(self._own)

    def _changed(self, setting: str, value: Any) -> Self:
        """A setting keeps its type if it can, so that nothing is compiled again."""
        number = value if isinstance(value, bool) else finite_number(setting, value)
        kind = type(self._own[setting])
        fits = abs(number) < 2**53 and kind(number) == number
        other = copy(self)
        other._own = self._own | {setting: kind(number) if fits else number}
        return other

    def settings(self) -> dict[str, Any]:
        numbers = {name: float(value) for name, value in self._own.items()}
        return {"kind": "UserLeaf"} | ({"settings": numbers} if numbers else {})

    @property
    def user_code(self) -> tuple[Any, ...]:
        return self._frozen.code

    @property
    def name(self) -> str:
        return function_name(self._frozen.code[0])

    @property
    def label(self) -> str:
        changes = [f"{k}={v:.12g}" for k, v in self._own.items() if v != self._defaults[k]]
        return f"{self.name}({', '.join(changes)})" if changes else self.name

    def __eq__(self, other: object) -> bool:
        return isinstance(other, UserLeaf) and (self._frozen, self._own) == (
            other._frozen,
            other._own,
        )

    def __hash__(self) -> int:
        return hash((self._frozen, *self._own.values()))

    def __repr__(self) -> str:
        return f"UserLeaf({self.label})"


def as_leaf(leaf: Any) -> Leaf:
    if isinstance(leaf, type) and issubclass(leaf, Leaf):
        raise TypeError(f"leaf must be an instance: write {leaf.__name__}(), with the brackets")
    return leaf if isinstance(leaf, Leaf) else UserLeaf(leaf)


def _is_number(value: object) -> bool:
    return isinstance(value, int | float)


def _further_arguments(function: Any, leading: int, given: dict[str, Any]) -> dict[str, Any]:
    """The values of the arguments that follow the position's, in order."""
    signature, position = (
        inspect.signature(function, follow_wrapped=False),
        leading + _POSITION_ARGUMENTS,
    )
    try:
        if any(
            each.kind in (each.VAR_POSITIONAL, each.VAR_KEYWORD)
            for each in signature.parameters.values()
        ):
            raise TypeError("it cannot take *args or **kwargs, as a decorator's wrapper may")
        bound = signature.bind(*[None] * position, **given)
    except TypeError as error:
        raise TypeError(
            f"The leaf {function_name(function)} does not compile. It must take {_SHAPE}, and any "
            f"other arguments need defaults: {error}"
        ) from None
    bound.apply_defaults()
    further = list(bound.arguments.items())[position:]
    plain = {name: each.item() if isinstance(each, np.generic) else each for name, each in further}
    for name in (name for name in plain if _is_number(plain[name])):
        finite_number(name, plain[name] + 0)
    return plain
