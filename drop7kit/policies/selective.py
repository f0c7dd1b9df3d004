"""The strongest policy here: selective depth over the learned leaf."""

from dataclasses import dataclass, replace
from typing import Any

from drop7kit.arguments import seed_number, whole_number
from drop7kit.leaves.learned.leaf import LearnedLeaf
from drop7kit.policies.policy import (
    DEFAULT_POLICY_SEED,
    Choices,
    Decision,
    Policy,
    first_decision,
    playable,
)
from drop7kit.positions.position import Position
from drop7kit.search.nodes import root_nodes
from drop7kit.search.selective import Deepening, Stage
from drop7kit.search.tree import Search, mirrored_back, on_real_boards
from drop7kit.simd.memory import Table

STRATA = 7
_ROOT = Stage(256), Stage(48, 20_000), Stage(32, 8000, 4), Stage(8, 4000, 3), Stage(2, 2000, 2)
_INNER = Stage(1), Stage(1, 5000, 2), Stage(1, 2000, 2), Stage(1, 1000, 2)
_MOST_EFFORT = 64


@dataclass(frozen=True, repr=False)
class SelectiveSearch(Policy):
    """Deepen, up to `depth`, only the columns that are close. `effort` multiplies the samples.

    A decision's values are NaN for the columns that it dropped. `leaf` is by default the shipped
    learned leaf.
    """

    depth: int = 4
    effort: int = 1
    policy_seed: int = DEFAULT_POLICY_SEED
    leaf: LearnedLeaf = None  # type: ignore[assignment]  # read from disk only when it is needed

    def __post_init__(self) -> None:
        self._set(
            depth=whole_number("depth", self.depth, 1, len(_ROOT)),
            effort=whole_number("effort", self.effort, 1, _MOST_EFFORT),
            policy_seed=seed_number("policy_seed", self.policy_seed),
            leaf=LearnedLeaf() if self.leaf is None else self.leaf,
        )
        if not isinstance(self.leaf, LearnedLeaf):
            raise TypeError(
                f"leaf must be a LearnedLeaf, which the margins suit, not {self.leaf!r}"
            )

    def _deepening(self) -> Deepening:
        search = Search(self.leaf, STRATA, self.leaf.terminal_utility, self.policy_seed)
        stages = tuple(each._replace(repeats=each.repeats * self.effort) for each in _ROOT)
        return Deepening(search, stages[: self.depth], _INNER)

    def choose(self, positions: Table, clock: int) -> Choices:
        deepening = self._deepening()
        return Choices(
            *on_real_boards(positions, lambda roots: deepening.root_values(roots, clock))
        )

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

    def fingerprint(self) -> list[float]:
        return super().fingerprint() if self.effort == 1 else replace(self, effort=1).fingerprint()

    @property
    def label(self) -> str:
        others = [f"{k}={v}" for k, v in self.changes().items() if k not in ("depth", "leaf")]
        return " ".join([f"selective d{self.depth}", self.leaf.label, *others])

    def __repr__(self) -> str:
        shown = {"depth": self.depth} | self.changes()
        return f"SelectiveSearch({', '.join(f'{k}={v!r}' for k, v in shown.items())})"
