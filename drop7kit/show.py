"""Everything that a notebook shows its results with: `from drop7kit import show`."""

from drop7kit.display.boards import decision_picture, filmstrip, side_by_side
from drop7kit.display.charts import (
    COLOURS,
    GREY,
    chart,
    forest,
    label,
    log_scale,
    points,
    survival_curve,
)
from drop7kit.display.cohort_views import (
    arms_table,
    comparisons_table,
    decomposition_table,
    flow_chart,
)
from drop7kit.display.probe_views import coverage_chart, scale_chart, shares_chart, spread_chart
from drop7kit.display.published import Explained, Roughly, beside_published
from drop7kit.display.tables import say, table

__all__ = [
    "COLOURS",
    "GREY",
    "Explained",
    "Roughly",
    "arms_table",
    "beside_published",
    "chart",
    "comparisons_table",
    "coverage_chart",
    "decision_picture",
    "decomposition_table",
    "filmstrip",
    "flow_chart",
    "forest",
    "label",
    "log_scale",
    "points",
    "say",
    "scale_chart",
    "shares_chart",
    "side_by_side",
    "spread_chart",
    "survival_curve",
    "table",
]
