"""The rollout veto of finding 03."""

import math
from dataclasses import dataclass
from functools import cache
from typing import Any

import numpy as np
from numpy.typing import NDArray
lazy from scipy.special import stdtrit  # importing scipy is slow

from drop7kit.arguments import finite_number, whole_number
from drop7kit.engine.constants import COLUMN_ORDER
from drop7kit.engine.draws import MOST_STRATA
from drop7kit.policies.expectimax import Expectimax
from drop7kit.policies.vetoes.futures import Futures, roll_out
from drop7kit.policies.vetoes.veto import Review, Veto, ordered_mean, paired
from drop7kit.positions.batch import Batch, column_heights
from drop7kit.search.nodes import mirror_column, root_nodes
from drop7kit.simd.memory import Table

DANGER_HEIGHT = 4
DEATH_PENALTY = -1e6
CONDITIONS = ("survivors", "clears", "return", "band")
MOST_HORIZON = 1000

_DOMAINS = 0x44325254, 0x44325256, 0x44325653
_CONTINUATION = Expectimax(depth=2)


@cache
def t_factor(scenarios: int) -> float:
    """Student's 97.5% point for a mean of this many, rounded as the study has it."""
    return round(float(stdtrit(scenarios - 1, 0.975)), 6)


@dataclass(frozen=True)
class RolloutVeto(Veto):
    """On a tall board, play every column out with the depth-2 search, and let one overrule d4s5.

    An alternative must survive and clear as much, return significantly more, and be within `band`
    of the incumbent's search value.
    """

    horizon: int = 25
    scenarios: int = 7
    band: float = 17_000.0

    counters = (
        "opportunities",
        "alternatives",
        "passing_alternatives",
        "vetoes",
        *(f"rejected_by_{condition}" for condition in CONDITIONS),
        "continuation_calls",
    )

    def __post_init__(self) -> None:
        self._set(
            horizon=whole_number("horizon", self.horizon, 1, MOST_HORIZON),
            scenarios=whole_number("scenarios", self.scenarios, 2, MOST_STRATA),
            band=finite_number("band", self.band),
        )
        if self.band < 0:
            raise ValueError(f"band must be zero or more, not {self.band:g}")

    def _review(
        self, position: Table, clock: int, incumbent: int, values: NDArray[np.float64]
    ) -> Review:
        if column_heights(position).max() < DANGER_HEIGHT:
            return Review(incumbent, incumbent, values, {}, [], {})
        legal = [column for column in COLUMN_ORDER if values[column] > -np.inf]
        outcomes = self._outcomes(position, clock, legal)
        tests = [self._test(c, incumbent, values, outcomes) for c in legal if c != incumbent]
        passing = [test for test in tests if not test["stopped_by"]]
        column = (
            max(passing, key=lambda test: test["lower_bound"])["column"] if passing else incumbent
        )
        counts = {
            "opportunities": 1,
            "alternatives": len(tests),
            "passing_alternatives": len(passing),
            "vetoes": int(column != incumbent),
            "continuation_calls": sum(
                int((moves - 1).sum()) for moves in outcomes["moves"].values()
            ),
        }
        for name in CONDITIONS:
            counts[f"rejected_by_{name}"] = sum(name in test["stopped_by"] for test in tests)
        return Review(incumbent, column, values, counts, tests, outcomes)

    def _outcomes(
        self, position: Table, clock: int, columns: list[int]
    ) -> dict[str, dict[int, NDArray[Any]]]:
        root, [mirrored] = root_nodes(position)
        rollouts = roll_out(
            root,
            clock,
            [int(mirror_column(column, mirrored)) for column in columns],
            Futures(*_DOMAINS, self.scenarios, self.horizon),
            lambda lines, clock, _: _CONTINUATION.choose(lines, clock).columns,
        )
        last = Batch(rollouts.last_positions, np.full(rollouts.points.size, rollouts.last_clock))
        leaves = _CONTINUATION.leaf.values(last).reshape(rollouts.points.shape)
        measures = {
            "return": rollouts.points + np.where(rollouts.survived, leaves, DEATH_PENALTY),
            "survived": rollouts.survived.astype(int),
            "clears": rollouts.clears,
            "moves": rollouts.moves,
        }
        return {name: dict(zip(columns, rows, strict=True)) for name, rows in measures.items()}

    def _test(
        self,
        column: int,
        incumbent: int,
        values: NDArray[np.float64],
        outcomes: dict[str, dict[int, NDArray[Any]]],
    ) -> dict[str, Any]:
        returns, survived, clears = outcomes["return"], outcomes["survived"], outcomes["clears"]
        mean, sd = paired(returns[column] - returns[incumbent])
        lower_bound = mean - t_factor(self.scenarios) * sd / math.sqrt(self.scenarios)
        survivors = int(survived[column].sum() - survived[incumbent].sum())
        more_clears = ordered_mean(clears[column]) - ordered_mean(clears[incumbent])
        value_gap = float(values[incumbent] - values[column])
        passes = survivors >= 0, more_clears >= 0, lower_bound > 0, value_gap <= self.band + 1e-9
        return {
            "column": column,
            "mean": mean,
            "sd": sd,
            "lower_bound": lower_bound,
            "survivors": survivors,
            "clears": more_clears,
            "value_gap": value_gap,
            "stopped_by": ", ".join(n for n, ok in zip(CONDITIONS, passes, strict=True) if not ok),
        }

    @property
    def label(self) -> str:
        return " ".join(["rollout veto", *(f"{k}={v:.12g}" for k, v in self.changes().items())])
