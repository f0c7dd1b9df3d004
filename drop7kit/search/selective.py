"""A search that spends its samples where they can change the decision.

The study's strata are rotations of one another, so the values drawn within a sample move in step,
and more strata only trace the same diagonal of chance more finely. This search instead *repeats*
seven strata under fresh seeds.

It goes a ply deeper at each stage, and drops the columns that have fallen behind. A stage does not
value a column afresh. It measures how much the extra ply changes the same sampled children:

    Q(d) = Q(d - 1) + mean over samples of [V(child, d - 1) - V(child, d - 2)]

Most of a sample's luck is in both terms and cancels. So the shallow stages, which carry the noise,
get many repeats, and the dear ones need few.
"""

from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import NDArray

from drop7kit.engine.constants import SIZE, after_move
from drop7kit.search.expansion import NO_MOVE, back_up
from drop7kit.search.second_opinion import LeafValues, SecondOpinion, remembering
from drop7kit.search.stages import Stage, Values, repeated, still_running
from drop7kit.search.tree import Search
from drop7kit.simd.memory import Table

_EDGES_A_REPEAT = 4  # a child that many samples reach is searched again, to average its own noise


@dataclass(frozen=True)
class Deepening:
    """A stage for each ply, at the root and below it. A dropped column is worth minus infinity."""

    search: Search
    root: tuple[Stage, ...]
    inner: tuple[Stage, ...]
    large: LeafValues | None = None  # the search's own leaf is then only its guide

    def root_values(self, roots: Table, clock: int) -> Values:
        """[column, root]. Roots go one by one, since shared children would change their repeats."""
        return np.hstack([self.stages(roots[:, [i]], clock)[-1] for i in range(roots.shape[1])])

    def stages(self, root: Table, clock: int) -> list[Values]:
        """One root's values after each stage. They end early once a single column is left."""
        own = replace(self, large=remembering(self.large)) if self.large else self
        stages = [own._one_ply(root, clock, self.root[0])]
        for ply, stage in enumerate(self.root[1:], 2):
            running = still_running(stages[-1], stage)
            if np.count_nonzero(running > -np.inf) == 1:
                break
            stages.append(own._deeper(root, clock, ply, stage, running))
        return stages

    def _one_ply(self, nodes: Table, clock: int, stage: Stage) -> Values:
        values = repeated(
            nodes, stage.repeats, lambda copies, _: self.search.values(copies, clock, 1, SIZE)
        )
        if self.large is None:
            return values
        return SecondOpinion(self.large, self.search).revised(values, nodes, clock, stage)

    def _deeper(self, nodes: Table, clock: int, ply: int, stage: Stage, values: Values) -> Values:
        def change(copies: Table, originals: NDArray[np.intp]) -> Values:
            children, edges, points, _ = self.search.expand(copies, clock, ply)
            edges[values.T[originals] == -np.inf] = NO_MOVE
            times = np.bincount(edges[edges >= 0], minlength=children.shape[1])
            gains, out = np.zeros(len(times)), np.empty((SIZE, len(edges)))
            reached = np.flatnonzero(times)
            if ply > 2:  # nodes that are expanded together share repeats, so their order counts
                reached = reached[np.lexsort(children[:, reached])]
            if len(reached):
                repeats = -(-times[reached] // _EDGES_A_REPEAT)
                gains[reached] = repeated(
                    children[:, reached],
                    repeats,
                    lambda some, _: self._gain(some, after_move(clock), ply - 1),
                )
            back_up(edges, np.zeros_like(points), gains, 0.0, out)
            return out

        return values + stage.trust * repeated(nodes, stage.repeats, change)

    def _gain(self, nodes: Table, clock: int, depth: int) -> Values:
        """Each node's value at `depth`, less its value a ply short of that."""
        values = self._one_ply(nodes, clock, self.inner[0])
        if depth == 1:
            before = (self.large or self.search.leaf.table_values)(nodes, clock)
        for ply, stage in enumerate(self.inner[1:depth], 2):
            before = values.max(axis=0)
            values = self._deeper(nodes, clock, ply, stage, still_running(values, stage))
        return values.max(axis=0) - before
