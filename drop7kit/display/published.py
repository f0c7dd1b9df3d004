"""The study's figures beside ours, with a check that they agree."""

import math
from collections.abc import Mapping
from functools import cache
from pathlib import Path
from typing import Any, NamedTuple

import pandas as pd
import yaml

from drop7kit.arguments import suggestion
from drop7kit.display.tables import Prose, Shown, say, table
from drop7kit.statistics.comparison import compare
from drop7kit.statistics.estimates import Estimate

Ours = float | str | Estimate


class Roughly(NamedTuple):
    """A published figure that can be met only to within a tolerance."""

    text: str
    within: float


class Explained(NamedTuple):
    """A published figure from which ours differs by exactly `by`, for a reason that is known."""

    text: str
    by: float
    reason: str


Published = str | Roughly | Explained


def published(source: str) -> dict[str, dict[str, float]]:
    """The numbers of one entry of `published.yaml`, as {subject: {figure: number}}."""
    return {
        subject: {name: _number(_text(_figure(each))) for name, each in figures.items()}
        for subject, figures in _entry(source)["figures"].items()
    }


def is_studys(source: str, given: Any) -> bool:
    """Whether a notebook's parameters are the settings of this entry of `published.yaml`."""
    return given.are(**_entry(source).get("settings", {}))


def study_figures(games: pd.DataFrame, baseline: pd.DataFrame | None = None) -> dict[str, Ours]:
    """A cohort's figures under the study's names, with those of its pairing with any `baseline`."""
    figures: dict[str, Ours] = {
        f"mean {name}": games[name].mean() for name in ("score", "moves", "rises", "occupancy")
    }
    for name in ("clears", "reveals"):
        figures[f"{name} a move"] = games[name].sum() / games["moves"].sum()
    if baseline is None:
        return figures
    score, moves = compare(games, baseline), compare(games, baseline, "moves")
    return figures | {
        "difference": score.mean_difference,
        "bootstrap bound": score.study_lower_bound,
        "wins-ties-losses": score.record,
        "sign test": score.sign_test,
        "move difference": moves.mean_difference,
        "move bootstrap bound": moves.study_lower_bound,
    }


def beside_study(source: str, ours: Mapping[str, Mapping[str, Ours]], given: Any) -> Shown | Prose:
    """A table of one entry of `published.yaml` beside `ours`, which is {subject: {figure: value}}.

    Figures are matched by name, and only if the parameters `given` are the entry's settings. A
    subject that was not run is left out. For any other, every published figure must be there and
    must agree, or this raises AssertionError.
    """
    entry = _entry(source)["figures"] if is_studys(source, given) else {}
    wanted = [(subject, name) for subject in entry if subject in ours for name in entry[subject]]
    if missing := [f"{subject}: {name}" for subject, name in wanted if name not in ours[subject]]:
        raise AssertionError(f"These published figures were not computed. {'; '.join(missing)}")
    return beside_published(
        {
            f"{subject}: {name}": (_figure(entry[subject][name]), ours[subject][name])
            for subject, name in wanted
        }
    )


def beside_published(figures: Mapping[str, tuple[Published, Ours]]) -> Shown | Prose:
    """A table of {label: (the figure as the study prints it, our value)}, with each difference.

    They must agree to the last printed digit, or this raises AssertionError. Where ours is an
    `Estimate` from a sample, they must agree to within the width of its interval.
    """
    if not figures:
        return say("The study has no figures for these settings.")
    rows = {label: _row(*pair) for label, pair in figures.items()}
    wrong = [
        f"{label}: published {row['published']}, ours {row['ours']}"
        for label, row in rows.items()
        if row["agrees"] == "no"
    ]
    if wrong:
        raise AssertionError(f"These do not agree with the study. {'; '.join(wrong)}")
    return table(rows)


@cache
def _entries() -> dict[str, Any]:
    return yaml.safe_load(Path(__file__).with_suffix(".yaml").read_text(encoding="utf-8"))


def _entry(source: str) -> dict[str, Any]:
    if source not in _entries():
        raise ValueError(f"Nothing is published as {source!r}. {suggestion(source, _entries())}")
    return _entries()[source]


def _figure(written: Any) -> Published:
    if isinstance(written, str):
        return written
    return Roughly(**written) if "within" in written else Explained(**written)


def _text(figure: Published) -> str:
    return figure if isinstance(figure, str) else figure.text


def _number(text: str) -> float:
    return float(text.replace(",", "").replace("%", "e-2"))


def _row(figure: Published, ours: Ours) -> dict[str, str]:
    text = _text(figure)
    if isinstance(ours, str):
        verdict = "yes" if ours == text else "no"
        return {"published": text, "ours": ours, "difference": "", "agrees": verdict}
    digits, unit = text.removesuffix("%"), "%" * text.endswith("%")
    if isinstance(ours, Estimate):
        width = (ours.high - ours.low) * (100 if unit else 1)
        figure, ours = Roughly(text, float(f"{width:.2g}")), ours.value
    decimals, value = len(digits.partition(".")[2]), ours * (100 if unit else 1)
    difference = value - _number(digits)
    expected, slack, verdict = 0.0, 0.5 / 10**decimals + 1e-9, "yes"
    if isinstance(figure, Roughly):
        slack, verdict = figure.within, f"within {figure.within:,.12g}{unit}"
    elif isinstance(figure, Explained):
        expected, verdict = figure.by, f"no, from {figure.reason}"
    value += math.copysign(1e-9, value)  # the study rounds a half away from zero
    is_visible = abs(difference) > 0.5 / 10**decimals + 1e-9
    return {
        "published": text,
        "ours": f"{value:{'+' * text.startswith('+')},.{decimals}f}{unit}",
        "difference": f"{difference:+,.{decimals}f}{unit}" if is_visible else "0",
        "agrees": verdict if abs(difference - expected) <= slack else "no",
    }
