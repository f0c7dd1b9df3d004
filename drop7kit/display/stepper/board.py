"""The board, with its values under it. A click picks a column."""

from collections.abc import Callable

import ipywidgets as widgets

from drop7kit.display.inputs import Surface
from drop7kit.display.stepper.cursor import Cursor
from drop7kit.display.stepper.strip import STRIP_HEIGHT, strip_svg
from drop7kit.display.widgets import Status
from drop7kit.engine.constants import SIZE
from drop7kit.positions.picture import CELL, HEIGHT, MARGIN, WIDTH, svg_panel


class Board(widgets.VBox):
    """`buttons` stand between the picture and the position's notation."""

    def __init__(self, status: Status, pick: Callable[[int], None], buttons: widgets.Box) -> None:
        self.surface = Surface(status, lambda x: pick(_column_at(x)), drags=False)
        self.notation = widgets.HTML()
        layout = {"width": f"{WIDTH}px", "flex": "none", "margin": "0 8px 0 2px"}
        super().__init__([self.surface, buttons, self.notation], layout=layout)
        self.add_class("d7-board")

    def show(self, cursor: Cursor) -> None:
        analysed, position = cursor.analysed, cursor.position
        is_leaf = cursor.trail and not cursor.node.depth
        if cursor.blind:
            strip = strip_svg("You are playing", None, "Click a column, or press 0 to 6")
        else:
            search = analysed.tree if cursor.trail else analysed.search
            missing = "A leaf has no columns" if is_leaf else "Not searched yet"
            strip = strip_svg(analysed.label(search), cursor.opinion, missing)
        has_column = cursor.played is not None or cursor.selected is not None
        is_marked = not is_leaf and (has_column or (cursor.opinion and not cursor.blind))
        board = position.svg(column=cursor.column if is_marked else None)
        self.surface.svg = svg_panel(
            f'{board}<g transform="translate(0 {HEIGHT})">{strip}</g>',
            WIDTH,
            HEIGHT + STRIP_HEIGHT,
            "The board and its values",
        )
        self.notation.value = (
            f'<code class="d7-position" title="Click to select, then copy">{position}</code>'
        )


def _column_at(x: float) -> int:
    return max(0, min(int((x - MARGIN) // CELL), SIZE - 1))
