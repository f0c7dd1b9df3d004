"""Rates from tables of moves, for one policy or several."""

from collections.abc import Mapping

import pandas as pd
from matplotlib.ticker import PercentFormatter

from drop7kit.display.charts import GREY, Chart, chart, label, points
from drop7kit.display.tables import Shown, table
from drop7kit.statistics.estimates import estimates

Rates = Mapping[str, pd.DataFrame]


def rates_chart(rates: Rates, title: str, x: str, y: str, unit: str = "") -> Chart:
    """A whole chart of {name: result} from `death_rates`, `move_rates` or `recovery_rates`.

    With `unit="%"` the rates are chances, and show as percentages.
    """
    figure, axes = chart()
    for series, (name, rows) in enumerate(rates.items()):
        points(axes, rows["at"].tolist(), list(estimates(rows).values()), name, series)
    for even in {even for rows in rates.values() for even in rows.get("break_even", [])}:
        axes.axhline(even, color=GREY, linestyle="--", linewidth=1, label="break-even")
    if unit == "%":
        axes.yaxis.set_major_formatter(PercentFormatter(1))
    label(axes, title, f"{x} (bars are 95% intervals)", y)
    return figure


def rates_table(rates: Rates, spec: str = "") -> Shown:
    """The same results as a table: a row for each band, and a column for each name."""
    places = pd.concat([rows["at"] for rows in rates.values()]).sort_values()
    bands = places.index.unique()
    columns = {name: list(map(estimates(rows).get, bands)) for name, rows in rates.items()}
    return table(pd.DataFrame(columns, bands, dtype=object), spec)
