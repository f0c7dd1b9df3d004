"""What every policy is: a way to choose columns for a table of positions."""

from abc import ABC, abstractmethod
from dataclasses import dataclass, fields
from typing import Any, ClassVar, NamedTuple

import numpy as np
from numpy.typing import NDArray

from drop7kit.engine.constants import SIZE
from drop7kit.positions.batch import Batch
from drop7kit.positions.fixtures import TRIPWIRE
from drop7kit.positions.position import Position, require_position
from drop7kit.simd.memory import Table
from drop7kit.user_code import is_installed

DEFAULT_POLICY_SEED = 0xD7075EED


class ChoiceError(ValueError):
    """A user's code failed on the position at `index` of its table."""

    index = 0


class Choices(NamedTuple):
    columns: NDArray[np.intp]
    values: NDArray[np.float64] | None = None  # [column, position], minus infinity if illegal
    counts: NDArray[np.int64] | None = None  # [counter, position]


@dataclass(frozen=True, eq=False)
class Decision:
    """The chosen column, and each column's value: NaN if it is full or the policy has none."""

    column: int
    values: NDArray[np.float64]

    def __eq__(self, other: object) -> bool:
        return (
            isinstance(other, Decision)
            and self.column == other.column
            and np.array_equal(self.values, other.values, equal_nan=True)
        )

    def __repr__(self) -> str:
        values = ", ".join(f"{value:_.1f}" for value in self.values)
        return f"Decision(column={self.column}, values=[{values}])"


@dataclass(frozen=True)
class Policy(ABC):
    """Whatever picks a column, from the position and nothing else. Its fields are its settings.

    Every built-in policy is one of these. For your own, write a function from a position to a
    column, or use `BatchPolicy`.
    """

    counters: ClassVar[tuple[str, ...]] = ()  # extra columns in each game's row

    @abstractmethod
    def choose(self, positions: Table, clock: int) -> Choices:
        """Decide a table of positions that share a rise clock and each have a legal column."""

    @property
    @abstractmethod
    def label(self) -> str:
        """A few words for tables and file names."""

    @property
    def games_at_once(self) -> int:
        """How many games should advance together. Cheap policies need many to fill the lanes."""
        return 1

    @property
    def user_code(self) -> tuple[Any, ...]:
        """The functions of a user's that it runs. If there are any, it is stored only by name."""
        own = () if is_installed(type(self)) else (type(self).choose,)
        return own + getattr(getattr(self, "leaf", None), "user_code", ())

    def decide(self, position: Position) -> Decision:
        """The `Decision` in one position. Calling the policy gives only its column."""
        return first_decision(self.choose(playable(position), position.moves_until_rise))

    def __call__(self, position: Position) -> int:
        return self.decide(position).column

    def changes(self) -> dict[str, Any]:
        """The settings that are not at their defaults."""
        pairs = ((each, getattr(self, each.name)) for each in fields(self))
        return {each.name: value for each, value in pairs if value != each.default}

    def settings(self) -> dict[str, Any]:
        """What identifies this policy in the store."""
        return {"kind": type(self).__name__, **self.changes()}

    def fingerprint(self) -> list[float]:
        """Numbers that change if the policy's play does: its answers on the fixtures."""
        numbers = []
        for position in TRIPWIRE:
            try:
                decision = self.decide(position)
                numbers += [float(x) for x in (decision.column, *decision.values) if x == x]
            except ChoiceError:  # only a value here: it is reported if a real game meets it
                numbers.append(-1.0)
        return numbers

    def _set(self, **checked: object) -> None:
        for name, value in checked.items():
            object.__setattr__(self, name, value)


def playable(position: Position) -> Table:
    if not require_position(position).legal_columns:
        raise ValueError(f"Every column is full, so the game is over: {position}")
    return Batch.of([position]).table


def first_decision(choices: Choices) -> Decision:
    values = np.full(SIZE, np.nan) if choices.values is None else choices.values[:, 0]
    values = np.where(values == -np.inf, np.nan, values)
    values.flags.writeable = False
    return Decision(int(choices.columns[0]), values)
