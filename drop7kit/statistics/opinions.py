"""What a search thinks of every column, and so how much a move gave up."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from drop7kit.engine.moves import POSITION_ROWS
from drop7kit.policies.expectimax import Expectimax
from drop7kit.policies.policy import Decision
from drop7kit.policies.selective import SelectiveSearch
from drop7kit.positions.batch import to_positions
from drop7kit.positions.position import Position
from drop7kit.simd.memory import Table

Judge = Expectimax | SelectiveSearch


@dataclass(frozen=True, eq=False)
class Opinion:
    """A decision after each of its stages. A full-width search has one, and chances of death."""

    stages: list[Decision]
    deaths: NDArray[np.float64] | None = None
    ended_early: bool = False  # because every column but the best was dropped

    @property
    def column(self) -> int:
        return self.stages[-1].column

    @property
    def value(self) -> float:
        return float(self.stages[-1].values[self.column])

    @cached_property
    def stages_run(self) -> NDArray[np.intp]:
        """How many stages valued each column: none if it is full, and not all if it was dropped."""
        return np.isfinite([stage.values for stage in self.stages]).sum(axis=0)

    def is_dropped(self, column: int) -> bool:
        is_alone = self.ended_early and column != self.column
        return 0 < self.stages_run[column] < len(self.stages) + is_alone

    @cached_property
    def behind(self) -> NDArray[np.float64]:
        """Each column's points behind the best, at the last stage that valued it; NaN if full."""
        gaps = np.array([stage.values[stage.column] - stage.values for stage in self.stages])
        return gaps[self.stages_run - 1, np.arange(gaps.shape[1])]


def opinion_of(search: Judge, position: Position, workers: int | None = 1) -> Opinion:
    if isinstance(search, SelectiveSearch):
        stages = search.stages(position)
        return Opinion(stages, ended_early=len(stages) < search.depth)
    decision, deaths = search.assess(position, workers)
    return Opinion([decision], deaths)


def shortfalls(
    judge: Judge, positions: Table, clock: int
) -> tuple[NDArray[np.intp], NDArray[np.float64]]:
    """The judge's columns, and every column's points behind them as [column, position]."""
    if isinstance(judge, Expectimax):  # a shallow one is far quicker on many positions at once
        columns, values = judge.search().decide(positions[:POSITION_ROWS], clock, judge.depth)
        return columns, values.max(axis=0) - values
    opinions = [opinion_of(judge, position) for position in to_positions(positions, clock)]
    columns = np.array([each.column for each in opinions])
    return columns, np.array([each.behind for each in opinions]).T


def require_judge(judge: object) -> Judge:
    if not isinstance(judge, Judge):
        raise TypeError(
            "judge must be a search, which values every column, such as SelectiveSearch() or "
            f"Expectimax(), not {judge!r}"
        )
    return judge
