"""The study's figures beside ours, with a check that they agree."""

from collections.abc import Mapping
from typing import NamedTuple

from drop7kit.display.tables import Prose, Shown, say, table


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


def beside_published(figures: Mapping[str, tuple[Published, float | str]]) -> Shown | Prose:
    """For each label, the figure as the study prints it and our value.

    They must agree to the last printed digit; if any does not, this raises.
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


def _row(published: Published, ours: float | str) -> dict[str, str]:
    text = published if isinstance(published, str) else published.text
    if isinstance(ours, str):
        return {"published": text, "ours": ours, "agrees": "yes" if ours == text else "no"}
    digits, unit = text.removesuffix("%"), "%" * text.endswith("%")
    decimals, value = len(digits.partition(".")[2]), ours * (100 if unit else 1)
    target, slack, verdict = float(digits.replace(",", "")), 0.5 / 10**decimals + 1e-9, "yes"
    if isinstance(published, Roughly):
        slack, verdict = published.within, f"within {published.within:,.12g}{unit}"
    elif isinstance(published, Explained):
        target, verdict = target + published.by, f"off by {published.by:,g}: {published.reason}"
    return {
        "published": text,
        "ours": f"{value:{'+' * text.startswith('+')},.{decimals}f}{unit}",
        "agrees": verdict if abs(value - target) <= slack else "no",
    }
