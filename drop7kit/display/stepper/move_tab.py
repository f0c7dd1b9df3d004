"""Watching a move, wave by wave."""

from html import escape

import ipywidgets as widgets

from drop7kit.display.stepper.cursor import Cursor
from drop7kit.display.stepper.tab import Tab
from drop7kit.display.widgets import Status, classed, html, row, set_visible
from drop7kit.positions.frames import Frame, move_frames


class MoveTab(Tab):
    title, is_instant = "Watch", True

    def __init__(self, status: Status) -> None:
        self._frames: list[Frame] = []
        self.frame = status.watch(
            widgets.Play(min=0, max=1, interval=900, show_repeat=False), self._draw_frame
        )
        self.earlier = status.button("◂ Earlier", lambda: self._step(-1))
        self.later = status.button("Later ▸", lambda: self._step(1))
        self.board, self.script = widgets.HTML(layout={"width": "190px"}), widgets.HTML()
        super().__init__()
        self._controls = row(self.frame, self.earlier, self.later)
        words = [self.answer, self._controls, self.script]
        side = widgets.VBox(words, layout={"flex": "1", "min_width": "220px"})
        self.children = [classed(row(self.board, side, align_items="flex-start"), "answer")]

    def suits(self, cursor: Cursor) -> bool:
        return True

    def draw(self, cursor: Cursor, studied: None) -> None:
        game = cursor.analysed.game
        if not cursor.blind:
            self._frames = move_frames(cursor.root, cursor.column, game.sources[cursor.move])
            news = (
                f"Column {cursor.column} scores {self._points:,} points, with this game's reveals."
            )
        elif cursor.move:  # the coming move's reveals would be a look into the future
            self._frames = game.frames(cursor.move - 1)
            news = f"The move before this one scored {self._points:,} points."
        else:
            self._frames, news = [], "Your moves will be graded when the game ends."
        self.answer.value = html(news)
        set_visible(self._controls, self._frames)
        self.frame.value, self.frame.max = 0, max(len(self._frames) - 1, 0)
        self._draw_frame()

    @property
    def _points(self) -> int:
        return sum(frame.points for frame in self._frames)

    def _step(self, by: int) -> None:
        self.frame.value = max(0, min(self.frame.value + by, len(self._frames) - 1))
        self._draw_frame()

    def _draw_frame(self) -> None:
        current = min(self.frame.value, len(self._frames) - 1)
        lines = (
            f"<li><b>{escape(frame.caption)} ◂</b></li>"
            if n == current
            else f"<li>{escape(frame.caption)}</li>"
            for n, frame in enumerate(self._frames)
        )
        self.board.value = self._frames[current].svg() if self._frames else ""
        self.script.value = f'<ol style="margin:0;padding-left:24px">{"".join(lines)}</ol>'
