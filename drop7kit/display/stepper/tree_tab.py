"""Walking the tree: a column's samples, a ply down and back, and the leaf's terms at the bottom."""

from collections.abc import Callable
from functools import partial
from html import escape

import ipywidgets as widgets

from drop7kit.display.stepper.cursor import Cursor
from drop7kit.display.tables import table
from drop7kit.display.widgets import Status, html, row
from drop7kit.leaves.fair.leaf import FairLeaf
from drop7kit.policies.expectimax import MOST_DEPTH, MOST_STRATA
from drop7kit.probes.tree import Node, Sample, undrawn_discs

_HEADINGS = ("reveals", "next disc", "points", "+ value", "= total")
_BUTTON_WIDTH = 92


class TreeTab(widgets.VBox):
    title = "Tree"

    def __init__(self, status: Status, go: Callable[[Cursor], None]) -> None:
        self._go = go
        self._samples: list[Sample] = []
        self.trail = [
            status.button("", "going up", partial(self._up, n)) for n in range(MOST_DEPTH + 1)
        ]
        self.openers = [
            status.button(
                f"Sample {n} ▸",
                "going down",
                partial(self._down, n),
                layout={"width": f"{_BUTTON_WIDTH}px", "flex": "none"},
            )
            for n in range(MOST_STRATA)
        ]
        self._rows = [
            widgets.HBox([opener, widgets.HTML(layout={"flex": "1"})]) for opener in self.openers
        ]
        self._trail_row, self._list = row(), widgets.VBox()
        self.above, self.below = widgets.HTML(), widgets.HTML()
        super().__init__([self._trail_row, self.above, self._list, self.below])

    def _up(self, plies: int) -> None:
        self._go(self._cursor.up_to(plies))

    def _down(self, index: int) -> None:
        # A quick second click may arrive after the samples have changed.
        if index < len(self._samples) and (child := self._samples[index].child):
            self._go(self._cursor.down(index, child))

    def show(self, cursor: Cursor) -> None:
        node = cursor.node
        samples = node.samples(cursor.column) if node.depth else []
        self._cursor, self._samples = cursor, samples
        names = [
            f"Move {cursor.move}",
            *(f"› col {step.column}, sample {step.sample}" for step in cursor.trail),
        ]
        for plies, (button, name) in enumerate(zip(self.trail, names, strict=False)):
            button.description, button.button_style = name, "primary" * (plies == len(cursor.trail))
        self._trail_row.children = self.trail[: len(names)]

        for line, sample in zip(self._rows, samples, strict=False):
            line.children[0].disabled, line.children[1].value = (
                sample.child is None,
                _sample_line(sample),
            )
        self._list.children = self._rows[: len(samples)]
        if samples:
            self.above.value = html(
                f"Column {cursor.column}, with {_plies(node.depth)} left to search."
            )
            self.above.value += (
                f'<b style="display:block;margin-left:{_BUTTON_WIDTH + 4}px">{_line(_HEADINGS)}</b>'
            )
            self.below.value = html(*_conclusions(node, cursor.column, samples))
        else:
            self.above.value, self.below.value = (
                html(f"A leaf, worth {node.value:,.1f}."),
                _terms(node),
            )


def _plies(depth: int) -> str:
    return "1 move" if depth == 1 else f"{depth} moves"


def _line(cells: tuple[str, ...]) -> str:
    spans = "".join(f"<span>{escape(cell)}</span>" for cell in cells)
    style = "display:grid;grid-template-columns:3fr 3fr 3fr 4fr 4fr;text-align:right;"
    style += "align-items:center;min-height:28px"
    return f'<span style="{style}">{spans}</span>'


def _sample_line(sample: Sample) -> str:
    reveals = " ".join(map(str, sample.reveals)) or "none"
    following = str(sample.next_disc or "✕ dies")
    return _line(
        (reveals, following, f"{sample.points:,}", f"{sample.value:,.1f}", f"{sample.total:,.1f}")
    )


def _conclusions(node: Node, column: int, samples: list[Sample]) -> list[str]:
    mean, undrawn = sum(sample.total for sample in samples) / len(samples), undrawn_discs(samples)
    best = node.decision.column
    standing = "It is the best, so" if column == best else f"Column {best} is the best, and"
    lines = [
        f"The mean of the totals, {mean:,.1f}, is column {column}'s value. "
        f"{standing} the position is worth {node.value:,.1f}."
    ]
    if any(sample.child for sample in samples):
        missed = f"Next discs that no surviving sample drew: {', '.join(map(str, undrawn))}."
        lines.append(missed if undrawn else "The samples drew all seven next discs.")
    return lines


def _terms(node: Node) -> str:
    leaf = node.search.leaf
    if not isinstance(leaf, FairLeaf):
        return html(f"{leaf!r} has no terms to show.")
    terms = leaf.terms(node.position)
    terms = terms[terms["contribution"] != 0].sort_values("contribution", key=abs, ascending=False)
    terms.loc["sum", "contribution"] = terms["contribution"].sum()
    return html(table(terms, {"value": ",.3f", "contribution": ",.1f"}))
