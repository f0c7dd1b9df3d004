"""Any Python function as a policy: from a position to a column, or from arrays of them."""

from collections.abc import Callable, Iterable
from concurrent.futures import CancelledError
from dataclasses import dataclass
from typing import Any

import numpy as np

from drop7kit.engine.constants import SIZE
from drop7kit.leaves.leaf import Leaf
from drop7kit.policies.policy import ChoiceError, Choices, Decision, Policy
from drop7kit.positions.batch import Arrays, to_arrays, to_positions
from drop7kit.positions.position import Position, require_legal
from drop7kit.simd.memory import Table
from drop7kit.threads import stop_if_asked
from drop7kit.user_code import function_name

PolicyFunction = Callable[[Position], Any]


class ProgramError(RuntimeError):
    """An outside program hung, died or answered nonsense."""


@dataclass(frozen=True, repr=False)
class FunctionPolicy(Policy):
    function: PolicyFunction

    def choose(self, positions: Table, clock: int) -> Choices:
        columns = []
        for index, position in enumerate(to_positions(positions, clock)):
            stop_if_asked()
            try:
                columns.append(self._column(position))
            except ChoiceError as error:
                error.index = index
                raise
        return Choices(np.array(columns, np.intp))

    def _column(self, position: Position) -> int:
        try:
            answer = self.function(position)
        except CancelledError:  # the cohort is stopping
            raise
        except ProgramError as error:
            raise ChoiceError(str(error)) from error
        except Exception as error:
            raise ChoiceError(f"it raised {error!r}") from error
        if type(answer) is int and 0 <= answer < SIZE and not position.cells[answer]:
            return answer  # nearly always, and several times quicker than the full check
        try:
            return require_legal(
                position, answer.column if isinstance(answer, Decision) else answer
            )
        except TypeError, ValueError:
            raise _illegal(answer, position.legal_columns) from None

    @property
    def games_at_once(self) -> int:
        return 32

    @property
    def user_code(self) -> tuple[Any, ...]:
        return (self.function,)

    def settings(self) -> dict[str, Any]:
        return {"kind": "function"}

    @property
    def label(self) -> str:
        return function_name(self.function)

    def __repr__(self) -> str:
        return self.label


@dataclass(frozen=True, repr=False)
class BatchPolicy(FunctionPolicy):
    """A policy made of `function(boards, next_discs, moves_until_rise)`, which returns n columns.

    It can be any Python, such as a model or a planner on `step`. It gets the positions of up to
    4,096 games at once: the boards are uint8 of shape (n, 7, 7), top row first. A position's column
    must not depend on the rest of its batch.
    """

    function: Callable[[*Arrays], Any]  # type: ignore[assignment]

    def __post_init__(self) -> None:
        if not callable(self.function):
            raise TypeError(
                "BatchPolicy takes a function of (boards, next_discs, moves_until_rise), "
                f"not {self.function!r}"
            )

    def choose(self, positions: Table, clock: int) -> Choices:
        count, arrays = positions.shape[1], to_arrays(positions, clock)
        is_open = arrays[0][:, 0] == 0  # before the function can write on the boards
        try:
            columns = np.asarray(self.function(*arrays))
        except Exception as error:
            raise ChoiceError(
                f"it raised {error!r}, on a batch of {count:,} that begins here"
            ) from error
        if columns.shape != (count,) or columns.dtype.kind not in "iu":
            given = f"{columns.dtype} of shape {columns.shape}"
            raise ChoiceError(
                f"it returned {given}, not a whole number for each of {count:,} boards"
            )
        clipped = columns.clip(0, SIZE - 1).astype(np.intp)
        for index in np.flatnonzero((columns != clipped) | ~is_open[np.arange(count), clipped])[:1]:
            raise _illegal(columns[index].item(), np.flatnonzero(is_open[index]), index)
        return Choices(clipped)

    @property
    def games_at_once(self) -> int:
        return 4096

    def settings(self) -> dict[str, Any]:
        return {"kind": "BatchPolicy"}


class IllegalColumnError(ChoiceError):
    """A policy answered, but not with a legal column."""


def _illegal(answer: object, legal: Iterable[Any], index: int = 0) -> ChoiceError:
    error = IllegalColumnError(
        f"it chose {answer!r}, but the legal columns are {', '.join(map(str, legal))}"
    )
    error.index = index
    return error


def as_policy(policy: Policy | PolicyFunction) -> Policy:
    if isinstance(policy, Policy):
        return policy
    if isinstance(policy, Leaf):
        raise TypeError(f"policy is a leaf. Put it in a search: Expectimax(leaf={policy!r})")
    if isinstance(policy, type) and issubclass(policy, Policy):
        raise TypeError(f"policy must be an instance: write {policy.__name__}(), with the brackets")
    if not callable(policy):
        raise TypeError(
            "policy must be a policy such as Expectimax(), or a function from a position to a "
            f"column, not {policy!r}"
        )
    return FunctionPolicy(policy)
