"""The strongest policy here: selective depth over the learned leaf."""

from dataclasses import dataclass, replace
from typing import Any

from drop7kit.arguments import finite_number, seed_number, whole_number
from drop7kit.engine.memory import Table
from drop7kit.leaves.learned import LearnedLeaf
from drop7kit.policies.policy import DEFAULT_POLICY_SEED, Choices, Policy
from drop7kit.search.selective import Deepening
from drop7kit.search.tree import Search, on_real_boards

STRATA = 7
_MOST_DEPTH = 6


@dataclass(frozen=True, repr=False)
class SelectiveSearch(Policy):
    """Deepen, up to `depth`, only the columns within about `margin` points of the best.

    A decision's values are NaN for the columns that it dropped. `leaf` is by default the shipped
    learned leaf.
    """

    depth: int = 4
    margin: float = 8000.0
    policy_seed: int = DEFAULT_POLICY_SEED
    leaf: LearnedLeaf = None  # type: ignore[assignment]  # read from disk only when it is needed

    def __post_init__(self) -> None:
        self._set(
            depth=whole_number("depth", self.depth, 2, _MOST_DEPTH),
            margin=finite_number("margin", self.margin),
            policy_seed=seed_number("policy_seed", self.policy_seed),
            leaf=LearnedLeaf() if self.leaf is None else self.leaf,
        )
        if self.margin < 0:
            raise ValueError(f"margin must be zero or more, not {self.margin:g}")
        if not isinstance(self.leaf, LearnedLeaf):
            raise TypeError(
                f"leaf must be a LearnedLeaf, whose values agree across depths, not {self.leaf!r}"
            )

    def choose(self, positions: Table, clock: int) -> Choices:
        search = Deepening(
            Search(self.leaf, STRATA, self.leaf.terminal_utility, self.policy_seed), self.margin
        )
        return Choices(
            *on_real_boards(positions, lambda roots: search.root_values(roots, clock, self.depth))
        )

    @property
    def games_at_once(self) -> int:
        return {2: 32, 3: 4}.get(self.depth, 1)

    def settings(self) -> dict[str, Any]:
        return super().settings() | {"leaf": self.leaf.settings()}

    def fingerprint(self) -> list[float]:
        return super().fingerprint() if self.depth <= 4 else replace(self, depth=4).fingerprint()

    @property
    def label(self) -> str:
        others = [f"{k}={v:.12g}" for k, v in self.changes().items() if k not in ("depth", "leaf")]
        return " ".join([f"selective d{self.depth}", self.leaf.label, *others])

    def __repr__(self) -> str:
        return f"SelectiveSearch({', '.join(f'{k}={v!r}' for k, v in ({'depth': self.depth} | self.changes()).items())})"
