"""A veto's view of the position."""

from functools import lru_cache

import ipywidgets as widgets

from drop7kit.display.stepper.cursor import Cursor
from drop7kit.display.stepper.tab import Tab
from drop7kit.display.tables import table
from drop7kit.display.widgets import Status, classed, html, labelled, set_visible
from drop7kit.policies.vetoes.veto import Review, Veto

_SCENARIOS_ACROSS = 7
_FORMATS = dict.fromkeys(["mean", "sd", "lower_bound", "value_gap"], ",.0f") | {"clears": ".1f"}


class VetoTab(Tab):
    title = "Veto"

    def __init__(self, status: Status) -> None:
        self._review: Review | None = None
        self._review_of = lru_cache(1000)(Veto.review)
        self.measure = status.watch(
            labelled(widgets.Dropdown, "Each scenario's", 230), self._draw_scenarios
        )
        self.scenarios = widgets.HTML(layout={"max_height": "260px", "overflow": "auto"})
        super().__init__()
        self.children = [self.answer, self.measure, classed(self.scenarios, "answer")]
        classed(self, "dense")

    def suits(self, cursor: Cursor) -> bool:
        return super().suits(cursor) and isinstance(cursor.analysed.policy, Veto)

    def study(self, cursor: Cursor) -> Review:
        return self._review_of(cursor.analysed.policy, cursor.root)

    def draw(self, cursor: Cursor, review: Review) -> None:
        self._review, measures, analysed = review, list(review.outcomes), cursor.analysed
        if measures != list(self.measure.options):
            self.measure.options, self.measure.index = measures, 0 if measures else None
        set_visible(self.measure, measures)
        self._draw_scenarios()
        is_other = analysed.has_player and analysed.player != analysed.policy
        opening = f"Second opinion: {analysed.policy.label}. " * is_other
        if not review.tests:
            self.answer.value = html(
                f"{opening}Nothing to test here, so the search's column {review.incumbent} stands."
            )
            return
        is_vetoed = review.column != review.incumbent
        outcome = f"Column {review.column} vetoes it" if is_vetoed else "No veto"
        tests = review.alternatives.set_index("column").replace({"stopped_by": {"": "✓ passes"}})
        self.answer.value = html(
            f"{opening}The search proposes column {review.incumbent}. {outcome}.",
            table(tests[["stopped_by", *tests.columns[:-1]]], _FORMATS),
        )

    def _draw_scenarios(self) -> None:
        self.scenarios.value = ""
        if self._review and self.measure.value:
            scenarios = self._review.scenarios.loc[[self.measure.value]].droplevel(0).sort_index()
            if scenarios.shape[1] > _SCENARIOS_ACROSS:
                scenarios = scenarios.T.add_prefix("column ").rename_axis("scenario")
            else:
                scenarios = scenarios.add_prefix("scenario ")
            self.scenarios.value = html(table(scenarios, ",.0f", most_rows=len(scenarios)))
