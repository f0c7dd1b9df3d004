"""Was it really better? Playing each column out."""

import ipywidgets as widgets

from drop7kit.cohorts.seeds import MOST_GAMES, MOST_MOVES
from drop7kit.display.stepper.cursor import Cursor
from drop7kit.display.stepper.tab import Tab
from drop7kit.display.tables import table
from drop7kit.display.widgets import Status, count_in, html, labelled, row, text_box
from drop7kit.display.worker import Report, Worker
from drop7kit.leaves.learned.leaf import LearnedLeaf
from drop7kit.policies.expectimax import Expectimax
from drop7kit.positions.position import Position
from drop7kit.probes.playouts import play_out

_OWN = "the game's own"


class PlayoutTab(Tab):
    """It has a worker of its own, so a play-out goes on while the user looks at other moves."""

    title, is_instant = "Play out", True

    def __init__(self, status: Status) -> None:
        quick = [
            Expectimax(2, 7),
            Expectimax(1, 7, leaf=LearnedLeaf()),
            Expectimax(2, 7, leaf=LearnedLeaf()),
            Expectimax(3, 5),
        ]
        options = [*((policy.label, policy) for policy in quick), (_OWN, _OWN)]
        self.policy = labelled(widgets.Dropdown, "Policy", 190, options=options)
        self.futures, self.horizon = text_box("Futures", 125, 200), text_box("Moves", 100, 30)
        self.run = status.button("Play out", self._play_out, button_style="primary")
        self.worker = Worker(status)
        self._results: dict[Position, list[str]] = {}  # the latest first
        self._cursor: Cursor | None = None
        super().__init__(row(self.policy, self.futures, self.horizon, self.run))

    def draw(self, cursor: Cursor, studied: None) -> None:
        self._cursor = cursor
        self.answer.value = "".join(self._results.get(cursor.root, [])) or html(
            "Was it really better? Play every column out on the same futures."
        )

    def _play_out(self) -> None:
        if (cursor := self._cursor) is None:
            return
        policy = cursor.analysed.policy if self.policy.value == _OWN else self.policy.value
        futures = count_in(self.futures, 2, MOST_GAMES)
        horizon = count_in(self.horizon, 1, MOST_MOVES)
        baseline = cursor.column if cursor.played is None else cursor.played

        def work(report: Report) -> str:
            results = play_out(cursor.root, policy, futures, horizon, baseline, progress=report)
            formats = {"survival": ".0%", "difference": "+,.0f"}
            return html(
                f"{futures:,} futures of {horizon:,} moves, played on by {policy.label}. "
                f"Differences are in points, paired against column {baseline}.",
                table(results.drop(columns="mean_score"), formats),
            )

        def keep(result: str) -> None:
            earlier = self._results.get(cursor.root, [])
            self._results[cursor.root] = list(dict.fromkeys([result, *earlier]))
            self.draw(self._cursor or cursor, None)

        self.worker.start(f"Playing out move {cursor.move}", work, keep)
