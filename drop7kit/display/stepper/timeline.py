"""A game at a glance: its value, discs, luck and regret by move, and its marked moves."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from drop7kit.display.stepper.analysis import AnalysedGame
from drop7kit.display.stepper.grades import GRADES, Grades
from drop7kit.display.stepper.strip import BLUE, GREEN, RED
from drop7kit.engine.constants import SIZE
from drop7kit.positions.picture import FAINT, HIGHLIGHT, INK, svg_panel, svg_text

_WIDTH, _HEIGHT, _LEFT, _RIGHT = 580, 190, 74, 568
_VALUE, _DISCS, _LUCK, _REGRET = (16, 48), (54, 74), (80, 110), (116, 134)  # (top, bottom)
_MARKS, _NUMBERS, _LEGEND = 144, 156, (170, 183)
_FEWEST_PLACES = 20  # a game that has just begun grows from the left
_GRID = "#394456"
_COLOURS = {"turning": INK, "close": INK, "dangerous": RED, "overruled": "#d9a8ff"}

Band = tuple[int, int]
Numbers = NDArray[np.float64]


def places(moves: int) -> Numbers:
    """How far across the picture each move is."""
    return np.linspace(_LEFT, _RIGHT, max(moves, _FEWEST_PLACES))[:moves]


def move_at(moves: int, x: float) -> int:
    return int(np.abs(places(moves) - x).argmin())


def cursor_svg(moves: int, move: int) -> str:
    return _uprights([places(moves)[move]], [_VALUE[0] - 2], [_MARKS - 7], INK, 1.2)


def timeline_svg(analysed: AnalysedGame, grades: Grades | None) -> str:
    """Without `grades` it shows only the discs."""
    game, xs = analysed.game, places(analysed.game.moves)
    step = next(n for n in (5, 10, 20, 50, 100, 500, 2000, 20_000) if game.moves <= 12 * n)
    discs = np.array([position.occupancy for position in game.positions], float)
    parts = [
        _uprights(xs[::step], [_VALUE[0]] * len(xs), [_REGRET[1]] * len(xs), _GRID, 1),
        *(svg_text(round(xs[m], 1), _NUMBERS, m, 10) for m in range(0, game.moves, step)),
        svg_text(8, _NUMBERS, "move", 10, text_anchor="start"),
        _axis(_DISCS, "discs", GREEN, 0, SIZE * SIZE),
        _line(xs, _heights(discs, 0, SIZE * SIZE, _DISCS), GREEN),
        *(svg_text(round(xs[m], 1), _DISCS[1] + 3, "■", 6, HIGHLIGHT) for m in analysed.yours),
    ]
    legend = [[(HIGHLIGHT, "■ your move")] * bool(analysed.yours), []]
    if grades and analysed.played:
        parts += [*_graphs(xs[: analysed.played], grades), *_marks(xs, grades)]
        for kind, colour in _COLOURS.items():
            symbol, name, meaning, moves = grades.marks[kind]
            if moves or kind != "overruled":
                line = legend[kind in ("close", "dangerous")]
                line.append((colour, f"{symbol} {name}: {meaning}"))
    for y, line in zip(_LEGEND, legend, strict=True):
        words = "".join(f'<tspan dx="10" fill="{colour}">{text}</tspan>' for colour, text in line)
        parts.append(svg_text(-2, y, words, 10.5, text_anchor="start"))  # type: ignore[arg-type]
    return svg_panel("".join(parts), _WIDTH, _HEIGHT, "The game by move")


def _graphs(xs: Numbers, grades: Grades) -> list[str]:
    values, luck, regrets = grades.values, grades.effects[:2].sum(axis=0), grades.regrets
    if np.isnan(values).any():
        return []
    reach = max(np.abs(luck).max(), 1)
    worst = max(np.nan_to_num(regrets).max(), GRADES["mistake"])
    parts = [
        _axis(_VALUE, "value", BLUE, 0, values.max()),
        _line(xs, _heights(values, 0, values.max(), _VALUE), BLUE),
        _axis(_LUCK, "luck", INK, -reach, reach),
        _axis(_REGRET, "regret", HIGHLIGHT, 0, worst),
    ]
    width = float(np.clip(0.7 * (_RIGHT - _LEFT) / len(xs), 1, 5))
    for shown, amounts, limits, band, colour in (
        (luck > 0, luck, (-reach, reach), _LUCK, BLUE),
        (luck < 0, luck, (-reach, reach), _LUCK, RED),
        (regrets > 0, regrets, (0, worst), _REGRET, HIGHLIGHT),
    ):
        ends, zeros = (_heights(each[shown], *limits, band) for each in (amounts, 0 * amounts))
        parts.append(_uprights(xs[shown], zeros, ends, colour, width))
    # The floor shows how far the judge has got, since a move without regret has no bar.
    judged = xs[~np.isnan(regrets)]
    floor = np.full(len(judged), _REGRET[1])
    return [*parts, _uprights(judged, floor, floor + 1, FAINT, width / 0.7)]


def _marks(xs: Numbers, grades: Grades) -> list[str]:
    parts, free = [], -np.inf
    for move in grades.marks["turning"].moves:  # neighbours' letters stand side by side
        x = max(xs[move], free)
        parts.append(svg_text(round(x, 1), _VALUE[0] - 4, grades.cause(move)[0].upper(), 10, INK))
        parts.append(svg_text(round(xs[move], 1), _VALUE[0] + 5, "★", 9, INK))
        free = x + 8
    for kind, y in (("close", _MARKS), ("dangerous", _MARKS), ("overruled", _REGRET[0])):
        symbol, _, _, moves = grades.marks[kind]
        parts += [svg_text(round(xs[move], 1), y, symbol, 8, _COLOURS[kind]) for move in moves]
    return parts


def _heights(values: Numbers, low: float, high: float, band: Band) -> Numbers:
    top, bottom = band
    return bottom - (bottom - top) * (values - low) / ((high - low) or 1)


def _axis(band: Band, name: str, colour: str, low: float, high: float) -> str:
    top, bottom = band
    return (
        svg_text(8, (top + bottom) / 2 + 4, name, 11, colour, text_anchor="start")
        + svg_text(_LEFT - 5, top + 7, _short(high), 9, text_anchor="end")
        + svg_text(_LEFT - 5, bottom, _short(low), 9, text_anchor="end")
    )


def _short(number: float) -> str:
    text = f"{number / 1000:.0f}k" if abs(number) >= 1000 else f"{number:.0f}"
    return text.replace("-", "−")


def _line(xs: Numbers, ys: Numbers, colour: str) -> str:
    points = " ".join(f"{x:.1f},{y:.1f}" for x, y in zip(xs.tolist(), ys.tolist(), strict=True))
    return f'<polyline points="{points}" fill="none" stroke="{colour}" stroke-width="1.4"/>'


def _uprights(
    xs: Sequence[float] | Numbers,
    starts: Sequence[float] | Numbers,
    ends: Sequence[float] | Numbers,
    colour: str,
    width: float,
) -> str:
    path = "".join(f"M{x:.1f} {a:.1f}V{b:.1f}" for x, a, b in zip(xs, starts, ends, strict=False))
    return f'<path d="{path}" stroke="{colour}" stroke-width="{width:.1f}"/>'
