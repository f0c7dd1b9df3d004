"""Matplotlib figures in one style, each with a line of text that nbval can compare."""

import io
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.collections import Collection
from matplotlib.figure import Figure
from matplotlib.ticker import FuncFormatter, NullFormatter
from numpy.typing import ArrayLike

from drop7kit.display.tables import digest
from drop7kit.statistics.estimates import Estimate, share_estimate

# Okabe and Ito's colours, which stay apart for colour-blind readers. Markers differ as well.
COLOURS = ("#0072b2", "#d55e00", "#009e73", "#cc79a7", "#e69f00", "#56b4e9", "#555555")
MARKERS = "osD^vPX"
GREY = "#555555"
DASHES = ("-", "--", "-.", ":")
# Inches. A panel of this width still has legible text when a phone shrinks it to its screen.
PANEL_WIDTH = 5.2
_PIXELS_AN_INCH = 108


class Chart(Figure):
    """A figure that shows itself, without pyplot. Its repr changes with the data that it draws."""

    def _repr_png_(self) -> tuple[bytes, dict[str, int]]:
        out = io.BytesIO()
        self.savefig(out, format="png", dpi=170, facecolor="white", metadata={"Software": None})
        return out.getvalue(), {"width": round(self.get_figwidth() * _PIXELS_AN_INCH)}

    def __repr__(self) -> str:
        drawn = [np.asarray(part, float).ravel() for axes in self.axes for part in _data(axes)]
        # Rounded about as finely as a plot shows, so that no processor's last bits matter.
        numbers = " ".join(f"{round(x, 9) + 0.0:.5g}" for part in drawn for x in part.tolist())
        titles = self.get_suptitle(), *(axes.get_title("left") for axes in self.axes)
        return f"<Chart: {'; '.join(filter(None, titles))} [digest {digest(numbers)}]>"


def _data(axes: Axes) -> list[Any]:
    parts: list[Any] = [line.get_xydata() for line in axes.lines]
    for patch in axes.patches:
        parts.append(patch.get_patch_transform().transform(patch.get_path().vertices))
    for collection in axes.collections:
        parts += _collection_data(collection)
    return parts + [image.get_array() for image in axes.images]


def _collection_data(collection: Collection) -> list[Any]:
    return [collection.get_offsets(), *(path.vertices for path in collection.get_paths())]


def chart(
    panels: int = 1, width: float | None = None, height: float = 3.4, **layout: Any
) -> tuple[Chart, Any]:
    """A figure to end a cell with, and its axes: one, or an array of `panels` side by side.

    Sizes are in inches, and `layout` goes to matplotlib's `subplots`. One panel at the default
    width fits a phone; a report lets anything wider scroll.
    """
    figure = Chart(figsize=(width or PANEL_WIDTH * panels, height), layout="constrained")
    axes = figure.subplots(1, panels, **layout)
    for each in figure.axes:
        each.spines[["top", "right"]].set_visible(False)
        each.grid(color="#e6e6e6", linewidth=0.8)
        each.set_axisbelow(True)
        each.set_prop_cycle(color=COLOURS)
        each.locator_params(axis="x", nbins=5, steps=[1, 2, 5, 10])
        for axis in (each.xaxis, each.yaxis):
            axis.set_major_formatter(FuncFormatter(_tick))
    return figure, axes


def _tick(value: float, _: object) -> str:
    return f"{round(value, 10) + 0.0:,.10g}".replace("-", "−")


