"""Checks on the frames of games that users pass in."""

import re
from collections.abc import Callable, Iterable
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from drop7kit.arguments import suggestion
from drop7kit.cohorts.playing import replay_totals
from drop7kit.engine.lockstep import Turn

_COLUMNS = re.compile("[0-6]+")


def checked_games(name: str, games: object, columns: Iterable[str]) -> pd.DataFrame:
    """The games by ascending seed, the order in which the study's bootstrap reads them."""
    if not isinstance(games, pd.DataFrame):
        raise TypeError(f"{name} must be a DataFrame from run_cohort, not {type(games).__name__}")
    if games.empty:
        raise ValueError(f"{name} has no games")
    for column in (
        *(name for name in ("seed", "max_moves") if name in games),
        "censored",
        *columns,
    ):
        if column not in games:
            advice = suggestion(column, map(str, games))
            advice = "luck_adjusted adds it." if column == "adjusted_score" else advice
            raise ValueError(f"{name} has no column {column!r}. {advice}")
        if column == "columns":
            continue
        if games[column].dtype.kind not in "biuf" or not np.isfinite(games[column]).all():
            raise ValueError(
                f"The column {column!r} of {name} must hold a number for every game, as it does "
                "from run_cohort and load_games"
            )
    if len(caps := set(games.get("max_moves", ()))) > 1:
        raise ValueError(
            f"{name} mixes games with the move caps {', '.join(map(str, sorted(caps)))}, whose "
            "scores cannot be averaged. Keep the rows of one max_moves."
        )
    if "seed" not in games:  # the study protects some
        return games
    repeated = games["seed"][games["seed"].duplicated()]
    if len(repeated):
        raise ValueError(f"{name} has seed {int(repeated.iloc[0]):#010x} more than once")
    return games.sort_values("seed", ignore_index=True)


def replay_checked(games: pd.DataFrame, watch: Callable[[Turn, NDArray[Any]], None]) -> None:
    """Replay a user's rows past `watch`, and refuse any that are not what their columns give."""
    is_text = games["columns"].map(
        lambda each: isinstance(each, str) and bool(_COLUMNS.fullmatch(each))
    )
    if not is_text.all():
        raise ValueError(
            "columns must be text of digits 0 to 6. Read a CSV with dtype={'columns': str}."
        )
    totals = replay_totals(games["seed"].tolist(), games["columns"].tolist(), watch)
    wrong = games["seed"][~totals["legal"] | (totals["score"] != games["score"])]
    if len(wrong):
        raise ValueError(
            f"The columns of seed {int(wrong.iloc[0]):#010x} do not replay to its score"
        )
