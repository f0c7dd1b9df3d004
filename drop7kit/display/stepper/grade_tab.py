"""Bad luck or bad play? This move's, and the whole game's."""

from collections import Counter
from collections.abc import Callable

import numpy as np

from drop7kit.display.stepper.cursor import Cursor
from drop7kit.display.stepper.grades import GRADES, Grades, grade
from drop7kit.display.stepper.strip import strip_svg, strips
from drop7kit.display.stepper.tab import Tab
from drop7kit.display.widgets import html
from drop7kit.statistics.opinions import Opinion

_SCALE = ", ".join(f"{name} from {least:,}" for name, least in GRADES.items() if least)
_MEANINGS = (
    "Luck is how much better than average a disc or its reveals were, by the learned leaf. Regret "
    f"is how far the judge puts the played column behind its best: {_SCALE} points."
)


class GradeTab(Tab):
    title = "Grade"

    def __init__(self, grades: Callable[[], Grades]) -> None:
        self._grades = grades
        super().__init__()

    def study(self, cursor: Cursor) -> Opinion:
        return cursor.analysed.opinion(cursor.analysed.judge, cursor.root)

    def draw(self, cursor: Cursor, opinion: Opinion) -> None:
        grades, played = self._grades(), cursor.played
        lines = [f"The judge would play column {opinion.column}."]
        if played is not None:
            regret = opinion.behind[played]
            cost = f", {regret:,.0f} points behind column {opinion.column}" * bool(regret)
            luck = _luck(*grades.effects[:2, cursor.move])
            lines = [f"{grade(regret).capitalize()}: column {played}{cost}.", luck]
        words = (
            f'<div style="flex:1;min-width:200px"><b>{html(lines[0])}</b>{html(*lines[1:])}</div>'
        )
        self.answer.value = (
            strips(strip_svg(f"Judge: {cursor.analysed.judge.label}", opinion), words)
            + html(_whole_game(grades))
            + f"<small>{html(_MEANINGS)}</small>"
        )


def _luck(disc: float, reveals: float) -> str:
    if np.isnan(disc):
        return ""
    return f"Luck gave {disc:+,.0f} points by the disc and {reveals:+,.0f} by the reveals."


def _whole_game(grades: Grades) -> str:
    judged = grades.regrets[~np.isnan(grades.regrets)]
    if not len(judged) or np.isnan(grades.values).any():
        return ""
    counts = Counter(map(grade, judged.tolist()))
    tally = ", ".join(f"{name} × {counts[name]:,}" for name in ("best", *GRADES) if counts[name])
    part = f"all {len(judged):,} moves"
    if len(judged) < len(grades.regrets):
        part = f"the {len(judged):,} of {len(grades.regrets):,} moves judged so far"
    luck = _luck(*grades.effects[:2].sum(axis=1))
    return f"The whole game. {luck} Regret was {judged.sum():,.0f} over {part} ({tally})."