def label(axes: Axes, title: str, x: str, y: str = "") -> None:
    """Name the panel and its axes, and add a legend if anything drawn so far has a label."""
    figure: Any = axes.figure
    heading: dict[str, Any] = {"fontsize": 11, "fontweight": "bold", "parse_math": False}
    axes.set_xlabel(x, parse_math=False)
    axes.set_ylabel(y, parse_math=False)
    names = axes.get_legend_handles_labels()[1]
    if len(figure.axes) > 1:
        axes.set_title(title, loc="left", **heading)
        legend = names and axes.legend(edgecolor="#cccccc")
    else:  # alone, it can use the figure's whole width, and keep the legend off the data
        figure.suptitle(title, x=0.01, ha="left", **heading)
        across = max(int(11 * figure.get_figwidth()) // (max(map(len, names), default=0) + 7), 1)
        legend = names and figure.legend(loc="outside lower center", ncols=across, frameon=False)
    for text in legend.get_texts() if legend else ():
        text.set_parse_math(False)


def _errors(estimates: Sequence[Estimate]) -> tuple[Any, Any]:
    values, lows, highs = np.array(estimates, float).reshape(-1, 3).T
    return values, np.maximum([values - lows, highs - values], 0)


def _style(series: int, name: str | None) -> dict[str, Any]:
    colour, marker = COLOURS[series % len(COLOURS)], MARKERS[series % len(MARKERS)]
    return {"color": colour, "marker": marker, "markersize": 5, "capsize": 3, "label": name}


def points(
    axes: Axes,
    x: Sequence[float] | Sequence[Estimate],
    estimates: Sequence[Estimate],
    name: str | None = None,
    series: int = 0,
    joined: bool = True,
    notes: Sequence[str] = (),
) -> None:
    """Draw estimates against x, with their intervals, and any `notes` beside them in turn.

    `name` goes in the legend, and the number `series` picks the colour and the marker.
    """
    values, errors = _errors(estimates)
    places, x_errors = _errors(x) if np.ndim(x) == 2 else (x, None)  # type: ignore[arg-type]
    style = _style(series, name)
    axes.errorbar(places, values, errors, x_errors, linestyle="-" if joined else "none", **style)
    # The first series has its notes below, so that those of two close series stay apart.
    side, across, up = (1, "right", "bottom") if series else (-1, "left", "top")
    ends = values + side * np.nan_to_num(errors[int(side > 0)])
    look = {"textcoords": "offset points", "color": style["color"], "parse_math": False}
    for note, place, end in zip(notes, places, ends, strict=False):
        axes.annotate(note, (place, end), (6 * side, 3 * side), ha=across, va=up, **look)
        axes.margins(0.1, 0.12)


def forest(
    axes: Axes, series: Mapping[str, Mapping[str, Estimate]], reference: float | None = 0
) -> None:
    """Draw {series: {row: estimate}}: a row for each estimate, and a line at `reference`."""
    rows = list(dict.fromkeys(row for estimates in series.values() for row in estimates))
    for index, (name, estimates) in enumerate(series.items()):
        shift = (index - (len(series) - 1) / 2) * min(0.28, 0.7 / len(series))
        values, errors = _errors(list(estimates.values()))
        places = [rows.index(row) + shift for row in estimates]
        axes.errorbar(
            values,
            places,
            xerr=errors,
            linestyle="none",
            **_style(index, name if len(series) > 1 else None),
        )
    if reference is not None:
        axes.axvline(reference, color=GREY, linewidth=1)
    axes.set_yticks(range(len(rows)), rows, parse_math=False)
    axes.set_ylim(len(rows) - 0.4, -0.6)
    axes.locator_params(axis="x", nbins=4 if max(map(len, rows), default=0) > 12 else 5)
    axes.grid(axis="y", visible=False)


def forest_chart(
    estimates: Mapping[str, Any], title: str, x: str, reference: float | None = 0, unit: str = ""
) -> Chart:
    """A whole chart of {row: estimate}, or of {series: {row: estimate}}.

    `x` says what is measured. With `unit="%"` the estimates are shares, and show as percentages.
    """
    is_one = all(isinstance(each, Estimate) for each in estimates.values())
    series = {"": estimates} if is_one else estimates
    rows = len({row for each in series.values() for row in each})
    figure, axes = chart(height=1.3 + 0.3 * (not is_one) + rows * (0.3 if rows < 10 else 0.24))
    forest(axes, series, reference)
    if unit == "%":
        axes.xaxis.set_major_formatter(lambda share, _: f"{_tick(100 * share, None)}%")
    label(axes, title, "")
    axes.set_xlabel(f"{x}, with 95% interval", loc="right", parse_math=False)
    return figure


def histogram_chart(
    values: ArrayLike, title: str, x: str, y: str, marks: Mapping[str, float] | None = None
) -> Chart:
    """A whole chart that counts `values`, with a named line at each of `marks`."""
    figure, axes = chart(height=3)
    axes.hist(np.asarray(values, float), 24, edgecolor="white")
    for index, (name, place) in enumerate((marks or {}).items(), 1):
        axes.axvline(place, color=COLOURS[index % len(COLOURS)], linestyle="--", label=name)
    axes.locator_params(axis="y", integer=True)
    label(axes, title, x, y)
    return figure


def bars_chart(series: Mapping[str, Mapping[str, float]], title: str, x: str, y: str) -> Chart:
    """A whole chart of {series: {group: number}}. The series must have the same groups."""
    figure, axes = chart()
    groups, width = list(next(iter(series.values()))), 0.84 / len(series)
    for index, (name, numbers) in enumerate(series.items()):
        places = np.arange(len(groups)) + width * (index - (len(series) - 1) / 2)
        look = {"hatch": ("", "//", "..")[index % 3], "edgecolor": "white", "label": name}
        axes.bar_label(axes.bar(places, [numbers[g] for g in groups], width, **look), fmt="%.0f")
    axes.set_xticks(range(len(groups)), groups, parse_math=False)
    axes.margins(y=0.12)
    axes.grid(axis="x", visible=False)
    label(axes, title, x, y)
    return figure


def survival_curve(axes: Axes, lengths: ArrayLike, name: str, series: int = 0) -> None:
    """Draw the share of games that pass each length, with a pointwise 95% band."""
    lengths, colour = np.asarray(lengths, float), COLOURS[series % len(COLOURS)]
    x = np.concatenate([[0], np.unique(lengths)])
    alive, *band = np.array([share_estimate(lengths > each) for each in x]).T
    axes.step(x, alive, where="post", color=colour, linestyle=DASHES[series % 4], label=name)
    axes.fill_between(x, band[0], band[1], step="post", color=colour, alpha=0.15, linewidth=0)


def log_scale(axes: Axes, which: str) -> None:
    """Make a logarithmic "x" or "y" axis, still labelled in plain numbers."""
    axes.set(**{f"{which}scale": "log"})
    axis = axes.xaxis if which == "x" else axes.yaxis
    axis.set_major_formatter(FuncFormatter(_tick))
    axis.set_minor_formatter(NullFormatter())
