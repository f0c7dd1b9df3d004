import re

import ipywidgets
import pandas as pd
import pytest

import drop7kit as d7
from drop7kit import show
from drop7kit.workbench.parameters import Parameters
from drop7kit_pytest import SANITISED


def test_a_table_shows_seeds_in_hex_and_estimates_with_their_intervals():
    frame = pd.DataFrame(
        {"seed": [0xA51D1000], "gain": [1234.6], "gain_low": [-5.0], "gain_high": [2500.0]}
    )
    assert show.table(frame).cells.loc[0].to_dict() == {
        "seed": "0xa51d1000",
        "gain (95% interval)": "1,235 (-5 to 2,500)",
    }


def test_a_tables_text_changes_with_a_hidden_row_and_not_with_last_bits():
    frame = pd.DataFrame({"x": [0.123] * 500})
    hidden = frame.copy()
    hidden.loc[250, "x"] = 0.125
    assert repr(show.table(frame)) == repr(show.table(frame + 1e-13)) != repr(show.table(hidden))


@pytest.mark.parametrize(
    "draw",
    [
        lambda axes, x: show.forest(axes, {"": {"a": d7.Estimate(1, 0, x)}}),
        lambda axes, x: axes.scatter([1], [x]),
        lambda axes, x: axes.bar([1], [x]),
        lambda axes, x: axes.stairs([x], [0, 1]),
        lambda axes, x: show.survival_curve(axes, [1, x], "a"),
    ],
)
def test_a_charts_text_changes_with_its_data(draw):
    def text(x):
        figure, axes = show.chart()
        draw(axes, x)
        return repr(figure)

    assert text(2.0) == text(2.0 + 1e-13) != text(2.01)


def test_users_text_stays_text():
    name = "<script>$\\bad{$"
    assert "<script>" not in show.table({name: {name: name}})._repr_html_()
    assert "<script>" not in show.side_by_side([(name, d7.FIXTURES["manual"])]).svg
    figure, axes = show.chart()
    show.forest(axes, {name: {name: d7.Estimate(1, 0, 2)}})
    show.label(axes, name, name)
    assert figure._repr_png_()[0].startswith(b"\x89PNG")


def test_a_disagreement_with_the_study_fails_the_cell():
    assert "yes" in repr(show.beside_published({"a": ("1,234.5", 1234.54), "b": ("5.7%", 0.0571)}))
    for published in ("1,234.5", show.Roughly("1,230", 4), show.Explained("1,230.0", 4, "why")):
        with pytest.raises(AssertionError, match="do not agree"):
            show.beside_published({"a": (published, 1234.56)})


STUDYS = Parameters(
    depth=4, strata=5, reveal_samples=1, seed_start=d7.COHORT_A, games=64, max_moves=2000
)


def test_figures_are_matched_by_name_and_none_can_be_left_out():
    ours = {"wins-ties-losses": "4-29-31", "unpublished": 1, "mean moves": 92.92}
    with pytest.raises(AssertionError, match=r"not computed. -100,000: mean score$"):
        show.beside_study("finding 04", {"-100,000": ours}, STUDYS)
    with pytest.raises(AssertionError, match="mean score: published 320,161, ours 320,162"):
        show.beside_study("finding 04", {"-100,000": ours | {"mean score": 320_162}}, STUDYS)
    shown = show.beside_study("finding 04", {"-100,000": ours | {"mean score": 320_161}}, STUDYS)
    assert shown.cells["agrees"].tolist() == ["yes"] * 3
    other = Parameters(**vars(STUDYS) | {"games": 63})
    assert "no figures" in repr(show.beside_study("finding 04", {"-100,000": ours}, other))


def test_a_known_difference_is_shown_and_is_not_called_agreement():
    figures = {
        "a": (show.Explained("7,854", 4, "ties"), 7858),
        "b": (show.Roughly("10.0%", 1), 0.094),
        "c": ("4,139", d7.Estimate(4000, 3900, 4100)),
    }
    cells = show.beside_published(figures).cells
    assert cells["difference"].tolist() == ["+4", "-0.6%", "-139"]
    assert cells["agrees"].tolist() == ["no, from ties", "within 1%", "within 200"]


def test_a_widget_with_a_still_is_both():
    still = show.decision_picture(d7.FIXTURES["manual"], d7.Expectimax(1))
    forms, _ = show.with_still(ipywidgets.Button(), still)._repr_mimebundle_()
    assert forms.pop("application/vnd.jupyter.widget-view+json")["model_id"]
    assert forms == {"text/plain": repr(still), "text/html": still._repr_html_()}


def test_nbval_hides_a_stylers_ids_but_no_seed():
    def sanitised(text):
        for pattern, replacement in SANITISED.items():
            text = re.sub(pattern, replacement, text)
        return text

    one, other = (pd.DataFrame({"seed": ["0xa51d1000"]}).style for _ in range(2))
    assert sanitised(repr(one) + one.to_html()) == sanitised(repr(other) + other.to_html())
    assert "0xa51d1000" in sanitised(one.to_html())


def test_a_sampled_share_is_held_to_its_interval_in_percentage_points():
    ours = d7.Estimate(0.40, 0.38, 0.42)
    assert "within 4%" in repr(show.beside_published({"a": ("37%", ours)}))
    with pytest.raises(AssertionError, match="do not agree"):
        show.beside_published({"a": ("35%", ours)})
