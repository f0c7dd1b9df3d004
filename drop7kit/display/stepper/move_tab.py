"""Watching a move, wave by wave."""

from html import escape

import ipywidgets as widgets

from drop7kit.display.stepper.cursor import Cursor
from drop7kit.display.widgets import Status, html, row
from drop7kit.positions.frames import Frame, Reveals, move_frames


class MoveTab(widgets.VBox):
    title = "Watch"

    def __init__(self, status: Status) -> None:
        self._frames: list[Frame] = []
        self.frame = status.watch(
            widgets.Play(min=0, max=1, interval=900, show_repeat=False), "drawing", self._draw
        )
        self.earlier = status.button("◂ Earlier", "drawing", lambda: self._step(-1))
        self.later = status.button("Later ▸", "drawing", lambda: self._step(1))
        self.heading, self.board, self.script = (
            widgets.HTML(),
            widgets.HTML(),
            widgets.HTML(layout={"flex": "1", "min_width": "180px"}),
        )
        super().__init__(
            [
                self.heading,
                row(self.frame, self.earlier, self.later),
                row(self.board, self.script, align_items="flex-start"),
            ]
        )

    def show(self, cursor: Cursor) -> None:
        key = cursor.analysed.game.reveal_keys[cursor.move]
        self._frames = move_frames(cursor.root.position, cursor.column, Reveals(key))
        points = sum(frame.points for frame in self._frames)
        self.heading.value = html(
            f"Column {cursor.column} scores {points:,} points, with this seed's reveals."
        )
        self.frame.value, self.frame.max = 0, len(self._frames) - 1
        self._draw()

    def _step(self, by: int) -> None:
        self.frame.value = max(0, min(self.frame.value + by, len(self._frames) - 1))
        self._draw()

    def _draw(self) -> None:
        current = min(self.frame.value, len(self._frames) - 1)
        captions = [escape(frame.caption) for frame in self._frames]
        captions[current] = f"<b>{captions[current]} ◂</b>"
        self.board.value = self._frames[current].svg()
        self.script.value = (
            f'<ol style="margin:0">{"".join(f"<li>{each}</li>" for each in captions)}</ol>'
        )
