"""Walking the tree: a column's samples, a ply down and back, and the leaf's terms at the bottom."""

from collections.abc import Callable
from functools import lru_cache, partial
from html import escape

import ipywidgets as widgets

from drop7kit.display.stepper.cursor import Cursor
from drop7kit.display.stepper.grades import plies
from drop7kit.display.stepper.tab import Tab
from drop7kit.display.tables import table
from drop7kit.display.widgets import Status, classed, html, row
from drop7kit.policies.expectimax import MOST_DEPTH
from drop7kit.probes.tree import Node, Sample, undrawn_discs
from drop7kit.statistics.opinions import Opinion

_HEADINGS = ("reveals", "next disc", "points", "+ value", "= total")
_BUTTON_WIDTH = 100


class TreeTab(Tab):
    title = "Tree"

    def __init__(self, status: Status, go: Callable[[Cursor, Cursor], None]) -> None:
        """`go` is given the cursor that was drawn, and the one that a click leads to."""
        self._status, self._go = status, go
        self._samples: list[Sample] = []
        self._samples_of = lru_cache(1000)(Node.samples)
        self.trail = [status.button("", partial(self._up, n)) for n in range(MOST_DEPTH + 1)]
        self.openers: list[widgets.Button] = []
        self._rows: list[widgets.HBox] = []
        self._trail_row, self.above = row(), widgets.HTML()
        self._list = classed(widgets.VBox(), "samples")
        super().__init__(classed(widgets.VBox([self._trail_row, self.above, self._list]), "answer"))

    def _add_row(self, index: int) -> None:
        layout = {"width": f"{_BUTTON_WIDTH}px", "flex": "none"}
        opener = self._status.button(f"Sample {index} ▸", partial(self._down, index), layout=layout)
        self.openers.append(opener)
        self._rows.append(widgets.HBox([opener, widgets.HTML(layout={"flex": "1"})]))

    def _up(self, plies: int) -> None:
        self._go(self._cursor, self._cursor.up_to(plies))

    def _down(self, index: int) -> None:
        # A quick second click may arrive after the samples have changed.
        if index < len(self._samples) and (child := self._samples[index].child):
            self._go(self._cursor, self._cursor.down(index, child))

    def study(self, cursor: Cursor) -> tuple[list[Sample], str]:
        node, analysed = cursor.node, cursor.analysed
        if not node.depth:
            return [], _terms(node)
        opinion = (cursor.trail and cursor.opinion) or analysed.opinion(analysed.tree, cursor.root)
        samples = self._samples_of(node, cursor.column)
        return samples, html(_conclusions(opinion, cursor.column, samples))

    def draw(self, cursor: Cursor, studied: tuple[list[Sample], str]) -> None:
        self._cursor, (self._samples, self.answer.value) = cursor, studied
        steps = (f"› col {step.column}, sample {step.sample}" for step in cursor.trail)
        names = [f"Move {cursor.move}", *steps] if cursor.trail else []
        for depth, (button, name) in enumerate(zip(self.trail, names, strict=False)):
            button.description, button.button_style = name, "primary" * (depth == len(cursor.trail))
        self._trail_row.children = self.trail[: len(names)]

        while len(self._rows) < len(self._samples):
            self._add_row(len(self._rows))
        for line, sample in zip(self._rows, self._samples, strict=False):
            line.children[0].disabled = sample.child is None
            line.children[1].value = _sample_line(sample)
        self._list.children = self._rows[: len(self._samples)]
        node, label = cursor.node, cursor.analysed.label(cursor.analysed.tree)
        if node.depth:
            words = f"{label}. Column {cursor.column}, with {plies(node.depth)} left to search."
            style = f"display:block;margin-left:{_BUTTON_WIDTH + 4}px"
            self.above.value = f'{html(words)}<b style="{style}">{_line(_HEADINGS)}</b>'
        else:
            self.above.value = html(f"{label}. A leaf, worth {node.value:,.1f}.")


def _line(cells: tuple[str, ...]) -> str:
    spans = "".join(f"<span>{escape(cell)}</span>" for cell in cells)
    style = "display:grid;grid-template-columns:3fr 3fr 3fr 4fr 4fr;text-align:right;"
    style += "align-items:center;min-height:22px"
    return f'<span style="{style}">{spans}</span>'


def _sample_line(sample: Sample) -> str:
    reveals = " ".join(map(str, sample.reveals)) or "none"
    following = str(sample.next_disc or "✕ dies")
    return _line(
        (reveals, following, f"{sample.points:,}", f"{sample.value:,.1f}", f"{sample.total:,.1f}")
    )


def _conclusions(opinion: Opinion, column: int, samples: list[Sample]) -> str:
    mean, undrawn = sum(sample.total for sample in samples) / len(samples), undrawn_discs(samples)
    best = opinion.column
    standing = "It is the best, so" if column == best else f"Column {best} is the best, and"
    missed = f" Next discs that no surviving sample drew: {', '.join(map(str, undrawn))}."
    discs = missed if undrawn else " The samples drew all seven next discs."
    return (
        f"The mean of the totals, {mean:,.1f}, is column {column}'s value. {standing} the position "
        f"is worth {opinion.value:,.1f}.{discs * any(sample.child for sample in samples)}"
    )


def _terms(node: Node) -> str:
    leaf = node.search.leaf
    if not hasattr(leaf, "terms"):
        return html(f"{leaf!r} has no terms to show.")
    terms = leaf.terms(node.position)
    terms = terms[terms["contribution"] != 0].sort_values(
        "contribution", key=abs, ascending=False, kind="stable"
    )
    terms.loc["sum", "contribution"] = terms["contribution"].sum()
    return html(table(terms, {"value": ",.3f", "contribution": ",.1f"}))
