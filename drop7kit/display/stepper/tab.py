"""What every tab of the stepper is."""

from typing import Any

import ipywidgets as widgets

from drop7kit.display.stepper.cursor import Cursor
from drop7kit.display.widgets import classed


class Tab(widgets.VBox):
    """A view of the cursor. Its `answer` is hidden until the one for this cursor has come."""

    title: str
    is_instant = False  # if so it has nothing to study, and waits for no search

    def __init__(self, *controls: Any) -> None:
        self.answer = classed(widgets.HTML(), "answer")
        super().__init__([*controls, self.answer])

    def suits(self, cursor: Cursor) -> bool:
        return not cursor.blind

    def study(self, cursor: Cursor) -> Any:
        """The part that may be slow. It runs in another thread, and changes no widget."""

    def draw(self, cursor: Cursor, studied: Any) -> None:
        self.answer.value = studied


class Tabs(widgets.Tab):
    """A tab that does not suit the game is only hidden: browsers lose titles when tabs change."""

    def __init__(self, *tabs: Tab) -> None:
        super().__init__(tabs, titles=[tab.title for tab in tabs])
        self.offered = tabs

    @property
    def current(self) -> Tab:
        return self.children[self.selected_index or 0]

    def offer_for(self, cursor: Cursor) -> None:
        """The open tab stays open if it can, unless it was the only one."""
        stays = len(self.offered) > 1 and self.current.suits(cursor)
        self.offered = tuple(tab for tab in self.children if tab.suits(cursor))
        for place, tab in enumerate(self.children, 1):
            (self.remove_class if tab in self.offered else self.add_class)(f"d7-without-{place}")
        if not stays:
            self.selected_index = self.children.index(self.offered[0])
