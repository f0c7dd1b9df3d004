"""The same position under another search."""

from collections.abc import Callable

from drop7kit.display.search_controls import SearchControls
from drop7kit.display.stepper.cursor import Cursor
from drop7kit.display.stepper.strip import strip_svg, strips
from drop7kit.display.stepper.tab import Tab
from drop7kit.display.widgets import Status, html, row


class WhatIfTab(Tab):
    """The controls hold only changes, so they keep their meaning from one game to the next."""

    title = "What if"

    def __init__(self, status: Status, redraw: Callable[[], None]) -> None:
        self.settings = SearchControls(status, redraw)
        with status.acting():
            self.settings.strata.value = 7  # begin with the study's most telling change
        super().__init__(row(*self.settings.controls))

    def study(self, cursor: Cursor) -> str:
        analysed = cursor.analysed
        other = self.settings.applied_to(analysed.tree)
        now, then = (analysed.opinion(s, cursor.root, None) for s in (analysed.search, other))
        verdict = f"The choice changes from column {now.column} to column {then.column}."
        if now.column == then.column:
            verdict = f"Both choose column {now.column}."
        return html(verdict) + strips(
            strip_svg(analysed.label(analysed.search), now),
            strip_svg(f"What if: {other.label}", then),
        )
