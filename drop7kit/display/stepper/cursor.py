"""Where the stepper is looking."""

from dataclasses import dataclass, replace
from typing import NamedTuple, Self

from drop7kit.display.stepper.analysis import AnalysedGame
from drop7kit.probes.tree import Node


class Step(NamedTuple):
    """One ply down the tree."""

    column: int
    sample: int
    node: Node


@dataclass(frozen=True)
class Cursor:
    """A move of a game, a trail down that move's tree, and the column selected at its end."""

    analysed: AnalysedGame
    move: int
    column: int
    trail: tuple[Step, ...] = ()

    @classmethod
    def at(cls, analysed: AnalysedGame, move: int) -> Self:
        move = max(0, min(move, analysed.game.moves - 1))
        return cls(analysed, move, analysed.game.columns[move])

    @property
    def root(self) -> Node:
        return self.analysed.nodes[self.move]

    @property
    def node(self) -> Node:
        return self.trail[-1].node if self.trail else self.root

    def down(self, sample: int, child: Node) -> Self:
        trail = (*self.trail, Step(self.column, sample, child))
        return replace(
            self, trail=trail, column=child.decision.column if child.depth else self.column
        )

    def up_to(self, plies: int) -> Self:
        """Back along the trail, with the column that was opened there selected again."""
        if plies >= len(self.trail):
            return self
        return replace(self, trail=self.trail[:plies], column=self.trail[plies].column)
