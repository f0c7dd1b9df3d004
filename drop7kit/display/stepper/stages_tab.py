"""A selective search's own reasons: every stage, and when each column was dropped."""

import pandas as pd

from drop7kit.display.stepper.cursor import Cursor
from drop7kit.display.stepper.tab import Tab
from drop7kit.display.tables import table
from drop7kit.display.widgets import html
from drop7kit.engine.constants import SIZE
from drop7kit.policies.selective import SelectiveSearch
from drop7kit.statistics.opinions import Opinion


class StagesTab(Tab):
    title = "Stages"

    def suits(self, cursor: Cursor) -> bool:
        return super().suits(cursor) and isinstance(cursor.analysed.search, SelectiveSearch)

    def study(self, cursor: Cursor) -> str:
        analysed = cursor.analysed
        opinion = analysed.opinion(analysed.search, cursor.root)
        plies = range(1, len(opinion.stages) + opinion.ended_early + 1)
        cells = {f"ply {ply}": [_cell(opinion, ply, c) for c in range(SIZE)] for ply in plies}
        return html(
            f"{analysed.label(analysed.search)}. After each ply, the leader's value (▲) and how "
            "far each other column was behind it. Those too far behind go no deeper.",
            table(pd.DataFrame(cells).rename_axis("column")),
        )


def _cell(opinion: Opinion, ply: int, column: int) -> str:
    last = opinion.stages_run[column]
    if not last:
        return "full" if ply == 1 else ""
    if ply > last:
        ending = "✕ dropped" if opinion.is_dropped(column) else "▲ left alone"
        return ending if ply == last + 1 else ""
    stage = opinion.stages[ply - 1]
    best = stage.values[stage.column]
    return f"▲ {best:,.0f}" if column == stage.column else f"−{best - stage.values[column]:,.0f}"
