"""The strongest policy here: selective depth, by default over the learned leaf."""

from dataclasses import dataclass
from functools import cached_property
from math import ceil
from typing import Any

import numpy as np

from drop7kit.arguments import seed_number, whole_number
from drop7kit.engine.constants import SIZE
from drop7kit.leaves.leaf import Leaf
from drop7kit.leaves.learned.leaf import LearnedLeaf
from drop7kit.leaves.user import as_leaf
from drop7kit.policies.expectimax import ask_search
from drop7kit.policies.policy import (
    DEFAULT_POLICY_SEED,
    Choices,
    Decision,
    Policy,
    first_decision,
    playable,
)
from drop7kit.policies.typical import typical_positions
from drop7kit.positions.batch import column_heights
from drop7kit.positions.position import Position
from drop7kit.search.nodes import root_nodes
from drop7kit.search.selective import Deepening
from drop7kit.search.stages import Stage
from drop7kit.search.tree import Search, mirrored_back, on_real_boards
from drop7kit.simd.memory import Table

STRATA = 7
_ROOT = Stage(256), Stage(48, 20_000), Stage(32, 8000, 4), Stage(8, 4000, 3), Stage(2, 2000, 2)
_INNER = Stage(1), Stage(1, 5000, 2), Stage(1, 2000, 2), Stage(1, 1000, 2)
_QUICK_ROOT = (
    Stage(64),
    Stage(12, 15_000),
    Stage(8, 3000, 3, trust=0.7),
    Stage(3, 1200, 2, trust=0.4),
    Stage(1, 500, 2, trust=0.2),
)
_QUICK_INNER = Stage(1), *[Stage(1, 0, 1)] * 3
# These limit no column by its rank, since columns that lead to one board would crowd out the rest.
_GUIDED_ROOT = (
    Stage(256, 20_000),
    Stage(16, 10_000),
    Stage(8, 2000),
    Stage(1, 500, trust=0.5),
    Stage(1, 300, trust=0.3),
)
_GUIDED_INNER = Stage(1, 6000), Stage(1, 1500), Stage(1, 0), Stage(1, 0)
_MOST_EFFORT = 64
_LEARNED_CHANGE = 6545  # `second_ply_change` of the leaf that the margins were chosen for


@dataclass(frozen=True, repr=False)
class SelectiveSearch(Policy):
    """Deepen, up to `depth`, only the columns that are close. `effort` multiplies the samples.

    An effort of 0 is the quick search: it takes few samples, and follows only the best reply.
    A decision's values are NaN for the columns that it dropped. `leaf` is any leaf, by default the
    shipped learned one. What counts as close is scaled to suit it. A large learned leaf values only
    the boards that its guide picks.
    """

    depth: int = 4
    effort: int = 1
    policy_seed: int = DEFAULT_POLICY_SEED
    leaf: Leaf = None  # type: ignore[assignment]  # read from disk only when it is needed

    def __post_init__(self) -> None:
        self._set(
            depth=whole_number("depth", self.depth, 1, len(_ROOT)),
            effort=whole_number("effort", self.effort, 0, _MOST_EFFORT),
            policy_seed=seed_number("policy_seed", self.policy_seed),
            leaf=LearnedLeaf() if self.leaf is None else as_leaf(self.leaf),
        )

    @property
    def guide(self) -> Leaf:
        """The leaf that values every sample: a large leaf's guide, or else the leaf itself."""
        return (isinstance(self.leaf, LearnedLeaf) and self.leaf.guide) or self.leaf

    def _deepening(self) -> Deepening:
        search = Search(self.guide, STRATA, self.leaf.terminal_utility, self.policy_seed)
        large = None if self.guide is self.leaf else self.leaf.table_values
        inner: tuple[Stage, ...]
        if large:
            root, inner, times = _GUIDED_ROOT, _GUIDED_INNER, self.effort or 1 / 4
        elif self.effort:
            root, inner, times = _ROOT, _INNER, self.effort
        else:
            root, inner, times = _QUICK_ROOT, _QUICK_INNER, 1
        return Deepening(
            search, self._fitted(root[: self.depth], times), self._fitted(inner, 1), large
        )

    def _fitted(self, stages: tuple[Stage, ...], times: float) -> tuple[Stage, ...]:
        return tuple(
            each._replace(repeats=ceil(each.repeats * times), margin=each.margin * self._scale)
            for each in stages
        )

    @cached_property
    def _scale(self) -> float:
        """The margins were chosen for a learned leaf. They grow with what a ply can overturn."""
        if isinstance(self.leaf, LearnedLeaf):
            return 1.0
        return max(second_ply_change(self.leaf), 1) / _LEARNED_CHANGE

    def choose(self, positions: Table, clock: int) -> Choices:
        def decide(some: Table, clock: int) -> tuple[Any, Any]:
            return on_real_boards(some, lambda roots: self._deepening().root_values(roots, clock))

        return ask_search(decide, positions, clock)

    def stages(self, position: Position) -> list[Decision]:
        """The decision as it stood after each ply. The last is the one that `decide` gives.

        There are fewer than `depth` if one column was left alone sooner.
        """
        root, mirrored = root_nodes(playable(position))
        stages = self._deepening().stages(root, position.moves_until_rise)
        return [first_decision(Choices(*mirrored_back(each, mirrored))) for each in stages]

    def changes(self) -> dict[str, Any]:
        return {k: v for k, v in super().changes().items() if k != "leaf" or v != LearnedLeaf()}

    def settings(self) -> dict[str, Any]:
        return super().settings() | {"leaf": self.leaf.settings()}

    @property
    def label(self) -> str:
        others = [f"{k}={v}" for k, v in self.changes().items() if k not in ("depth", "leaf")]
        return " ".join([f"selective d{self.depth}", self.leaf.label or self.leaf.name, *others])

    def __repr__(self) -> str:
        shown = {"depth": self.depth} | self.changes()
        return f"SelectiveSearch({', '.join(f'{k}={v!r}' for k, v in shown.items())})"


def second_ply_change(leaf: Leaf) -> float:
    """How far a second ply typically moves a position's columns against one another, in points."""
    search, changes = Search(leaf, STRATA, leaf.terminal_utility, DEFAULT_POLICY_SEED), []
    for clock, _, positions in typical_positions(4).by_rise_clock(at_most=1024):
        low = positions[:, column_heights(positions).max(axis=1) < SIZE - 2]  # too low to die
        one, two = (search.decide(low, clock, depth)[1] for depth in (1, 2))
        changes.append(np.ptp(two - one, axis=0))
    return float(np.median(np.concatenate(changes)))
