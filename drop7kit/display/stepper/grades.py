"""A game's luck, grades and marked moves, as far as its analysis has got."""

from bisect import bisect
from typing import NamedTuple

import numpy as np

from drop7kit.display.stepper.analysis import AnalysedGame
from drop7kit.engine.constants import RISE_POINTS
from drop7kit.policies.vetoes.veto import Veto
from drop7kit.statistics.opinions import Judge, Opinion

CLOSE_MARGIN = 50  # points between the best two columns
GRADES = {"good": 0, "inaccuracy": 2000, "mistake": 6000, "blunder": RISE_POINTS}  # regret
CAUSES = ("disc", "reveals", "play")
_TURNING_POINTS = 5


class Marks(NamedTuple):
    """Moves of one kind, in the order in which a button visits them."""

    symbol: str
    name: str
    meaning: str
    moves: list[int]


def grade(regret: float) -> str:
    return list(GRADES)[bisect(list(GRADES.values()), regret) - 1] if regret else "best"


class Grades:
    """`effects` is [cause, move]: the points that each of `CAUSES` gained. NaN is not yet known."""

    def __init__(self, analysed: AnalysedGame) -> None:
        self._analysed, columns = analysed, analysed.game.columns
        self.values = np.full(analysed.played, np.nan)
        self.effects = np.full((len(CAUSES), analysed.played), np.nan)
        if analysed.luck:
            self.values[:], *self.effects[:2] = np.array(analysed.luck[0])[:, : analysed.played]
        for move, opinion in self._opinions(analysed.judge).items():
            self.effects[2, move] = -opinion.behind[columns[move]]
        self.regrets = -self.effects[2]

        own, tree = self._opinions(analysed.search), self._opinions(analysed.tree)
        # Columns of exactly equal value are mirror images or end alike, so they count as one.
        close = [m for m, o in own.items() if ((o.behind > 0) & (o.behind < CLOSE_MARGIN)).any()]
        deadly = [m for m, o in tree.items() if o.deaths is not None and (o.deaths > 0).any()]
        yours = set(analysed.yours)
        differs = [m for m, o in own.items() if o.column != columns[m] and m not in yours]
        is_veto = isinstance(analysed.player, Veto) and analysed.player == analysed.policy
        depth = analysed.tree.depth
        self.marks = {
            "worst": Marks("?", "worst move", "the greatest regret", _greatest(self.regrets)),
            "turning": Marks(
                "★",
                "turning point",
                "lost most, to the Disc, Reveals or Play",
                sorted(_greatest(-np.nansum(self.effects, axis=0))[:_TURNING_POINTS]),
            ),
            "close": Marks("○", "close", f"best two within {CLOSE_MARGIN} points", close),
            "dangerous": Marks("▼", "dangerous", f"a column can die within {plies(depth)}", deadly),
            "overruled": Marks(
                "◆", "veto" if is_veto else "differs", "not the search's column", differs
            ),
        }

    def cause(self, move: int) -> str:
        """What lost the most at this move."""
        return CAUSES[np.nan_to_num(self.effects[:, move]).argmin()]

    def _opinions(self, search: Judge) -> dict[int, Opinion]:
        known, analysed = self._analysed.known(search), self._analysed
        positions = enumerate(analysed.game.positions[: analysed.played])
        return {move: known[position] for move, position in positions if position in known}


def plies(depth: int) -> str:
    return "1 move" if depth == 1 else f"{depth} moves"


def _greatest(losses: np.ndarray) -> list[int]:
    """The moves that lost anything, the most first."""
    return [move for move in np.argsort(-losses, kind="stable").tolist() if losses[move] > 0]
