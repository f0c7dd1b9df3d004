"""One cohort: its scores, where they came from, and how far its flow is from steady state."""

import numpy as np
import pandas as pd

from drop7kit.engine.constants import BOARD_CLEAR_POINTS, MOVES_PER_RISE, RISE_POINTS, SIZE
from drop7kit.statistics.estimates import Estimate, estimates_frame, mean_estimate, ratio_estimate
from drop7kit.statistics.rows import checked_games

# What endless play needs a move: each move adds a disc, and each rise a row of covers.
STEADY_STATE = {
    "clears": (MOVES_PER_RISE + SIZE) / MOVES_PER_RISE,
    "reveals": SIZE / MOVES_PER_RISE,
}

_MEANS = ("score", "moves", "rises", "occupancy", "adjusted_score")


def summary(games: pd.DataFrame) -> pd.DataFrame:
    """A table of a frame from `run_cohort`, with the columns value, low and high.

    It has means with 95% intervals, then facts about the sample. Censored games keep their score.
    A mean is left out unless every game has its number.
    """
    games = checked_games("games", games, ["score"])
    names = [name for name in _MEANS if name in games and games[name].notna().all()]
    score = games["score"]
    rows = {
        f"mean {name.replace('_', ' ')}": mean_estimate(games[name]).within(0) for name in names
    }
    facts = {
        "games": len(games),
        "censored games": games["censored"].sum(),
        "least score": score.min(),
        "lower quartile": score.quantile(0.25),
        "median score": score.median(),
        "greatest score": score.max(),
        "SD of score": score.std(),
    }
    return estimates_frame(rows | {name: Estimate.exact(fact) for name, fact in facts.items()})


def score_decomposition(games: pd.DataFrame) -> pd.DataFrame:
    """The pooled share of the score from rises, board clears and waves, with 95% intervals."""
    games = checked_games("games", games, ("score", "rises", "board_clears", "wave_points"))
    parts = pd.DataFrame(
        {
            "rises": RISE_POINTS * games["rises"],
            "board clears": BOARD_CLEAR_POINTS * games["board_clears"],
            "waves": games["wave_points"],
        }
    )
    return _pooled(parts, games["score"], most=1).assign(points_a_game=parts.mean())


def flow_rates(games: pd.DataFrame) -> pd.DataFrame:
    """Pooled clears and reveals a move, with 95% intervals, beside what endless play needs."""
    games = checked_games("games", games, ("moves", *STEADY_STATE))
    rates = _pooled(games[list(STEADY_STATE)], games["moves"])
    rates["steady_state"] = pd.Series(STEADY_STATE)
    return rates.assign(shortfall=rates["steady_state"] - rates["value"])


def _pooled(parts: pd.DataFrame, whole: pd.Series[int], most: float = np.inf) -> pd.DataFrame:
    return estimates_frame(
        {name: ratio_estimate(part, whole).within(0, most) for name, part in parts.items()}
    )
