"""A search's column values, as a strip that fits under a board."""

from html import escape

import numpy as np

from drop7kit.display.boards import percent_text, shortfall_text, signed_text
from drop7kit.positions.picture import (
    FAINT,
    HIGHLIGHT,
    INK,
    WIDTH,
    column_centre,
    svg_panel,
    svg_text,
)
from drop7kit.statistics.opinions import Opinion

STRIP_HEIGHT = 116
BLUE, GREEN, RED = "#8db8f2", "#6fd0a8", "#ff9d8f"
_FLOOR, _TALLEST, _LONGEST_LABEL = 56, 22, 46


def strip_svg(label: str, opinion: Opinion | None, instead: str = "") -> str:
    """A bar for each column, longer the better it is. A dropped column's is hollow."""
    short = label if len(label) <= _LONGEST_LABEL else f"{label[: _LONGEST_LABEL - 1]}…"
    parts = [f"<title>{escape(label)}</title>", _centred(14, escape(short), 11, INK)]
    if opinion is None:
        parts.append(_centred(_FLOOR, instead, 12, FAINT))
    else:
        is_staged = opinion.deaths is None
        parts += [
            _centred(28, f"best value {signed_text(opinion.value)}", 11, FAINT),
            *(_column(opinion, column) for column in range(len(opinion.behind))),
            _centred(_FLOOR + 25, "points behind the best", 10, FAINT),
            _centred(
                _FLOOR + 53,
                "dropped after this ply" if is_staged else "modelled chance of death",
                10,
                FAINT,
            ),
        ]
    return svg_panel("".join(parts), WIDTH, STRIP_HEIGHT, "Column values")


def _centred(y: int, words: str, size: int, colour: str) -> str:
    return svg_text(WIDTH / 2, y, words, size, colour)


def _column(opinion: Opinion, column: int) -> str:
    x, behind, stages = column_centre(column), opinion.behind[column], opinion.stages_run[column]
    if not stages:
        return svg_text(x, _FLOOR - 2, "full", 10)
    length = 3 + (_TALLEST - 3) * (1 - behind / (np.nanmax(opinion.behind) or 1))
    is_dropped = opinion.is_dropped(column)
    paint = f'fill="{HIGHLIGHT if column == opinion.column else BLUE}"'
    if is_dropped:
        paint = f'fill="none" stroke="{BLUE}" stroke-dasharray="3 2"'
    if opinion.deaths is None:
        note, colour = (f"✕ {stages}", INK) if is_dropped else ("kept", FAINT)
    else:
        note, colour = (
            percent_text(opinion.deaths[column]),
            RED if opinion.deaths[column] else FAINT,
        )
    return (
        f'<rect x="{x - 13}" y="{_FLOOR - length:.1f}" width="26" height="{length:.1f}" {paint}/>'
        + svg_text(x, _FLOOR + 13, shortfall_text(behind), 10, INK)
        + svg_text(x, _FLOOR + 41, note, 10, colour)
    )


def strips(*svgs: str) -> str:
    return f'<div class="d7-strips">{"".join(svgs)}</div>'
