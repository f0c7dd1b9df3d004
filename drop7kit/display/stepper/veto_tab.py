"""A veto's view of the position."""

import ipywidgets as widgets

from drop7kit.display.stepper.cursor import Cursor
from drop7kit.display.tables import table
from drop7kit.display.widgets import Status, html, labelled
from drop7kit.policies.vetoes.veto import Review, Veto

_SCENARIOS_ACROSS = 7
_FORMATS = dict.fromkeys(["mean", "sd", "lower_bound", "value_gap"], ",.0f") | {"clears": ".1f"}


class VetoTab(widgets.VBox):
    title = "Veto"

    def __init__(self, status: Status) -> None:
        self._review: Review | None = None
        self.measure = status.watch(
            labelled(widgets.Dropdown, "Each scenario's", 230), "drawing", self._draw_scenarios
        )
        self.tests, self.scenarios = (
            widgets.HTML(),
            widgets.HTML(layout={"max_height": "260px", "overflow": "auto"}),
        )
        super().__init__([self.tests, self.measure, self.scenarios])
        self.add_class("d7-dense")

    def show(self, cursor: Cursor) -> None:
        policy = cursor.analysed.policy
        self._review = review = (
            policy.review(cursor.root.position) if isinstance(policy, Veto) else None
        )
        measures = list(review.outcomes) if review else []
        if measures != list(self.measure.options):
            self.measure.options, self.measure.index = measures, 0 if measures else None
        self.measure.layout.display = None if measures else "none"
        self._draw_scenarios()
        if review is None:
            self.tests.value = html(
                "This game's policy has no veto. Open a stored game of one that has."
            )
        elif not review.tests:
            self.tests.value = html(
                f"Nothing to test here, so the search's column {review.incumbent} is played."
            )
        else:
            outcome = (
                "No veto"
                if review.column == review.incumbent
                else f"Column {review.column} vetoes it"
            )
            tests = review.alternatives.set_index("column").replace(
                {"stopped_by": {"": "✓ passes"}}
            )
            self.tests.value = html(
                f"The search proposes column {review.incumbent}. {outcome}.",
                table(tests[["stopped_by", *tests.columns[:-1]]], _FORMATS),
            )

    def _draw_scenarios(self) -> None:
        self.scenarios.value = ""
        if self._review and self.measure.value:
            scenarios = self._review.scenarios.loc[[self.measure.value]].droplevel(0).sort_index()
            if scenarios.shape[1] > _SCENARIOS_ACROSS:
                scenarios = scenarios.add_prefix("column ", axis=0).T.rename_axis("scenario")
            self.scenarios.value = html(table(scenarios, ",.0f", most_rows=len(scenarios)))
