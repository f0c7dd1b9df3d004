"""The views of cohorts that every notebook uses."""

from collections.abc import Mapping

import pandas as pd

from drop7kit.display.charts import GREY, Chart, chart, forest, label
from drop7kit.display.tables import Shown, table
from drop7kit.statistics.bootstrap import mean_estimate
from drop7kit.statistics.comparison import Comparison
from drop7kit.statistics.estimates import estimates
from drop7kit.statistics.summary import STEADY_STATE, flow_rates, score_decomposition

Arms = Mapping[str, pd.DataFrame]


def arms_table(arms: Arms) -> Shown:
    rows = {
        name: {
            "games": len(games),
            "censored": games["censored"].sum(),
            "mean score": mean_estimate(games["score"]),
            "mean moves": mean_estimate(games["moves"]),
        }
        for name, games in arms.items()
    }
    return table(rows, {"mean score": ",.0f", "mean moves": ",.1f"})


def comparisons_table(comparisons: Mapping[str, Comparison]) -> Shown:
    rows = {
        name: {
            "difference": each.difference,
            "lower bound": each.lower_bound,
            "wins-ties-losses": each.record,
            "detectable effect": each.detectable_effect,
            "verdict": each.verdict,
        }
        for name, each in comparisons.items()
    }
    return table(rows, {"difference": "+,.0f", "lower bound": "+,.0f", "detectable effect": ",.0f"})


def decomposition_table(arms: Arms) -> Shown:
    shares = {name: score_decomposition(games) for name, games in arms.items()}
    return table({name: estimates(s) for name, s in shares.items()}, ".2%")


def flow_chart(arms: Arms) -> Chart:
    """Clears and reveals a move, against the rates that endless play needs."""
    rates = {name: flow_rates(games) for name, games in arms.items()}
    figure, panels = chart(2, height=1.3 + 0.36 * len(arms), sharey=True)
    for axes, (kind, needed) in zip(panels, STEADY_STATE.items(), strict=True):
        forest(axes, {"": {name: estimates(each)[kind] for name, each in rates.items()}}, None)
        axes.axvline(needed, color=GREY, linestyle="--")
        place = {
            "xycoords": ("data", "axes fraction"),
            "xytext": (-4, 0),
            "textcoords": "offset points",
        }
        axes.annotate(
            "steady state", (needed, 0.5), rotation=90, ha="right", va="center", fontsize=9, **place
        )
        label(axes, kind.capitalize(), f"{kind} a move, with 95% interval")
    return figure
