"""What the vetoes share: the reference search proposes a column, and a review may overrule it."""

import math
from abc import abstractmethod
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from drop7kit.policies.expectimax import REFERENCE
from drop7kit.policies.policy import Choices, Policy, playable
from drop7kit.positions.fixtures import FIXTURES
from drop7kit.positions.position import Position
from drop7kit.simd.memory import Table


@dataclass(frozen=True, eq=False)
class Review:
    """A veto's reasoning about one position. Columns are those of the real board."""

    incumbent: int
    column: int
    values: NDArray[np.float64]  # the reference search's
    counts: dict[str, int]
    tests: list[dict[str, Any]]
    outcomes: dict[str, dict[int, NDArray[Any]]]  # by measure and column: one number a scenario

    @property
    def alternatives(self) -> pd.DataFrame:
        """A row for each test of an alternative; `stopped_by` names the conditions it failed."""
        return pd.DataFrame(self.tests)

    @property
    def scenarios(self) -> pd.DataFrame:
        """A row for each measure and column, and a column for each scenario."""
        rows = {(name, c): row for name, table in self.outcomes.items() for c, row in table.items()}
        return pd.DataFrame(
            list(rows.values()), pd.MultiIndex.from_tuples(rows, names=["measure", "column"])
        )


class Difference(NamedTuple):
    mean: float
    sd: float


def ordered_mean(values: NDArray[Any]) -> float:
    """Divide each term, then add in order. The study does, and its rounding decides real moves."""
    return float(np.cumsum(values / len(values))[-1])


def paired(differences: NDArray[Any]) -> Difference:
    mean = ordered_mean(differences)
    squares = np.cumsum((differences - mean) ** 2)[-1]
    return Difference(mean, math.sqrt(squares / (len(differences) - 1)))


class Veto(Policy):
    @abstractmethod
    def _review(
        self, position: Table, clock: int, incumbent: int, values: NDArray[np.float64]
    ) -> Review: ...

    def review(self, position: Position) -> Review:
        """The decision, with every alternative's scenarios and the conditions that stopped it."""
        return self._reviews(playable(position), position.moves_until_rise)[0]

    def _reviews(self, positions: Table, clock: int) -> list[Review]:
        incumbents, values = REFERENCE.search().decide(positions, clock, REFERENCE.depth)
        return [
            self._review(positions[:, [index]], clock, int(incumbent), values[:, index])
            for index, incumbent in enumerate(incumbents)
        ]

    def choose(self, positions: Table, clock: int) -> Choices:
        reviews = self._reviews(positions, clock)
        return Choices(
            np.array([review.column for review in reviews]),
            np.array([review.values for review in reviews]).T,
            np.array(
                [[review.counts.get(name, 0) for review in reviews] for name in self.counters]
            ),
        )

    def fingerprint(self) -> list[float]:
        """The rollouts' statistics count too, since they seldom change the column."""
        tests = [
            test for name in ("routed", "crowded") for test in self.review(FIXTURES[name]).tests
        ]
        numbers = [float(x) for test in tests for x in test.values() if not isinstance(x, str)]
        return REFERENCE.fingerprint() + numbers
