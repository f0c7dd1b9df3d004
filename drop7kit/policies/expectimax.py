"""The study's fair search, as a policy."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

import numpy as np
from numpy.typing import NDArray

from drop7kit.arguments import finite_number, seed_number, whole_number
from drop7kit.leaves.fair.leaf import FairLeaf
from drop7kit.leaves.leaf import Leaf, LeafError
from drop7kit.leaves.user import as_leaf
from drop7kit.leaves.user_kernel import LeafFunction
from drop7kit.policies.policy import (
    DEFAULT_POLICY_SEED,
    ChoiceError,
    Choices,
    Decision,
    Policy,
    first_decision,
    playable,
)
from drop7kit.positions.position import Position
from drop7kit.search.nodes import root_nodes
from drop7kit.search.risk import decide_with_risks
from drop7kit.search.sampling import MOST_SAMPLES
from drop7kit.search.tree import Search
from drop7kit.search.work import logical_work, worst_case_work
from drop7kit.simd.memory import Table
from drop7kit.threads import worker_count

MOST_DEPTH, MOST_STRATA = 8, 32
MOST_WORK = worst_case_work(6, 7) * 11 // 10
_QUICK_WORK = worst_case_work(4, 7)
_FAIR = FairLeaf()


@dataclass(frozen=True, init=False, repr=False)
class Expectimax(Policy):
    """Full-width expectimax over a fixed sample of chance. With no arguments: the reference, d4s5.

    It looks `depth` moves ahead with `strata` samples of each, and values the boards there with
    `leaf`: any leaf, or a function of (board, next_disc, moves_until_rise).

    `terminal_utility` is the value of death, and defaults to the leaf's own. `death_delay` is
    added to it for each move that a line survives first, so that a later death is preferred.
    `reveal_samples` pairs each stratum of the next disc with that many samples of the reveals.
    """

    depth: int = 4
    strata: int = 5
    terminal_utility: float = _FAIR.terminal_utility
    policy_seed: int = DEFAULT_POLICY_SEED
    leaf: Leaf = _FAIR
    death_delay: float = 0.0
    reveal_samples: int = 1

    def __init__(
        self,
        depth: int = 4,
        strata: int = 5,
        terminal_utility: float | None = None,
        policy_seed: int = DEFAULT_POLICY_SEED,
        leaf: Leaf | LeafFunction = _FAIR,
        death_delay: float = 0.0,
        reveal_samples: int = 1,
    ) -> None:
        self._set(
            depth=whole_number("depth", depth, 1, MOST_DEPTH),
            strata=whole_number("strata", strata, 1, MOST_STRATA),
            policy_seed=seed_number("policy_seed", policy_seed),
            death_delay=finite_number("death_delay", death_delay),
        )
        most = MOST_SAMPLES // self.strata
        self._set(
            reveal_samples=whole_number(
                f"With {strata} strata, reveal_samples", reveal_samples, 1, most
            )
        )
        if self.worst_case_work > MOST_WORK:
            more = f" and {reveal_samples} reveal samples" * (self.reveal_samples > 1)
            raise ValueError(
                f"depth {depth} with {strata} strata{more} could take {self.worst_case_work:,} "
                f"units of work a decision. The limit is {MOST_WORK:,}, about depth 6 with 7 "
                "strata, because the search never stops short of its depth. Lower any of them."
            )
        self._set(leaf=as_leaf(leaf))
        utility = self.leaf.terminal_utility if terminal_utility is None else terminal_utility
        self._set(terminal_utility=finite_number("terminal_utility", utility))

    def search(self, workers: int = 1) -> Search:
        """The machinery behind `decide`, for the rest of the library."""
        return Search(
            self.leaf,
            self.strata,
            self.terminal_utility + self.death_delay * self.depth,
            self.policy_seed,
            self.death_delay,
            workers,
            self.reveal_samples,
        )

    def choose(self, positions: Table, clock: int, workers: int = 1) -> Choices:
        return ask_search(partial(self.search(workers).decide, depth=self.depth), positions, clock)

    def decide(self, position: Position, workers: int | None = 1) -> Decision:
        """Search one position. More `workers` give the same bits sooner; None is every core."""
        table = playable(position)
        return first_decision(self.choose(table, position.moves_until_rise, worker_count(workers)))

    def death_chances(self, position: Position, workers: int | None = 1) -> NDArray[np.float64]:
        """Each column's share of sampled lines that die within the depth; NaN if it is full."""
        return self.assess(position, workers)[1]

    def assess(
        self, position: Position, workers: int | None = 1, depth: int | None = None
    ) -> tuple[Decision, NDArray[np.float64]]:
        """`decide` and `death_chances` from one search. `depth` is what is left within a tree."""
        search, table = self.search(worker_count(workers)), playable(position)
        left = self.depth if depth is None else whole_number("depth", depth, 1, self.depth)
        columns, values, chances = decide_with_risks(search, table, position.moves_until_rise, left)
        return first_decision(Choices(columns, values)), chances

    def work(self, position: Position) -> int:
        """The logical work of this decision, as the study counts it."""
        root, _ = root_nodes(playable(position))
        return logical_work(self.search(), root, position.moves_until_rise, self.depth)

    @property
    def worst_case_work(self) -> int:
        """The most that `work` can be in any position."""
        return worst_case_work(self.depth, self.strata * self.reveal_samples)

    @property
    def games_at_once(self) -> int:
        return max(1, min(2048, 2_000_000 // (self.worst_case_work * self.leaf.cost)))

    def changes(self) -> dict[str, Any]:
        changes = super().changes() | {"terminal_utility": self.terminal_utility}
        if self.terminal_utility == self.leaf.terminal_utility:
            del changes["terminal_utility"]
        return changes

    def settings(self) -> dict[str, Any]:
        return super().settings() | ({} if self.leaf == _FAIR else {"leaf": self.leaf.settings()})

    def fingerprint(self) -> list[float]:
        """A deep search is sampled at a depth that answers at once; its levels share their code."""
        if self.depth > 2 and self.worst_case_work * self.leaf.cost > _QUICK_WORK:
            return replace(self, depth=self.depth - 1).fingerprint()
        return super().fingerprint()

    @property
    def label(self) -> str:
        changes = self.changes()
        factored = f"m{self.reveal_samples}" * (self.reveal_samples > 1)
        words = [f"d{self.depth}s{self.strata}{factored}", self.leaf.label]
        words += [f"terminal={self.terminal_utility:.12g}"] * ("terminal_utility" in changes)
        words += [f"delay={self.death_delay:.12g}"] * ("death_delay" in changes)
        words += [f"seed={self.policy_seed:#x}"] * ("policy_seed" in changes)
        return " ".join(filter(None, words))

    def __repr__(self) -> str:
        shown = {"depth": self.depth, "strata": self.strata} | self.changes()
        pairs = (f"{k}={v:#x}" if k == "policy_seed" else f"{k}={v!r}" for k, v in shown.items())
        return f"Expectimax({', '.join(pairs)})"


REFERENCE = Expectimax()


def ask_search(
    decide: Callable[[Table, int], tuple[Any, Any]], positions: Table, clock: int
) -> Choices:
    """A search's columns and values. If its leaf fails, the error says in which position."""
    try:
        return Choices(*decide(positions, clock))
    except LeafError as error:
        failure = ChoiceError(str(error))
        for index in range(positions.shape[1]):
            try:
                decide(positions[:, [index]], clock)
            except LeafError:
                failure.index = index
                break
        raise failure from error.__cause__


def require_search(search: object) -> Expectimax:
    if not isinstance(search, Expectimax):
        raise TypeError(f"search must be an Expectimax, not {search!r}")
    return search
