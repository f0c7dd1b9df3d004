"""The views of cohorts that every notebook uses."""

from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd

from drop7kit.display.charts import DASHES, Chart, chart, forest_chart, label, survival_curve
from drop7kit.display.tables import Shown, table
from drop7kit.statistics.comparison import Comparison
from drop7kit.statistics.estimates import Estimate, estimates, mean_estimate
from drop7kit.statistics.summary import STEADY_STATE, flow_rates, score_decomposition
from drop7kit.statistics.sweeps import Sweep

Arms = Mapping[Any, pd.DataFrame]


def by_value[Result](results: Mapping[float, Result]) -> dict[str, Result]:
    """A sweep's results in order of the setting's value, under labels such as "-100,000"."""
    return {f"{value:,.12g}": results[value] for value in sorted(results)}


def against_baseline(swept: Sweep, column: str = "score") -> dict[str, Comparison]:
    """A sweep's comparisons, labelled by value. The baseline's own is there only if it is alone."""
    every = swept.comparisons(column)
    return by_value({v: each for v, each in every.items() if v != swept.baseline} or every)


def arms_table(arms: Arms) -> Shown:
    """A table of {name: games}: how many games each has, and their mean score and length."""
    rows = {
        name: {
            "games": len(games),
            "censored": games["censored"].sum(),
            "mean score": mean_estimate(games["score"]).within(0),
            "mean moves": mean_estimate(games["moves"]).within(0),
        }
        for name, games in arms.items()
    }
    return table(rows, {"mean score": ",.0f", "mean moves": ",.1f"})


def comparisons_table(comparisons: Mapping[str, Comparison]) -> Shown:
    """A table of {name: comparison}: each paired difference, and what can be said of it."""
    rows = {
        name: {
            "games": each.games,
            "difference": each.difference,
            "lower bound": each.lower_bound,
            "wins-ties-losses": each.record,
            "detectable effect": each.detectable_effect,
            "verdict": each.verdict,
        }
        for name, each in comparisons.items()
    }
    return table(rows, {"difference": "+,.0f", "lower bound": "+,.0f", "detectable effect": ",.0f"})


def differences_chart(comparisons: Mapping[str, Any], title: str) -> Chart:
    """A chart of the paired differences in {name: comparison} or {series: {name: comparison}}."""

    def differences(each: Any) -> Any:
        if isinstance(each, Comparison):
            return each.difference
        return {name: differences(inner) for name, inner in each.items()}

    return forest_chart(differences(comparisons), title, "paired difference in points")


def decomposition_table(arms: Arms) -> Shown:
    """A table of {name: games}: the shares of each score from rises, board clears and waves."""
    shares = {name: score_decomposition(games) for name, games in arms.items()}
    return table({name: estimates(s) for name, s in shares.items()}, ".2%")


def flow_chart(arms: Arms) -> Chart:
    """A chart of {name: games}: clears and reveals a move, as shares of what endless play needs."""
    rates = {name: estimates(flow_rates(games)) for name, games in arms.items()}
    shares = {
        f"{kind} (of {needed} a move)": {
            name: Estimate(*np.divide(each[kind], needed)) for name, each in rates.items()
        }
        for kind, needed in STEADY_STATE.items()
    }
    return forest_chart(
        shares, "Flow, against what endless play needs", "share of the rate needed", 1, "%"
    )


def survival_chart(arms: Arms) -> Chart:
    """A chart of {name: games}: the share of each that is still going after so many moves."""
    figure, axes = chart(height=3.7)
    for series, (name, games) in enumerate(arms.items()):
        survival_curve(axes, games["moves"], name, series)
    label(axes, "How long the games last", "moves", "share still going, with 95% band")
    return figure


def scores_chart(arms: Arms) -> Chart:
    """A chart of {name: games}: how the scores of each are spread."""
    figure, axes = chart(height=3.7)
    edges = np.linspace(0, max(1, *(games["score"].max() for games in arms.values())) / 1e6, 30)
    for series, (name, games) in enumerate(arms.items()):
        shares = 100 * np.histogram(games["score"] / 1e6, edges)[0] / len(games)
        axes.stairs(shares, edges, label=name, linewidth=1.5, linestyle=DASHES[series % 4])
    label(axes, "What the games score", "score (millions)", "share of games (%)")
    return figure
