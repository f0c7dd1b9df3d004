"""What the stepper knows about the game on its board. It has no widgets."""

from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np

from drop7kit.cohorts.game import Game, play_on
from drop7kit.cohorts.playing import Opening
from drop7kit.cohorts.seeds import DEFAULT_MAX_MOVES
from drop7kit.policies.expectimax import REFERENCE, Expectimax
from drop7kit.policies.policy import Policy, playable
from drop7kit.policies.selective import STRATA, SelectiveSearch
from drop7kit.policies.vetoes.veto import Veto
from drop7kit.positions.position import Position, require_legal
from drop7kit.probes.tree import Node, search_tree
from drop7kit.threads import map_in_threads

CLOSE_MARGIN = 50  # points between the best two columns


@dataclass(frozen=True)
class AnalysedGame:
    """A game, the policy that plays on from it, and a search's view of each of its moves."""

    game: Game
    policy: Policy
    nodes: list[Node]
    start: Position | None  # None for the seed's own opening
    title: str

    @classmethod
    def of(cls, game: Game, policy: Policy, title: str, start: Position | None = None) -> Self:
        """A policy that has no tree of its own is seen through the search most like it."""
        search = policy if isinstance(policy, Expectimax) else REFERENCE
        if isinstance(policy, SelectiveSearch):
            search = Expectimax(3, STRATA, leaf=policy.leaf)
        nodes = [search_tree(position, search) for position in game.positions]
        map_in_threads(lambda node: node.decision, nodes, None)
        return cls(game, policy, nodes, start, title)

    @classmethod
    def of_position(cls, position: Position, policy: Policy, seed: int, title: str) -> Self:
        """One move. If it is played on, the seed deals the reveals and the later discs."""
        playable(position)
        return cls.of(play_on(policy, seed, 1, Opening(position)), policy, title, position)

    def branch(self, move: int, column: int) -> Self:
        """Play `column` at this move, and let the policy finish the game."""
        require_legal(self.game.positions[move], column)
        opening = Opening(self.start, (*self.game.columns[:move], column))
        game = play_on(self.policy, self.game.seed, move + DEFAULT_MAX_MOVES, opening)
        title = f"{self.title.partition(', with ')[0]}, with column {column} at move {move}"
        return self.of(game, self.policy, title, self.start)

    @property
    def search(self) -> Expectimax:
        return self.nodes[0].search

    @cached_property
    def overruled(self) -> list[int]:
        """Moves where the column played was not the search's: for a veto policy, its vetoes."""
        pairs = zip(self.game.columns, self.nodes, strict=True)
        return [move for move, (column, node) in enumerate(pairs) if column != node.decision.column]

    @property
    def overruled_name(self) -> str:
        return "veto" if isinstance(self.policy, Veto) else "not the search's column"

    @cached_property
    def close(self) -> list[int]:
        """Columns of exactly equal value are mirror images or end alike, so they count as one."""
        distinct = [
            np.unique(node.decision.values[list(node.position.legal_columns)])
            for node in self.nodes
        ]
        return [
            move for move, v in enumerate(distinct) if len(v) > 1 and v[-1] - v[-2] < CLOSE_MARGIN
        ]

    @cached_property
    def dangerous(self) -> list[int]:
        """Moves where some column can die within the search's depth."""
        return [move for move, node in enumerate(self.nodes) if np.nanmax(node.death_chances) > 0]
