"""Moving through a game: its timeline, and the buttons under it."""

from collections.abc import Callable
from functools import partial

import ipywidgets as widgets

from drop7kit.display.inputs import Surface
from drop7kit.display.stepper.cursor import Cursor
from drop7kit.display.stepper.grades import Grades
from drop7kit.display.stepper.timeline import cursor_svg, move_at, timeline_svg
from drop7kit.display.widgets import Status, row, set_visible

_FAR = 10**9
# name: (the button, its key, the moves that it goes)
_STEPS = {
    "first": ("First", "Home", -_FAR),
    "back": ("◂", "ArrowLeft", -1),
    "next": ("▸", "ArrowRight", 1),
    "last": ("Last", "End", _FAR),
}
_JUMPS = ("worst", "turning", "close", "dangerous", "overruled")


class Navigation(widgets.VBox):
    """`actions` has what each of its keys does."""

    def __init__(self, status: Status, go: Callable[[Cursor], None]) -> None:
        self._go, self._jumped = go, (-1, "")
        self.timeline = Surface(status, self._press, drags=True)
        self.actions = {key: partial(self._step, by) for _, key, by in _STEPS.values()}
        steps = {
            name: status.button(text, self.actions[key], tooltip=f"{name.title()} ({key})")
            for name, (text, key, _) in _STEPS.items()
        }
        jumps = {kind: status.button("", partial(self._jump, kind)) for kind in _JUMPS}
        self.buttons = steps | jumps
        self.player = widgets.Play(interval=800, show_repeat=False)
        status.watch(self.player, lambda: go(self._cursor.at(self.player.value)))
        super().__init__([self.timeline, row(*steps.values(), self.player, *jumps.values())])
        self.add_class("d7-timeline")

    def show_game(self, cursor: Cursor, grades: Grades) -> None:
        self._marks = grades.marks
        set_visible(self, cursor.analysed.played or cursor.blind)  # a lone position has no timeline
        self.timeline.svg = timeline_svg(cursor.analysed, None if cursor.blind else grades)
        self.player.max = cursor.analysed.game.moves - 1
        for kind, (symbol, name, meaning, moves) in grades.marks.items():
            button = self.buttons[kind]
            button.description, button.tooltip = (
                f"{symbol} {name.split()[0]}",
                f"Next {name}: {meaning}",
            )
            button.disabled = not moves
            set_visible(button, not cursor.blind and (moves or kind != "overruled"))

    def show(self, cursor: Cursor) -> None:
        self._cursor, self.player.value = cursor, cursor.move
        self.timeline.overlay = cursor_svg(cursor.analysed.game.moves, cursor.move)

    def _press(self, x: float) -> None:
        self._go(self._cursor.at(move_at(self._cursor.analysed.game.moves, x)))

    def _step(self, by: int) -> None:
        self._go(self._cursor.at(self._cursor.move + by))

    def _jump(self, kind: str) -> None:
        """To the next such move, and from the last to the first. The worst go by their regret."""
        moves, move = self._marks[kind].moves, self._cursor.move
        if kind != "worst":
            later = [each for each in moves if each > move]
        else:
            is_again = self._jumped == (move, kind) and move in moves
            later = moves[moves.index(move) + 1 :] if is_again else []
        self._jumped = next(iter(later or moves), move), kind
        self._go(self._cursor.at(self._jumped[0]))
