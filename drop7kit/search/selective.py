"""A search that deepens only the columns still in the running.

It goes a ply deeper at each stage, and drops the columns that have fallen behind. From the third
stage on, it does not value a column afresh. It measures how much the extra ply changes the same
sampled children, and adds that:

    Q(d) = Q(d - 1) + mean over samples of [V(child, d - 1) - V(child, d - 2)]

Most of a sample's luck is in both terms and cancels, so few samples are needed where each is dear.
"""

from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import NDArray

from drop7kit.engine.board import SIZE
from drop7kit.engine.memory import Table
from drop7kit.engine.moves import after_move
from drop7kit.search.expansion import NO_MOVE, back_up
from drop7kit.search.tree import Search

Values = NDArray[np.float64]


@dataclass(frozen=True)
class Deepening:
    search: Search
    root_margins: tuple[float, ...]
    margins: tuple[float, ...]
    root_strata: tuple[int, ...]
    strata: tuple[int, ...]
    keep: int = 3

    def values(
        self, nodes: Table, clock: int, depth: int, is_root: bool = True
    ) -> tuple[Values, Values]:
        strata, margins = (
            (self.root_strata, self.root_margins) if is_root else (self.strata, self.margins)
        )
        values = replace(self.search, strata=strata[0]).values(nodes, clock, 1, SIZE)
        best = values.max(axis=0)
        for stage in range(2, depth + 1):
            best = values.max(axis=0)
            running = values >= best - margins[stage - 2] * np.abs(best)
            if not is_root:
                running &= values >= np.sort(values, axis=0)[-self.keep]
            if is_root and running.sum() == 1:
                break
            search = replace(self.search, strata=strata[stage - 1])
            children, edges, points, _ = search.expand(nodes, clock, stage)
            edges[~running.T] = NO_MOVE
            reached = np.zeros(children.shape[1] + 2, bool)
            reached[edges] = True
            reached = reached[:-2]
            edges = np.where(
                edges >= 0, (np.append(reached.cumsum() - 1, [0, 0]))[edges], edges
            ).astype(np.int32)
            after, before = self.values(
                children.compress(reached, axis=1), after_move(clock), stage - 1, False
            )
            out = np.empty_like(values)
            if stage == 2:
                back_up(edges, points, after.max(axis=0), search.terminal_utility, out)
                values = out
            else:
                back_up(edges, 0 * points, after.max(axis=0) - before, 0.0, out)
                values = values + out
        return values, best
