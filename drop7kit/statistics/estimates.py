"""A number with its interval, and tables of them. `docs/rules.md` gives the method's coverage."""

import math
from collections.abc import Mapping
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike, NDArray
lazy from scipy.special import betaincinv, stdtrit  # importing scipy is slow

_FEWEST_TO_TRUST = 4  # fewer values than this are often equal by chance


class Estimate(NamedTuple):
    """A value and its two-sided 95% interval. The ends are NaN if there is no interval."""

    value: float
    low: float
    high: float

    @classmethod
    def exact(cls, value: float) -> Estimate:
        """A fact about the sample, which has no interval."""
        return cls(float(value), np.nan, np.nan)

    def within(self, least: float, most: float = math.inf) -> Estimate:
        """With the interval cut to what the quantity can be, such as `within(0)` for a score."""
        return Estimate(self.value, *np.clip([self.low, self.high], least, most).tolist())

    def __format__(self, spec: str) -> str:
        value, low, high = (format(number, spec or ",.6g") for number in self)
        return value if np.isnan(self.low) else f"{value} ({low} to {high})"

    def __str__(self) -> str:
        return format(self)


def mean_estimate(values: ArrayLike) -> Estimate:
    """The mean of a list of numbers, with its 95% interval. One number has no interval."""
    return normal_estimate(checked_numbers(values))


def normal_estimate(values: ArrayLike) -> Estimate:
    """`mean_estimate` for a selection that may be empty, in which case everything is NaN."""
    given = np.asarray(values, float)
    return _around(float(given.mean()), given) if given.size else Estimate.exact(np.nan)


def lower_bound(values: ArrayLike) -> float:
    """The one-sided 95% lower bound of the mean of a list of numbers; NaN for one number."""
    given = checked_numbers(values)
    return _around(float(given.mean()), given, tail=0.05).low


def ratio_estimate(parts: ArrayLike, wholes: ArrayLike) -> Estimate:
    """The total of `parts` over that of `wholes`, which have a number each for every game.

    The interval comes from how far the ratio moves when each game is left out (the jackknife).
    """
    part, whole = np.asarray(parts, float), np.asarray(wholes, float)
    ratio, rest = part.sum() / (whole.sum() or 1), whole.sum() - whole
    without = np.divide(part.sum() - part, rest, out=np.zeros(len(part)), where=rest != 0)
    estimate = _around(float(ratio), (len(part) - 1) * (ratio - without))
    return estimate.within(0) if (part >= 0).all() and (whole >= 0).all() else estimate


def share_estimate(happened: ArrayLike) -> Estimate:
    """The share of a list's values that are true, with Clopper and Pearson's exact interval."""
    given = np.asarray(happened, bool)
    if not given.size:
        return Estimate.exact(np.nan)
    hits = int(given.sum())
    misses = given.size - hits
    low = betaincinv(hits, misses + 1, 0.025) if hits else 0
    high = betaincinv(hits + 1, misses, 0.975) if misses else 1
    return Estimate(hits / given.size, float(low), float(high))


def _around(value: float, sample: NDArray[np.float64], tail: float = 0.025) -> Estimate:
    """Student's interval for a value that varies as the sample's mean does, made safe for skew.

    A cohort that happens to lack long games has a low mean and a low spread at once, so Student's
    interval falls short. Its end on the side of the long tail moves out by Johnson's term for
    skewness. A few games understate their own skewness too, which the factor 1 + 1/n makes up for.
    """
    n, deviations = len(sample), sample - sample.mean()
    if not deviations.any():
        return Estimate(value, value, value) if n >= _FEWEST_TO_TRUST else Estimate.exact(value)
    sd = float(sample.std(ddof=1))
    skewness = float(((deviations / sd) ** 3).sum()) * n / max((n - 1) * (n - 2), 1)
    t = float(stdtrit(n - 1, 1 - tail)) * (1 + 1 / n)
    shift, error = skewness * (2 * t * t + 1) / (6 * math.sqrt(n)), sd / math.sqrt(n)
    return Estimate(value, value - (t - min(shift, 0)) * error, value + (t + max(shift, 0)) * error)


def checked_numbers(values: ArrayLike) -> NDArray[np.float64]:
    given = np.asarray(values, float)
    if given.ndim != 1 or not len(given) or not np.isfinite(given).all():
        raise ValueError("values must be a list of one or more finite numbers")
    return given


def estimates_frame(rows: Mapping[Any, Estimate]) -> pd.DataFrame:
    """The columns are value, low and high."""
    return pd.DataFrame(list(rows.values()), index=list(rows), columns=list(Estimate._fields))


def estimates(frame: pd.DataFrame) -> dict[Any, Estimate]:
    """An `Estimate` for each row of a frame with the columns value, low and high, by its label."""
    rows = frame[list(Estimate._fields)].itertuples()
    return {name: Estimate(*numbers) for name, *numbers in rows}
