"""A game at a glance: value and occupancy by move."""

from collections.abc import Sequence

import numpy as np

from drop7kit.display.stepper.analysis import AnalysedGame
from drop7kit.positions.picture import FAINT, HIGHLIGHT, INK, svg_panel, svg_text

_WIDTH, _HEIGHT, _LEFT, _RIGHT = 980, 176, 74, 966
_VALUE_BAND, _DISC_BAND, _MARKS = (26, 92), (104, 142), 153
_BLUE, _GREEN, _RED = "#8db8f2", "#6fd0a8", "#ff9d8f"
_MOST_RISES = 200  # more than this would only blacken the graph


def timeline_svg(analysed: AnalysedGame, cursor: int) -> str:
    game = analysed.game
    xs = np.linspace(_LEFT, _RIGHT, game.moves)
    values = np.array([node.value for node in analysed.nodes])
    # The last moves plunge to the terminal utility, and would flatten the rest.
    safe = values[[node.death_chances[node.decision.column] == 0 for node in analysed.nodes]]
    floor = safe.min() if len(safe) and analysed.search.terminal_utility < 0 else values.min()
    discs = np.array([position.occupancy for position in game.positions])

    rises = [move for move, position in enumerate(game.positions) if position.moves_until_rise == 1]
    parts = [
        _upright(xs[move], "#394456", 1) for move in rises[: game.rises] if len(rises) < _MOST_RISES
    ]
    parts += _graph(xs, values, (floor, values.max()), _VALUE_BAND, _BLUE, "value")
    parts += _graph(xs, discs, (0, 49), _DISC_BAND, _GREEN, "discs")
    marks = (
        ("○", "close", analysed.close, INK, _MARKS),
        ("▼", "dangerous", analysed.dangerous, _RED, _MARKS + 1),
        ("◆", analysed.overruled_name, analysed.overruled, HIGHLIGHT, _VALUE_BAND[0] + 2),
    )
    for symbol, _, moves, colour, y in marks:
        parts += [svg_text(round(xs[move], 1), y, symbol, 10, colour) for move in moves]
    legend = "".join(
        f'<tspan dx="16" fill="{colour}">{symbol} {name}</tspan>'
        for symbol, name, moves, colour, _ in marks
        if moves
    )
    parts.append(svg_text(_RIGHT, 15, f"│ rise{legend}", text_anchor="end"))

    step = next(
        step for step in (1, 5, 10, 20, 50, 100, 500, 2000, 20_000) if game.moves <= 14 * step
    )
    parts += [
        svg_text(round(xs[move], 1), _HEIGHT - 7, move, 11) for move in range(0, game.moves, step)
    ]
    parts += [
        svg_text(8, _HEIGHT - 7, "move", 11, text_anchor="start"),
        _upright(xs[cursor], HIGHLIGHT, 2),
    ]
    return svg_panel("".join(parts), _WIDTH, _HEIGHT, "Value and occupancy by move")


def _upright(x: float, colour: str, width: int) -> str:
    path = f"M{x:.1f} {_VALUE_BAND[0] - 4}V{_DISC_BAND[1]}"
    return f'<path d="{path}" stroke="{colour}" stroke-width="{width}"/>'


def _graph(
    xs: np.ndarray,
    values: np.ndarray,
    limits: tuple[float, float],
    band: Sequence[int],
    colour: str,
    name: str,
) -> list[str]:
    """Values below the lower limit are drawn on it."""
    (low, high), (top, bottom) = limits, band
    ys = bottom - (bottom - top) * (values.clip(low) - low) / ((high - low) or 1)
    line = " ".join(f"{x:.1f},{y:.1f}" for x, y in zip(xs, ys, strict=True))
    lowest = f"{'≤ ' * bool(values.min() < low)}{low:,.0f}"
    return [
        f'<polyline points="{line}" fill="none" stroke="{colour}" stroke-width="1.8"/>',
        svg_text(_LEFT - 8, top + 6, f"{high:,.0f}", 11, FAINT, text_anchor="end"),
        svg_text(_LEFT - 8, bottom + 2, lowest, 11, FAINT, text_anchor="end"),
        svg_text(8, (top + bottom) / 2 + 4, name, 12, colour, text_anchor="start"),
    ]
