"""Rates from a table of moves. One game's moves are alike, so intervals are over whole games."""

from collections.abc import Iterable
from typing import Any

import numpy as np
import pandas as pd

from drop7kit.arguments import suggestion, whole_number
from drop7kit.cohorts.seeds import MOST_MOVES
from drop7kit.engine.constants import SIZE
from drop7kit.statistics.estimates import (
    Estimate,
    estimates_frame,
    ratio_estimate,
    share_estimate,
)
from drop7kit.statistics.summary import STEADY_STATE

_CELLS = SIZE * SIZE
_MOVE_BANDS = (0, 25, 50, 100, 150, 200, 300, 500, 1000)
_DISC_BANDS = (0, *range(9, _CELLS, 3))


def death_rates(
    moves: pd.DataFrame, by: str = "move", bands: Iterable[int] | None = None, within: int = 1
) -> pd.DataFrame:
    """The chance of dying on a move, or `within` that many, for each band of the column `by`.

    `moves` is from `move_table`, and `bands` are the bands' lowest values. A row has the chance as
    value, low and high, the band's mean of `by` as `at`, and its counts of moves and games.
    """
    moves = _checked(moves, by, "died")
    within, games = whole_number("within", within, 1, MOST_MOVES), moves.groupby("seed")
    left = games["move"].transform("max") - moves["move"] + 1
    dies = games["died"].transform("any")
    # A game that was cut off says nothing of the moves beyond its end.
    known = moves.assign(dies=dies & (left <= within))[dies | (left >= within)]
    groups = _in_bands(known, by, bands)
    chances = {name: _chance(rows, "dies") for name, rows in groups.items()}
    return estimates_frame(chances).join(_sizes(groups, by)).rename_axis(by)


def move_rates(
    moves: pd.DataFrame,
    column: str = "clears",
    by: str = "discs",
    bands: Iterable[int] | None = None,
) -> pd.DataFrame:
    """The mean of any column of `move_table` a move, in rows like those of `death_rates`.

    Clears and reveals stand beside `break_even`, the rate that endless play needs.
    """
    groups = _in_bands(_checked(moves, by, column), by, bands)
    means = {name: ratio_estimate(*_by_game(rows, column)) for name, rows in groups.items()}
    rates = estimates_frame(means).join(_sizes(groups, by)).rename_axis(by)
    return rates.assign(break_even=STEADY_STATE[column]) if column in STEADY_STATE else rates


def recovery_rates(moves: pd.DataFrame, back_to: int = 20) -> pd.DataFrame:
    """For each number of discs, the chance that a board that reaches it gets `back_to` few again.

    A climb begins when a board passes `back_to` discs, and ends when it is back or dead. One that
    the cap cut short is left out. A row has value, low, high, `at`, and its climbs and games.
    """
    back_to = whole_number("back_to", back_to, 0, _CELLS - 1)
    moves = _checked(moves, "discs", "died").sort_values(["seed", "move"])
    is_low = moves["discs"] <= back_to
    returns = is_low.groupby(moves["seed"]).shift(-1, fill_value=False)
    climbs = (
        moves.assign(climb=is_low.cumsum(), recovers=returns)[~is_low]
        .groupby(["seed", "climb"], as_index=False)
        .agg(peak=("discs", "max"), recovers=("recovers", "any"), died=("died", "any"))
    )
    climbs = climbs[climbs["recovers"] | climbs["died"]]
    reaching = {n: climbs[climbs["peak"] >= n] for n in range(back_to + 1, _CELLS + 1)}
    groups = {n: rows.assign(discs=n) for n, rows in reaching.items() if len(rows)}
    chances = {n: _chance(rows, "recovers") for n, rows in groups.items()}
    sizes = _sizes(groups, "discs").rename(columns={"moves": "climbs"})
    return estimates_frame(chances).join(sizes).rename_axis("discs")


def _checked(moves: object, *columns: str) -> pd.DataFrame:
    if not isinstance(moves, pd.DataFrame):
        raise TypeError(f"moves must be a DataFrame from move_table, not {type(moves).__name__}")
    if "move" not in moves:
        raise ValueError("moves must have a row for each move. move_table(games) makes one.")
    for column in ("seed", *columns):
        if column not in moves:
            advice = suggestion(str(column), map(str, moves))
            raise ValueError(f"moves has no column {column!r}. {advice}")
    if moves.duplicated(["seed", "move"]).any():
        raise ValueError("moves has a seed's move more than once. Give one cohort at a time.")
    return moves.reset_index(drop=True)


def _in_bands(moves: pd.DataFrame, by: str, bands: Iterable[int] | None) -> dict[str, pd.DataFrame]:
    """Bands that have no moves are left out, as are moves below the first band."""
    if bands is None and by not in ("move", "discs", "covers"):
        raise ValueError(f"Give bands for {by!r}: the lowest value of each")
    if not isinstance(bands, Iterable | None):
        raise TypeError(f"bands must be a list of each band's lowest value, not {bands!r}")
    given = (_MOVE_BANDS if by == "move" else _DISC_BANDS) if bands is None else bands
    starts = sorted({whole_number("A band", each, -(10**12), 10**12) for each in given})
    groups = {}
    for start, stop in zip(starts, [*starts[1:], np.inf], strict=False):
        name = f"{start:,} to {stop - 1:,}" if stop - start > 1 else f"{start:,}"
        if len(rows := moves[moves[by].between(start, stop, "left")]):
            groups[name if stop < np.inf else f"{start:,} or more"] = rows
    return groups


def _sizes(groups: dict[Any, pd.DataFrame], by: str) -> pd.DataFrame:
    sizes = [(rows[by].mean(), len(rows), rows["seed"].nunique()) for rows in groups.values()]
    return pd.DataFrame(sizes, list(groups), ["at", "moves", "games"])


def _by_game(rows: pd.DataFrame, column: str) -> tuple[Any, Any]:
    games = rows.groupby("seed")[column]
    return games.sum(), games.size()


def _chance(rows: pd.DataFrame, column: str) -> Estimate:
    """A rare event's spread is understated, to nothing if it never came, so the interval is at
    least as wide as it would be for independent rows."""
    over_games, alone = ratio_estimate(*_by_game(rows, column)), share_estimate(rows[column])
    low, high = np.fmin(over_games.low, alone.low), np.fmax(over_games.high, alone.high)
    return Estimate(alone.value, float(low), float(high)).within(0, 1)
