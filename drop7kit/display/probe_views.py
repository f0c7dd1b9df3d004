"""Each probe of audit 02 as a chart, for one or several named sets of boards."""

from collections.abc import Mapping

import numpy as np
import pandas as pd

from drop7kit.display.charts import COLOURS, MARKERS, Chart, chart, forest, label, log_scale
from drop7kit.statistics.estimates import estimates

Results = Mapping[str, pd.DataFrame]


def coverage_chart(results: Results) -> Chart:
    figure, axes = chart(height=2.6)
    shares = {
        name: estimates(100 * frame[frame.index.str.match(r"\d")])
        for name, frame in results.items()
    }
    forest(axes, shares)
    label(
        axes, "Next discs that a node's samples hold, of 7", "share of nodes (%), with 95% interval"
    )
    return figure


def scale_chart(values: Mapping[str, np.ndarray]) -> Chart:
    """The leaf's values on each set of boards."""
    figure, axes = chart(height=3)
    edges = np.histogram_bin_edges(np.concatenate(list(values.values())), 50)
    for index, (name, each) in enumerate(values.items()):
        shares = 100 * np.histogram(each, edges)[0] / len(each)
        axes.stairs(shares, edges, label=name, linewidth=1.6, linestyle=("-", "--", ":")[index % 3])
    label(axes, "The leaf's scale", "leaf value (points)", "share of boards (%)")
    return figure


def shares_chart(results: Results) -> Chart:
    shares = {name: estimates(100 * frame) for name, frame in results.items()}
    figure, axes = chart(height=1.2 + 0.24 * max(map(len, shares.values())))
    forest(axes, shares)
    label(axes, "Each feature's share of the leaf", "share of magnitude (%), with 95% interval")
    return figure


def spread_chart(results: Results) -> Chart:
    """From `column_spread`. Positions where some column can die are drawn filled."""
    figure, axes = chart()
    for index, (name, rows) in enumerate(results.items()):
        style = {"marker": MARKERS[index], "edgecolors": COLOURS[index], "s": 26}
        for can_die, kind in ((False, "no column can die"), (True, "some column can die")):
            if len(part := rows[(rows["most_death"] > 0) == can_die]):
                fill = COLOURS[index] if can_die else "none"
                axes.scatter(
                    part["occupancy"],
                    part["spread"].clip(lower=1),
                    facecolors=fill,
                    label=f"{name}: {kind}",
                    **style,
                )
    log_scale(axes, "y")
    label(
        axes, "The spread of column values", "discs on the board", "best column less worst (points)"
    )
    return figure
