"""Where the stepper is looking."""

from dataclasses import dataclass, replace
from typing import NamedTuple, Self

from drop7kit.display.stepper.analysis import AnalysedGame
from drop7kit.positions.position import Position
from drop7kit.probes.tree import Node, search_tree
from drop7kit.statistics.opinions import Opinion


class Step(NamedTuple):
    """One ply down the tree."""

    column: int
    sample: int
    node: Node


@dataclass(frozen=True)
class Cursor:
    """A move of a game, a trail down that move's tree, and any column selected at its end.

    While the user plays `blind`, nothing is shown that would help them.
    """

    analysed: AnalysedGame
    move: int
    selected: int | None = None
    trail: tuple[Step, ...] = ()
    blind: bool = False

    def at(self, move: int) -> Self:
        move = max(0, min(move, self.analysed.game.moves - 1))
        return replace(self, move=move, selected=None, trail=())

    @property
    def root(self) -> Position:
        return self.analysed.game.positions[self.move]

    @property
    def position(self) -> Position:
        return self.trail[-1].node.position if self.trail else self.root

    @property
    def node(self) -> Node:
        return self.trail[-1].node if self.trail else search_tree(self.root, self.analysed.tree)

    @property
    def played(self) -> int | None:
        """The column that was played at this move, if one has been."""
        return self.analysed.game.columns[self.move] if self.move < self.analysed.played else None

    @property
    def opinion(self) -> Opinion | None:
        """The values under the board, if they have been found. A leaf of the tree has none."""
        if not self.trail:
            return self.analysed.known(self.analysed.search).get(self.root)
        node = self.node
        return Opinion([node.decision], node.death_chances) if node.depth else None

    @property
    def column(self) -> int:
        """The selected column: until one is, the one played, or else the search's."""
        if self.selected is not None:
            return self.selected
        if self.played is not None and not self.trail:
            return self.played
        opinion = None if self.blind else self.opinion
        return opinion.column if opinion else self.position.legal_columns[0]

    def down(self, sample: int, child: Node) -> Self:
        return replace(self, trail=(*self.trail, Step(self.column, sample, child)), selected=None)

    def up_to(self, plies: int) -> Self:
        """Back along the trail, with the column that was opened there selected again."""
        if plies >= len(self.trail):
            return self
        return replace(self, trail=self.trail[:plies], selected=self.trail[plies].column)
