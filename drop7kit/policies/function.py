"""Any Python function from a position to a column, as a policy."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np

from drop7kit.leaves.leaf import Leaf
from drop7kit.policies.policy import ChoiceError, Choices, Decision, Policy
from drop7kit.positions.batch import to_positions
from drop7kit.positions.fixtures import TRIPWIRE
from drop7kit.positions.position import Position, require_legal
from drop7kit.simd.memory import Table
from drop7kit.threads import stop_if_asked
from drop7kit.user_code import code_digest, function_name

PolicyFunction = Callable[[Position], Any]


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
        except Exception as error:
            raise ChoiceError(f"it raised {error!r}") from error
        if type(answer) is int and 0 <= answer < 7 and not position.cells[answer]:
            return answer  # nearly always, and several times quicker than the full check
        try:
            return require_legal(
                position, answer.column if isinstance(answer, Decision) else answer
            )
        except (TypeError, ValueError):
            legal = ", ".join(map(str, position.legal_columns))
            raise ChoiceError(f"it chose {answer!r}, but the legal columns are {legal}") from None

    @property
    def games_at_once(self) -> int:
        return 32

    @property
    def is_users(self) -> bool:
        return True  # without the cost of a digest

    @property
    def user_code(self) -> str:
        return code_digest(self.function)

    def fingerprint(self) -> list[float]:
        """A failure here is only a value: it is reported if a real game meets it."""
        columns = []
        for position in TRIPWIRE:
            try:
                columns.append(float(self._column(position)))
            except ChoiceError:
                columns.append(-1.0)
        return columns

    def settings(self) -> dict[str, Any]:
        return {"kind": "function"}

    @property
    def label(self) -> str:
        return function_name(self.function)

    def __repr__(self) -> str:
        return self.label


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
