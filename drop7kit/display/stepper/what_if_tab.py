"""The same position under another search."""

from dataclasses import replace

import ipywidgets as widgets

from drop7kit import values
from drop7kit.display.boards import side_by_side, values_picture
from drop7kit.display.stepper.cursor import Cursor
from drop7kit.display.widgets import Status, html, labelled, row, text_box
from drop7kit.policies.expectimax import MOST_DEPTH, MOST_STRATA, Expectimax, require_search
from drop7kit.statistics.sweeps import with_setting


class WhatIfTab(widgets.VBox):
    title = "What if"

    def __init__(self, status: Status) -> None:
        self._search: Expectimax | None = None
        self.depth = labelled(widgets.Dropdown, "Depth", 105, options=range(1, MOST_DEPTH + 1))
        self.strata = labelled(widgets.Dropdown, "Strata", 110, options=range(1, MOST_STRATA + 1))
        self.terminal = text_box("Terminal utility", 210)
        self.weights = text_box("Leaf weights", 435, "", "solid_exposure=1250, roughness=-10")
        controls = self.depth, self.strata, self.terminal, self.weights
        for control in controls:
            status.watch(control, "searching", lambda: self.show(self._cursor))
        self.verdict, self.boards = widgets.HTML(), widgets.HTML(layout={"max_width": "480px"})
        super().__init__([row(*controls), self.verdict, self.boards])

    def show(self, cursor: Cursor) -> None:
        node, self._cursor = cursor.root, cursor
        if node.search != self._search:  # begin with the study's most telling change
            self._search, self.terminal.value = node.search, f"{node.search.terminal_utility:.12g}"
            self.depth.value, self.strata.value, self.weights.value = node.search.depth, 7, ""
        self.verdict.value = self.boards.value = ""  # never another move's answer beside an error
        other = self._changed(node.search)
        now, (then, deaths) = node.decision, other.assess(node.position, workers=None)
        self.boards.value = side_by_side(
            [
                (
                    f"Now: {node.search.label}",
                    values_picture(node.position, now.column, now.values, node.death_chances),
                ),
                (
                    f"What if: {other.label}",
                    values_picture(node.position, then.column, then.values, deaths),
                ),
            ]
        ).svg
        changed = f"The choice changes from column {now.column} to column {then.column}."
        self.verdict.value = html(
            f"Both choose column {now.column}." if now.column == then.column else changed
        )

    def _changed(self, search: Expectimax) -> Expectimax:
        terminal = values.number("Terminal utility", self.terminal.value)
        other = replace(
            search, depth=self.depth.value, strata=self.strata.value, terminal_utility=terminal
        )
        for feature, weight in values.weights("Leaf weights", self.weights.value).items():
            other = require_search(with_setting(other, feature, weight))
        return other
