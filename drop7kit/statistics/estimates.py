"""A number with its interval, and tables of them."""

from collections.abc import Mapping
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike, NDArray


class Estimate(NamedTuple):
    """A value and its two-sided 95% interval."""

    value: float
    low: float
    high: float

    @classmethod
    def of(cls, value: float, resampled: NDArray[np.float64]) -> "Estimate":
        low, high = np.quantile(resampled, [0.025, 0.975])
        return cls(float(value), float(low), float(high))

    @classmethod
    def exact(cls, value: float) -> "Estimate":
        """A fact about the sample, which has no interval."""
        return cls(float(value), np.nan, np.nan)

    def __format__(self, spec: str) -> str:
        value, low, high = (format(number, spec or ",.6g") for number in self)
        return value if np.isnan(self.low) else f"{value} ({low} to {high})"

    def __str__(self) -> str:
        return format(self)


def normal_estimate(values: ArrayLike) -> Estimate:
    """The mean ± 1.96 standard errors: for probes, whose large samples must redraw at once."""
    given = np.asarray(values, float)
    mean = float(given.mean()) if len(given) else np.nan
    margin = 1.96 * float(given.std(ddof=1)) / len(given) ** 0.5 if len(given) > 1 else np.nan
    return Estimate(mean, mean - margin, mean + margin)


def ratio_estimate(parts: ArrayLike, wholes: ArrayLike) -> Estimate:
    """The ratio of two totals. It varies as the linear stand-in below does."""
    part, whole = np.asarray(parts, float), np.asarray(wholes, float)
    mean = whole.mean() or 1.0
    ratio = part.mean() / mean
    return normal_estimate(ratio + (part - ratio * whole) / mean)


def share_estimate(happened: ArrayLike) -> Estimate:
    """The share of true values, with Wilson's interval, which stays honest near 0 and 1."""
    given = np.asarray(happened, bool)
    if not given.size:
        return Estimate(np.nan, np.nan, np.nan)
    share, slack = float(given.mean()), 1.96**2 / given.size
    margin = (slack * (share * (1 - share) + slack / 4)) ** 0.5
    low, high = ((share + slack / 2 + sign * margin) / (1 + slack) for sign in (-1, 1))
    return Estimate(share, max(low, 0.0), min(high, 1.0))


def estimates_frame(rows: Mapping[Any, Estimate]) -> pd.DataFrame:
    """The columns are value, low and high."""
    return pd.DataFrame(list(rows.values()), index=list(rows), columns=list(Estimate._fields))


def estimates(frame: pd.DataFrame) -> dict[Any, Estimate]:
    """The rows of any frame with the columns value, low and high."""
    rows = frame[list(Estimate._fields)].itertuples()
    return {name: Estimate(*numbers) for name, *numbers in rows}
