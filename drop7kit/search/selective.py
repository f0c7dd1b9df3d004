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

from collections.abc import Callable
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from drop7kit.engine.constants import SIZE, after_move
from drop7kit.engine.draws import SAMPLE_STEP
from drop7kit.search.expansion import NO_MOVE, back_up
from drop7kit.search.nodes import BOARD_HASH
from drop7kit.search.tree import Search
from drop7kit.simd.memory import Table

Values = NDArray[np.float64]

_NODES_AT_ONCE = 8192
_EDGES_A_REPEAT = 4  # a child that many samples reach is searched again, to average its own noise


class Stage(NamedTuple):
    repeats: int
    margin: float = np.inf  # a column this far behind the best is dropped before the stage
    most_columns: int = SIZE
    trust: float = 1.0  # the share of its change that counts. From few samples, much of it is noise


@dataclass(frozen=True)
class Deepening:
    """A stage for each ply, at the root and below it. A dropped column is worth minus infinity."""

    search: Search
    root: tuple[Stage, ...]
    inner: tuple[Stage, ...]

    def root_values(self, roots: Table, clock: int) -> Values:
        """[column, root]. Roots go one by one, since shared children would change their repeats."""
        return np.hstack([self.stages(roots[:, [i]], clock)[-1] for i in range(roots.shape[1])])

    def stages(self, root: Table, clock: int) -> list[Values]:
        """One root's values after each stage. They end early once a single column is left."""
        stages = [self._one_ply(root, clock, self.root[0])]
        for ply, stage in enumerate(self.root[1:], 2):
            running = _still_running(stages[-1], stage)
            if np.count_nonzero(running > -np.inf) == 1:
                break
            stages.append(self._deeper(root, clock, ply, stage, running))
        return stages

    def _one_ply(self, nodes: Table, clock: int, stage: Stage) -> Values:
        return _repeated(
            nodes, stage.repeats, lambda copies, _: self.search.values(copies, clock, 1, SIZE)
        )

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
                gains[reached] = _repeated(
                    children[:, reached],
                    repeats,
                    lambda some, _: self._gain(some, after_move(clock), ply - 1),
                )
            back_up(edges, np.zeros_like(points), gains, 0.0, out)
            return out

        return values + stage.trust * _repeated(nodes, stage.repeats, change)

    def _gain(self, nodes: Table, clock: int, depth: int) -> Values:
        """Each node's value at `depth`, less its value a ply short of that."""
        values = self._one_ply(nodes, clock, self.inner[0])
        if depth == 1:
            before = self.search.leaf.table_values(nodes, clock)
        for ply, stage in enumerate(self.inner[1:depth], 2):
            before = values.max(axis=0)
            values = self._deeper(nodes, clock, ply, stage, _still_running(values, stage))
        return values.max(axis=0) - before


def _still_running(values: Values, stage: Stage) -> Values:
    ordered = np.sort(values, axis=0)
    least = np.maximum(ordered[-1] - stage.margin, ordered[-stage.most_columns])
    return np.where(values >= least, values, -np.inf)


def _repeated(
    nodes: Table,
    repeats: int | NDArray[np.intp],
    measure: Callable[[Table, NDArray[np.intp]], Values],
) -> Values:
    """The mean of `measure` over copies of each node that differ only in their seeds."""
    originals = np.arange(nodes.shape[1]).repeat(repeats)
    copies, is_repeated = nodes.take(originals, axis=1), len(originals) > nodes.shape[1]
    if is_repeated:
        counts = np.bincount(originals)
        firsts = counts.cumsum() - counts
        copy_numbers = np.arange(len(originals)) - firsts[originals]
        copies[BOARD_HASH] += copy_numbers.view(np.uint64) * SAMPLE_STEP
    pieces = [slice(at, at + _NODES_AT_ONCE) for at in range(0, len(originals), _NODES_AT_ONCE)]
    found = [measure(np.ascontiguousarray(copies[:, each]), originals[each]) for each in pieces]
    measured = np.concatenate(found, axis=-1)
    return np.add.reduceat(measured, firsts, axis=-1) / counts if is_repeated else measured
