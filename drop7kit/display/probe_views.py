"""Each probe of audit 02 as a chart, for one or several named sets of boards."""

from collections.abc import Mapping

import numpy as np
import pandas as pd

from drop7kit.display.charts import (
    COLOURS,
    DASHES,
    MARKERS,
    Chart,
    chart,
    forest_chart,
    label,
    log_scale,
)
from drop7kit.display.tables import Shown, table
from drop7kit.statistics.estimates import estimates

Results = Mapping[str, pd.DataFrame]


def sources_table(
    results: Results, formats: str = "", the_audit: Mapping[str, float] | None = None
) -> Shown:
    """A table of one probe's results on several named sets of boards: a column for each set.

    With `the_audit`, it has only the rows that those figures name, and a column of them.
    """
    frame = pd.DataFrame({name: estimates(each) for name, each in results.items()})
    if the_audit:
        frame = frame.reindex(list(the_audit)).assign(the_audit=list(the_audit.values()))
    return table(frame, formats)


def coverage_chart(results: Results) -> Chart:
    """A chart of `chance_coverage`, for each named set of boards."""
    shares = {
        name: estimates(frame[frame.index.str.match(r"\d")]) for name, frame in results.items()
    }
    return forest_chart(shares, "Next discs in a node's samples, of 7", "share of nodes", unit="%")


def scale_chart(values: Mapping[str, np.ndarray]) -> Chart:
    """A chart of a leaf's values on each named set of boards."""
    figure, axes = chart(height=3)
    edges = np.histogram_bin_edges(np.concatenate(list(values.values())), 50)
    for index, (name, each) in enumerate(values.items()):
        shares = 100 * np.histogram(each, edges)[0] / len(each)
        axes.stairs(shares, edges, label=name, linewidth=1.6, linestyle=DASHES[index % 4])
    label(axes, "The leaf's scale", "leaf value (points)", "share of boards (%)")
    return figure


def shares_chart(results: Results) -> Chart:
    """A chart of `feature_shares`, for each named set of boards."""
    shares = {name: estimates(frame) for name, frame in results.items()}
    return forest_chart(shares, "Each feature's share of the leaf", "share of magnitude", unit="%")


def spread_chart(results: Results) -> Chart:
    """A chart of `column_spread`, for each named set of boards. Risky positions are filled."""
    figure, axes = chart(height=3.4 + 0.4 * len(results))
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
