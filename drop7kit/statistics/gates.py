"""The study's tests for accepting a policy, computed as it computes them."""

import math
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray
lazy from scipy.special import stdtrit  # importing scipy is slow

from drop7kit.cohorts.seeds import DEFAULT_MAX_MOVES, is_sealed
from drop7kit.statistics.bootstrap import RESAMPLES, resampled_means
from drop7kit.statistics.comparison import compare
from drop7kit.statistics.rows import checked_games
from drop7kit.threads import stop_if_asked

_GATE_SEED, _MILLION_SEED = 0xB0071EAF, 0xD7B0057A
_MILLION_GAMES, _MILLION_RESAMPLES = 256, 100_000
_DRAWS_AT_ONCE = 4_000_000


@dataclass(frozen=True, eq=False, repr=False)
class Gate:
    """`table` has a row for each condition: its value, what it needs, and whether it passes."""

    table: pd.DataFrame
    games: int
    detection_floor: float  # 1.645 standard errors, which the study only reports

    @property
    def passed(self) -> bool:
        """Whether every condition holds."""
        return bool(self.table["passes"].all())

    def __bool__(self) -> bool:
        return self.passed

    def __repr__(self) -> str:
        conditions = self.table.to_string(float_format="{:,.2f}".format)
        verdict = "passes" if self.passed else "fails"
        return f"The gate {verdict} on {self.games:,} games.\n{conditions}"


def gate(games: pd.DataFrame, baseline: pd.DataFrame) -> Gate:
    """Apply the study's five conditions for a candidate's games to beat a reference's.

    Of cohorts of unequal length, it takes the first seeds that both have. The fourth condition has
    a row for each half.
    """
    arms = (
        checked_games("games", games, ["seed", "score"]),
        checked_games("baseline", baseline, ["seed", "score"]),
    )
    count = min(map(len, arms))
    if count < 2:
        raise ValueError("A gate needs at least two games of each policy")
    ours, theirs = (arm.head(count) for arm in arms)
    paired = compare(ours, theirs)
    gains, error = paired.differences, paired.sd / math.sqrt(count)
    slips = sum(arm.get("illegal_moves", pd.Series(0)).sum() for arm in arms)
    quartile, needed = (arm["score"].quantile(0.25) for arm in (ours, theirs))
    rows = {
        "illegal or incomplete decisions": (slips, "0", slips == 0),
        "bootstrap bound": _above(np.quantile(_numpy_means(gains), 0.05), 0),
        "t bound": _above(gains.mean() - stdtrit(count - 1, 0.95) * error, 0),
        "mean of the first half": _above(gains[: count // 2].mean(), 0),
        "mean of the second half": _above(gains[count // 2 :].mean(), 0),
        "lower quartile": (quartile, f"at least {needed:,.2f}", quartile >= needed),
    }
    return _gate(rows, count, error)


def million_gate(games: pd.DataFrame) -> Gate:
    """Apply the first stage of the study's rule for a million-point policy to a cohort's games.

    See to it that their seeds are fresh. The later stages, on sealed seeds, are the study's.
    """
    games = checked_games("games", games, ["seed", "max_moves", "score"])
    scores, cap, sealed = games["score"], games["max_moves"][0], sum(map(is_sealed, games["seed"]))
    means = np.sort(resampled_means(scores, _MILLION_SEED, _MILLION_RESAMPLES))
    rows = {
        "games": (len(games), f"{_MILLION_GAMES}", len(games) == _MILLION_GAMES),
        "move cap": (cap, f"{DEFAULT_MAX_MOVES:,}", cap == DEFAULT_MAX_MOVES),
        "sealed seeds": (sealed, "0", sealed == 0),
        "mean score": _above(scores.mean(), 1_050_000),
        "bootstrap bound": _above(means[_MILLION_RESAMPLES // 20 - 1], 1_000_000),
    }
    return _gate(rows, len(games), scores.std() / math.sqrt(len(games)))


def _above(value: Any, least: int) -> tuple[float, str, bool]:
    return float(value), f"above {least:,}", bool(value > least)


def _gate(rows: dict[str, Any], games: int, error: float) -> Gate:
    conditions = pd.Index(rows, name="condition")
    return Gate(
        pd.DataFrame(rows.values(), conditions, ["value", "needs", "passes"]), games, 1.645 * error
    )


def _numpy_means(values: NDArray[np.float64]) -> NDArray[np.float64]:
    """The study draws all its indexes at once. In pieces, numpy gives the same ones."""
    random, step, means = (
        np.random.default_rng(_GATE_SEED),
        max(_DRAWS_AT_ONCE // len(values), 1),
        [],
    )
    for first in range(0, RESAMPLES, step):
        stop_if_asked()
        picks = random.integers(len(values), size=(min(step, RESAMPLES - first), len(values)))
        means.append(values[picks].mean(axis=1))
    return np.concatenate(means)
