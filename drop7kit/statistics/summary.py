"""One cohort: its scores, where they came from, and how far its flow is from steady state."""

import numpy as np
import pandas as pd

from drop7kit.engine.constants import BOARD_CLEAR_POINTS, RISE_POINTS
from drop7kit.statistics.bootstrap import resampled_means
from drop7kit.statistics.estimates import Estimate, estimates_frame
from drop7kit.statistics.rows import checked_games

# Five moves add twelve discs, seven of them covered.
STEADY_STATE = {"clears": 12 / 5, "reveals": 7 / 5}

_MEANS = ("score", "moves", "rises", "occupancy")


def summary(games: pd.DataFrame) -> pd.DataFrame:
    """Means with 95% intervals, then facts about the sample. Censored games keep their score."""
    games = checked_games("games", games, _MEANS)
    names = [*_MEANS, *(["adjusted_score"] if "adjusted_score" in games else [])]
    means, score = resampled_means(games[names]), games["score"]
    rows = {
        f"mean {name.replace('_', ' ')}": Estimate.of(games[name].mean(), column)
        for name, column in zip(names, means.T, strict=True)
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
    return _pooled(parts, games["score"]).assign(points_a_game=parts.mean())


def flow_rates(games: pd.DataFrame) -> pd.DataFrame:
    """Pooled clears and reveals a move, with 95% intervals, beside what endless play needs."""
    games = checked_games("games", games, ("moves", *STEADY_STATE))
    rates = _pooled(games[list(STEADY_STATE)], games["moves"])
    rates["steady_state"] = pd.Series(STEADY_STATE)
    return rates.assign(shortfall=rates["steady_state"] - rates["value"])


def _pooled(parts: pd.DataFrame, whole: "pd.Series[int]") -> pd.DataFrame:
    """Ratios of totals, resampled by whole games. A share of nothing is 0."""
    *resampled, wholes = resampled_means(np.column_stack([parts, whole])).T
    tiny = np.finfo(float).tiny
    return estimates_frame(
        {
            name: Estimate.of(
                parts[name].sum() / max(whole.sum(), 1), part / np.maximum(wholes, tiny)
            )
            for name, part in zip(parts.columns, resampled, strict=True)
        }
    )
