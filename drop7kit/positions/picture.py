"""A board as SVG.

The picture brings its own background and uses no style sheet, so it reads the same in light and
dark themes and survives in an untrusted notebook. Marks differ in shape as well as in colour.
"""

from collections.abc import Collection
from itertools import product

import numpy as np
from numpy.typing import NDArray

from drop7kit.engine.constants import CRACKED, MOVES_PER_RISE, SIZE, SOLID

Cell = tuple[int, int]  # (row from the top, column)

CELL, MARGIN, HEADER, FOOTER = 36, 8, 44, 22
WIDTH = SIZE * CELL + 2 * MARGIN
HEIGHT = HEADER + SIZE * CELL + FOOTER
BACKGROUND, INK, FAINT, HIGHLIGHT = "#1d2430", "#f4f6fa", "#a9b4c6", "#ffd54a"
DISC_COLOURS = ("#2e8540", "#9a7400", "#c75b12", "#c62f3e", "#9646b5", "#0e8294", "#3565d0")
_RADIUS = 15


def column_centre(column: int) -> int:
    """How many pixels from the picture's left edge the middle of this column is."""
    return MARGIN + column * CELL + CELL // 2


def svg_text(
    x: float, y: float, words: object, size: int = 12, fill: str = FAINT, **more: str
) -> str:
    """Centred text. `words` must be ours, or already escaped."""
    options = {"text_anchor": "middle"} | more
    extra = " ".join(f'{name.replace("_", "-")}="{value}"' for name, value in options.items())
    return f'<text x="{x:g}" y="{y:g}" font-size="{size}" fill="{fill}" {extra}>{words}</text>'


def svg_panel(body: str, width: int, height: int, description: str) -> str:
    """A whole SVG image: `body` on the dark background. `description` must be ours."""
    return (
        f'<svg xmlns="http://www.w3.org/2000/svg" width="{width}" height="{height}" '
        f'viewBox="0 0 {width} {height}" font-family="Helvetica, Arial, sans-serif" role="img" '
        f'aria-label="{description}">'
        f'<rect width="{width}" height="{height}" rx="8" fill="{BACKGROUND}"/>{body}</svg>'
    )


def board_svg(
    board: NDArray[np.uint8],
    next_disc: int | None = None,
    moves_until_rise: int | None = None,
    *,
    column: int | None = None,
    landing: Collection[Cell] = (),
    popping: Collection[Cell] = (),
    changed: Collection[Cell] = (),
) -> str:
    """The SVG text of a 7 × 7 board, top row first, under its next disc and rise clock.

    `column` is highlighted. Cells that are `landing` get a ring, those `popping` a burst, and those
    `changed` a square.
    """
    parts = [_header(next_disc, moves_until_rise)]
    for row, place in product(range(SIZE), repeat=2):
        x, y = column_centre(place), HEADER + row * CELL + CELL // 2
        shade = "#465268" if place == column else "#2a3342"
        parts.append(f'<rect x="{x - 17}" y="{y - 17}" width="34" height="34" fill="{shade}"/>')
        parts.append(_disc(x, y, int(board[row, place])))
        ring = f'fill="none" stroke="{HIGHLIGHT}" stroke-width'
        if (row, place) in landing:
            parts.append(f'<circle cx="{x}" cy="{y}" r="16" {ring}="3"/>')
        if (row, place) in popping:
            parts.append(f'<circle cx="{x}" cy="{y}" r="16" {ring}="6" stroke-dasharray="3 5.4"/>')
        if (row, place) in changed:
            parts.append(f'<rect x="{x - 17}" y="{y - 17}" width="34" height="34" {ring}="2"/>')
    for place in range(SIZE):
        label, fill = (f"▲{place}", HIGHLIGHT) if place == column else (str(place), FAINT)
        parts.append(svg_text(column_centre(place), HEIGHT - 7, label, fill=fill))
    return svg_panel("".join(parts), WIDTH, HEIGHT, "A Drop7 board")


def _header(next_disc: int | None, moves_until_rise: int | None) -> str:
    parts = []
    if next_disc:
        parts += [svg_text(column_centre(0), 27, "next"), _disc(column_centre(1), 23, next_disc)]
    if moves_until_rise:
        parts.append(svg_text(WIDTH - 96, 27, f"rise in {moves_until_rise}", text_anchor="end"))
        for pip in range(MOVES_PER_RISE):
            fill = INK if pip < moves_until_rise else "none"
            x = WIDTH - 82 + 16 * pip
            parts.append(f'<circle cx="{x}" cy="23" r="5" fill="{fill}" stroke="{FAINT}"/>')
    return "".join(parts)


def _disc(x: int, y: int, code: int) -> str:
    circle = f'<circle cx="{x}" cy="{y}" r="{_RADIUS}" fill='
    if code == SOLID:
        return f'{circle}"#8791a1"/><circle cx="{x}" cy="{y}" r="10" fill="#6b7585"/>'
    if code == CRACKED:
        crack = f"M{x - 3} {y - 15}l6 9l-7 6l8 6l-4 9M{x - 4} {y}l-11 2M{x + 3} {y - 6}l11 -1"
        return (
            f'{circle}"#bcc4d0"/><path d="{crack}" fill="none" stroke="#2a3342" stroke-width="2"/>'
        )
    if code:
        number = svg_text(x, y + 6, code, 18, "#fff", font_weight="bold")
        return f'{circle}"{DISC_COLOURS[code - 1]}"/>{number}'
    return ""
