"""A decision's tree, opened one node at a time.

Boards keep the orientation of the position that was asked about, although the search plays each
move on the canonical one.
"""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from drop7kit.engine.constants import SIZE, after_move
from drop7kit.engine.draws import REVEAL_DOMAIN, SAMPLED_DISC_DOMAIN, sampled_discs
from drop7kit.policies.expectimax import REFERENCE, Expectimax, require_search
from drop7kit.policies.policy import Decision
from drop7kit.positions.batch import Batch
from drop7kit.positions.frames import Reveals, move_frames
from drop7kit.positions.position import Position, require_legal, require_position
from drop7kit.search.expansion import DEAD
from drop7kit.search.nodes import mirror_column, position_seeds, root_nodes, salt


@dataclass(frozen=True)
class Sample:
    """One chance sample of a move. A column's value is the mean of its samples' totals."""

    reveals: tuple[int, ...]
    next_disc: int | None  # None if the move ended the game
    points: int
    value: float  # of the position after it, or of death
    child: Node | None

    @property
    def total(self) -> float:
        return self.points + self.value


@dataclass(frozen=True)
class Node:
    """A position with `depth` moves of the search left. At depth 0 its value is the leaf's."""

    position: Position
    search: Expectimax
    depth: int

    @cached_property
    def _assessment(self) -> tuple[Decision, NDArray[np.float64]]:
        if not self.depth:
            raise ValueError("A leaf of the tree has no columns")
        return self.search.assess(self.position, depth=self.depth)

    @property
    def decision(self) -> Decision:
        return self._assessment[0]

    @property
    def value(self) -> float:
        if not self.depth:
            return self.search.leaf(self.position)
        return float(self.decision.values[self.decision.column])

    @property
    def death_chances(self) -> NDArray[np.float64]:
        return self._assessment[1]

    def samples(self, column: int) -> list[Sample]:
        column, clock = require_legal(self.position, column), self.position.moves_until_rise
        if not self.depth:
            raise ValueError("A leaf of the tree has no samples")
        root, [mirrored] = root_nodes(Batch.of([self.position]).table)
        position = self.position.mirrored() if mirrored else self.position
        column = int(mirror_column(column, mirrored))
        search, strata = self.search.search(), self.search.strata
        level = search.expand(root, clock, self.depth)
        [seed] = position_seeds(root, salt(search.policy_seed, self.depth, clock)).tolist()
        discs = sampled_discs(
            seed ^ SAMPLED_DISC_DOMAIN, np.arange(search.samples) % strata, strata, 0
        ).tolist()

        samples = []
        for index, disc in enumerate(discs):
            frames = move_frames(
                position, column, Reveals(seed ^ REVEAL_DOMAIN, index, search.samples)
            )
            reveals = tuple(value for frame in frames for value in frame.revealed)
            points = int(level.points[0, column, index])
            if level.edges[0, column, index] == DEAD:
                samples.append(Sample(reveals, None, points, search.death_value(self.depth), None))
                continue
            after = Position.from_engine(frames[-1].board.tobytes(), disc, after_move(clock))
            child = Node(after.mirrored() if mirrored else after, self.search, self.depth - 1)
            samples.append(Sample(reveals, disc, points, child.value, child))
        return samples


def search_tree(position: Position, search: Expectimax = REFERENCE) -> Node:
    """The root of a decision's tree."""
    return Node(require_position(position), require_search(search), search.depth)


def undrawn_discs(samples: list[Sample]) -> list[int]:
    """The next discs that the search never considers after this move."""
    return sorted(set(range(1, SIZE + 1)) - {sample.next_disc for sample in samples})
