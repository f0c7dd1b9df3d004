"""Was it really better? Playing each column out."""

import ipywidgets as widgets

from drop7kit import values
from drop7kit.display.stepper.cursor import Cursor
from drop7kit.display.tables import table
from drop7kit.display.widgets import Status, html, labelled, row, text_box
from drop7kit.leaves.learned.leaf import LearnedLeaf
from drop7kit.policies.expectimax import Expectimax
from drop7kit.probes.playouts import play_out

_OWN = "the game's own"


class PlayoutTab(widgets.VBox):
    title = "Play out"

    def __init__(self, status: Status) -> None:
        quick = [
            Expectimax(2, 7),
            Expectimax(1, 7, leaf=LearnedLeaf()),
            Expectimax(2, 7, leaf=LearnedLeaf()),
            Expectimax(3, 5),
        ]
        options = [*((policy.label, policy) for policy in quick), (_OWN, _OWN)]
        self.policy = labelled(widgets.Dropdown, "Policy", 190, options=options)
        self.futures, self.horizon = text_box("Futures", 115, 200), text_box("Moves", 100, 30)
        self.run = status.button(
            "Play out", "playing every column out", self._play_out, button_style="primary"
        )
        self.result = widgets.HTML()
        self._cursor: Cursor | None = None
        super().__init__([row(self.policy, self.futures, self.horizon, self.run), self.result])

    def show(self, cursor: Cursor) -> None:
        if self._cursor is None or cursor.root is not self._cursor.root:
            self.result.value = html(
                "Was it really better? Play every column out on the same futures."
            )
        self._cursor = cursor

    def _play_out(self) -> None:
        if self._cursor is None:
            return
        analysed, move = self._cursor.analysed, self._cursor.move
        policy = analysed.policy if self.policy.value == _OWN else self.policy.value
        futures, horizon = (
            values.count("Futures", self.futures.value),
            values.count("Moves", self.horizon.value),
        )
        played = analysed.game.columns[move]
        results = play_out(analysed.game.positions[move], policy, futures, horizon, played)
        self.result.value = html(
            f"{futures:,} futures of {horizon} moves, played on by {policy.label}. "
            f"Differences are in points, paired against column {played}, which was played.",
            table(results.drop(columns="mean_score"), {"survival": ".0%", "difference": "+,.0f"}),
        )
