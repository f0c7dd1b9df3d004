"""Controls that change a search. Each says "same" until it is set, so it suits any search."""

from collections.abc import Callable
from dataclasses import replace
from typing import Any

import ipywidgets as widgets

from drop7kit import values
from drop7kit.arguments import suggestion
from drop7kit.display.widgets import Status, labelled, text_box
from drop7kit.policies.expectimax import MOST_DEPTH, MOST_STRATA, Expectimax, require_search
from drop7kit.statistics.sweeps import with_setting

_SAME = "same"


class SearchControls:
    def __init__(self, status: Status, changed: Callable[[], None]) -> None:
        depths, strata = ([_SAME, *range(1, most + 1)] for most in (MOST_DEPTH, MOST_STRATA))
        self.depth = labelled(widgets.Dropdown, "Depth", 125, options=depths)
        self.strata = labelled(widgets.Dropdown, "Strata", 125, options=strata)
        self.reveals = labelled(
            widgets.Dropdown, "Reveal samples", 180, options=[_SAME, *range(1, 11)]
        )
        self.terminal = text_box("Terminal utility", 210, "", _SAME)
        self.weights = text_box("Leaf weights", 400, "", "such as roughness=-10, solid_cells=-900")
        self.controls = self.depth, self.strata, self.reveals, self.terminal, self.weights
        for control in self.controls:
            status.watch(control, changed)

    def applied_to(self, search: Expectimax) -> Expectimax:
        """The search with these changes. A hidden control is not read, so no error can name it."""
        changes: dict[str, Any] = {}
        for name, control in (
            ("depth", self.depth),
            ("strata", self.strata),
            ("reveal_samples", self.reveals),
        ):
            if _is_set(control):
                changes[name] = control.value
        if _is_set(self.terminal):
            changes["terminal_utility"] = values.number("Terminal utility", self.terminal.value)
        search = replace(search, **changes)
        if _is_set(self.weights):
            known = search.leaf.adjustable()
            for name, weight in values.weights("Leaf weights", self.weights.value).items():
                if name not in known:
                    advice = suggestion(name, known) if known else "It has none, so clear the box."
                    raise ValueError(f"Leaf weights: this leaf has no weight {name!r}. {advice}")
                search = require_search(with_setting(search, name, weight))
        return search


def _is_set(control: Any) -> bool:
    return control.layout.display != "none" and str(control.value).strip() not in ("", _SAME)
