"""Matplotlib figures in one style, each with a line of text that nbval can compare."""

import io
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.collections import Collection
from matplotlib.figure import Figure
from matplotlib.ticker import FuncFormatter, NullFormatter

from drop7kit.display.tables import digest
from drop7kit.statistics.estimates import Estimate

# Okabe and Ito's colours, which stay apart for colour-blind readers. Markers differ as well.
COLOURS = ("#0072b2", "#d55e00", "#009e73", "#cc79a7", "#e69f00", "#56b4e9", "#555555")
MARKERS = "osD^vPX"
GREY = "#555555"


class Chart(Figure):
    """A figure that shows itself, without pyplot. Its repr changes with the data that it draws."""

    def _repr_png_(self) -> tuple[bytes, dict[str, int]]:
        out = io.BytesIO()
        self.savefig(out, format="png", dpi=150, facecolor="white", metadata={"Software": None})
        return out.getvalue(), {"width": round(self.get_figwidth() * 96)}

    def __repr__(self) -> str:
        drawn = [np.asarray(part, float).ravel() for axes in self.axes for part in _data(axes)]
        # Rounded about as finely as a plot shows, so that no processor's last bits matter.
        numbers = " ".join(f"{round(x, 9) + 0.0:.5g}" for part in drawn for x in part.tolist())
        titles = "; ".join(filter(None, (axes.get_title("left") for axes in self.axes)))
        return f"<Chart: {titles} [digest {digest(numbers)}]>"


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
    panels: int = 1, width: float = 8.0, height: float = 3.6, **layout: Any
) -> tuple[Chart, Any]:
    """A chart and its axes: one, or an array of `panels` side by side."""
    figure = Chart(figsize=(width, height), layout="constrained")
    axes = figure.subplots(1, panels, **layout)
    for each in figure.axes:
        each.spines[["top", "right"]].set_visible(False)
        each.grid(color="#e6e6e6", linewidth=0.8)
        each.set_axisbelow(True)
        each.set_prop_cycle(color=COLOURS)
        each.tick_params(labelsize=9)
        for axis in (each.xaxis, each.yaxis):
            axis.set_major_formatter(FuncFormatter(_tick))
    return figure, axes


def _tick(value: float, _: object) -> str:
    return f"{round(value, 10) + 0.0:,.10g}".replace("-", "−")


def label(axes: Axes, title: str, x: str, y: str = "") -> None:
    """Name the panel and its axes, and add a legend if anything has a label."""
    axes.set_title(title, loc="left", fontsize=11, fontweight="bold", parse_math=False)
    axes.set_xlabel(x, parse_math=False)
    axes.set_ylabel(y, parse_math=False)
    if axes.get_legend_handles_labels()[0]:
        for text in axes.legend(fontsize=9, edgecolor="#cccccc").get_texts():
            text.set_parse_math(False)


def _errors(estimates: Sequence[Estimate]) -> tuple[Any, Any]:
    values, lows, highs = np.array(estimates, float).reshape(-1, 3).T
    return values, np.maximum([values - lows, highs - values], 0)


def _style(series: int, name: str | None) -> dict[str, Any]:
    colour, marker = COLOURS[series % len(COLOURS)], MARKERS[series % len(MARKERS)]
    return {"color": colour, "marker": marker, "markersize": 5, "capsize": 3, "label": name}


def points(
    axes: Axes,
    x: Sequence[float],
    estimates: Sequence[Estimate],
    name: str | None = None,
    series: int = 0,
    joined: bool = True,
) -> None:
    """Estimates against x, with their intervals."""
    values, errors = _errors(estimates)
    axes.errorbar(x, values, errors, linestyle="-" if joined else "none", **_style(series, name))


def forest(
    axes: Axes, series: Mapping[str, Mapping[str, Estimate]], reference: float | None = 0
) -> None:
    """A row for each estimate, with its interval; several named series share the rows."""
    rows = list(dict.fromkeys(row for estimates in series.values() for row in estimates))
    for index, (name, estimates) in enumerate(series.items()):
        shift = (index - (len(series) - 1) / 2) * 0.28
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
    axes.locator_params(axis="x", nbins=6, steps=[1, 2, 5, 10])
    axes.grid(axis="y", visible=False)


def survival_curve(axes: Axes, lengths: Any, name: str, series: int = 0) -> None:
    """The share of games that pass each length, with a pointwise 95% band."""
    ordered = np.sort(np.asarray(lengths, float))
    x = np.concatenate([[0], np.unique(ordered)])
    alive = 1 - np.searchsorted(ordered, x, side="right") / len(ordered)
    margin, colour = (
        1.96 * np.sqrt(alive * (1 - alive) / len(ordered)),
        COLOURS[series % len(COLOURS)],
    )
    dashes = ("-", "--", "-.", ":")[series % 4]
    axes.step(x, alive, where="post", color=colour, linestyle=dashes, label=name)
    band = (alive - margin).clip(0), (alive + margin).clip(max=1)
    axes.fill_between(x, *band, step="post", color=colour, alpha=0.15, linewidth=0)


def log_scale(axes: Axes, which: str) -> None:
    """A logarithmic "x" or "y" axis, still labelled in plain numbers."""
    axes.set(**{f"{which}scale": "log"})
    axis = axes.xaxis if which == "x" else axes.yaxis
    axis.set_major_formatter(FuncFormatter(_tick))
    axis.set_minor_formatter(NullFormatter())
