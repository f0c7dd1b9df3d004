"""The study's bootstrap, with its own generator, so that its bounds come out to the digit."""

import numpy as np
from numpy.typing import ArrayLike, NDArray

from drop7kit.engine.draws import mulberry32, scale
from drop7kit.simd.compiler import kernel
from drop7kit.simd.lanes import WORD_LANES, cast, lane_numbers, spread
from drop7kit.simd.memory import Table, aligned_table, one_lane, scratch, store, vectors_at
from drop7kit.statistics.estimates import Estimate
from drop7kit.threads import stop_if_asked

RESAMPLES = 20_000
SCORE_DIFFERENCE_SEED, MOVE_DIFFERENCE_SEED, MEAN_SEED = 0xA51E5EED, 0xA51E6EED, 0xB0075EED

_COLUMNS = 8  # resampled together, one in each lane
_DRAWS_AT_ONCE = 20_000_000  # a moment's work, so that an interrupt is heard


def resampled_means(values: ArrayLike, seed: int = MEAN_SEED) -> NDArray[np.float64]:
    """The means of 20,000 resamples of the rows: one for a list, or one for each column."""
    given = np.asarray(values, float)
    rows = given.reshape(len(given), -1)
    step = max(_DRAWS_AT_ONCE // len(rows), 1)
    means = []
    for first in range(0, rows.shape[1], _COLUMNS):
        columns = rows[:, first : first + _COLUMNS]
        table, sums = aligned_table(len(rows), _COLUMNS, float), np.empty((RESAMPLES, _COLUMNS))
        table[:, : columns.shape[1]] = columns
        for start in range(0, RESAMPLES, step):
            stop_if_asked()
            _resample(table, seed, start * len(rows), sums[start : start + step])
        means.append(sums[:, : columns.shape[1]] / len(rows))
    return np.hstack(means).reshape(RESAMPLES, *given.shape[1:])


def mean_estimate(values: ArrayLike, seed: int = MEAN_SEED) -> Estimate:
    """The mean of a list of numbers, with its bootstrap interval."""
    given = _numbers(values)
    return Estimate.of(given.mean(), resampled_means(given, seed))


def lower_bound(values: ArrayLike, seed: int = MEAN_SEED) -> float:
    """The one-sided 95% bootstrap lower bound of the mean."""
    return float(np.quantile(resampled_means(_numbers(values), seed), 0.05))


def _numbers(values: ArrayLike) -> NDArray[np.float64]:
    given = np.asarray(values, float)
    if given.ndim != 1 or not len(given) or not np.isfinite(given).all():
        raise ValueError("values must be a list of one or more finite numbers")
    return given


@kernel("void(float64[:, ::1], int64, int64, float64[:, ::1])")
def _resample(table: Table, seed: int, first_draw: int, sums: Table) -> None:
    count, rows = len(table), vectors_at(table.ctypes.data, np.float64, _COLUMNS)
    state, ahead = spread(seed, np.uint32, WORD_LANES), cast(lane_numbers(WORD_LANES), np.uint32)
    picks = scratch(np.uint32, WORD_LANES, 1)
    for resample in range(len(sums)):
        total = spread(0, np.float64, _COLUMNS)
        for drawn in range(0, count, WORD_LANES):
            picks[0] = scale(
                mulberry32(state, ahead + (first_draw + resample * count + drawn)), count
            )
            for lane in range(min(WORD_LANES, count - drawn)):
                total += rows[one_lane(picks, 0, lane)]
        store(sums, resample, 0, total)
