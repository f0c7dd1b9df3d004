"""Boards with their column values, alone or side by side."""

import base64
import textwrap
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from html import escape

import numpy as np
from numpy.typing import NDArray

from drop7kit.display.tables import digest
from drop7kit.policies.expectimax import Expectimax
from drop7kit.positions.frames import Frame
from drop7kit.positions.picture import (
    FAINT,
    HEIGHT,
    HIGHLIGHT,
    INK,
    WIDTH,
    column_centre,
    svg_panel,
    svg_text,
)
from drop7kit.positions.position import Position

_BARS, _BAR_AREA, _LINE = HEIGHT + 24, 62, 15
_GAP = 10


@dataclass(frozen=True, repr=False)
class Picture:
    """SVG that shows in a notebook, trusted or not."""

    svg: str
    width: int
    height: int
    description: str
    panels: tuple[Picture, ...] = ()  # its parts, which a narrow page puts one below another

    def _repr_html_(self) -> str:
        if self.panels:
            gap = f'<span style="display:inline-block;margin:0 {_GAP}px 4px 0">'
            return "".join(f"{gap}{panel._repr_html_()}</span>" for panel in self.panels)
        # JupyterLab withholds an untrusted notebook's SVG outputs, but not an image in HTML.
        source = f"data:image/svg+xml;base64,{base64.b64encode(self.svg.encode()).decode()}"
        return f'<img src="{source}" width="{self.width}" alt="{escape(self.description)}">'

    def __repr__(self) -> str:
        return f"<Picture: {self.description} [digest {digest(self.svg)}]>"


def decision_picture(position: Position, policy: Expectimax | None = None) -> Picture:
    """A picture of the position, with each column's value and modelled chance of death.

    They are those of `policy`, which is by default the reference search.
    """
    decision, deaths = (policy or Expectimax()).assess(position)
    return values_picture(position, decision.column, decision.values, deaths)


def values_picture(
    position: Position, column: int, values: NDArray[np.float64], deaths: NDArray[np.float64]
) -> Picture:
    """A picture of the position with `column` marked, and a bar under each column for its value.

    `values` and `deaths` have seven entries, with NaN for a full column.
    """
    best, worst = np.nanmax(values), np.nanmin(values)
    floor = _BARS + _BAR_AREA
    parts = [
        position.svg(column=column),
        svg_text(WIDTH / 2, HEIGHT + 13, f"best value {signed_text(best)}", fill=INK),
    ]
    for place, (value, death) in enumerate(zip(values, deaths, strict=True)):
        x, colour = column_centre(place), HIGHLIGHT if place == column else "#6f9bd8"
        if np.isnan(value):
            parts.append(svg_text(x, floor - 4, "full", 10))
            continue
        length = 4 + (_BAR_AREA - 4) * ((value - worst) / (best - worst) if best > worst else 1)
        parts += [
            f'<rect x="{x - 13}" y="{floor - length:.1f}" width="26" height="{length:.1f}" '
            f'fill="{colour}"/>',
            svg_text(x, floor + _LINE, shortfall_text(best - value), 10, INK),
            svg_text(
                x, floor + 3 * _LINE + 4, percent_text(death), 10, "#ff9d8f" if death else FAINT
            ),
        ]
    parts += [
        svg_text(WIDTH / 2, floor + 2 * _LINE - 2, "points behind the best", 10),
        svg_text(WIDTH / 2, floor + 4 * _LINE + 2, "modelled chance of death", 10),
    ]
    height, description = floor + 4 * _LINE + 10, f"{position}: column {column}"
    return Picture(
        svg_panel("".join(parts), WIDTH, height, description), WIDTH, height, description
    )


def signed_text(value: float) -> str:
    return f"{value:,.0f}".replace("-", "−")


def shortfall_text(gap: float) -> str:
    if gap == 0:
        return "best"
    if gap < 9_999.5:
        return f"−{gap:,.{int(gap < 9.95)}f}"
    return f"−{gap / 1e3:.0f}k" if gap < 999_500 else f"−{gap / 1e6:.2g}M"


def percent_text(chance: float) -> str:
    return "&lt;1%" if 0 < chance < 0.005 else f"{chance:.0%}"


def side_by_side(
    items: Iterable[tuple[str, Picture | Position | Frame]], across: int = 3, scale: float = 1.0
) -> Picture:
    """One picture of (caption, board) pairs, each at `scale` times its size. Captions are text.

    A page fits as many in a row as it can. The picture's `.svg` has `across` in a row.
    """
    boards = [(caption, textwrap.wrap(caption, 36), _as_picture(item)) for caption, item in items]
    top = 12 + 17 * max(len(lines) for _, lines, _ in boards)
    height = top + max(picture.height for _, _, picture in boards)
    panels, parts = [], []
    for index, (caption, lines, picture) in enumerate(boards):
        words = "".join(
            svg_text(WIDTH / 2, 21 + 17 * n, escape(line), 14, INK) for n, line in enumerate(lines)
        )
        svg = svg_panel(words + _moved(picture.svg, 0, top), WIDTH, height, "")
        panels.append(Picture(svg, round(WIDTH * scale), round(height * scale), caption))
        row, place = divmod(index, across)
        parts.append(_moved(svg, place * (WIDTH + _GAP), row * (height + _GAP)))
    box = min(across, len(boards)) * (WIDTH + _GAP) - _GAP, (row + 1) * (height + _GAP) - _GAP
    size = round(box[0] * scale), round(box[1] * scale)
    whole = (
        f'<svg xmlns="http://www.w3.org/2000/svg" width="{size[0]}" height="{size[1]}" '
        f'viewBox="0 0 {box[0]} {box[1]}">{"".join(parts)}</svg>'
    )
    return Picture(whole, *size, "; ".join(panel.description for panel in panels), tuple(panels))


def decisions_picture(position: Position, *policies: Expectimax) -> Picture:
    """One position as each of these searches sees it, side by side under their labels."""
    return side_by_side((each.label, decision_picture(position, each)) for each in policies)


def filmstrip(frames: Sequence[Frame]) -> Picture:
    """A picture of a move, wave by wave, from `game.frames(move)`."""
    return side_by_side(
        ((f"{n}. {frame.caption}", frame) for n, frame in enumerate(frames, 1)), 4, 0.78
    )


def _moved(svg: str, x: int, y: int) -> str:
    return f'<g transform="translate({x} {y})">{svg}</g>'


def _as_picture(item: Picture | Position | Frame) -> Picture:
    return item if isinstance(item, Picture) else Picture(item.svg(), WIDTH, HEIGHT, "")
