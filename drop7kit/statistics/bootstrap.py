"""The study's percentile bootstrap, with its own generator, so that its bounds come out exactly.

It runs narrow on small or skewed cohorts, so it serves only to reproduce the study.
"""

import numpy as np
from numpy.typing import ArrayLike, NDArray

from drop7kit.arguments import seed_number
from drop7kit.engine.draws import mulberry32, scale
from drop7kit.simd.compiler import kernel
from drop7kit.simd.lanes import WORD_LANES, cast, lane_numbers, spread
from drop7kit.simd.memory import Floats, one_lane, scratch
from drop7kit.statistics.estimates import checked_numbers
from drop7kit.threads import stop_if_asked

RESAMPLES = 20_000
SCORE_DIFFERENCE_SEED, MOVE_DIFFERENCE_SEED, MEAN_SEED = 0xA51E5EED, 0xA51E6EED, 0xB0075EED

_DRAWS_AT_ONCE = 20_000_000  # a moment's work, so that an interrupt is heard


def study_lower_bound(values: ArrayLike, seed: int = MEAN_SEED) -> float:
    """The study's one-sided 95% bound of the mean of a list of numbers, in order of their seeds.

    `seed` starts the generator that resamples them. For new results, use `lower_bound`.
    """
    return float(np.quantile(resampled_means(values, seed_number("seed", seed)), 0.05))


def resampled_means(
    values: ArrayLike, seed: int, resamples: int = RESAMPLES
) -> NDArray[np.float64]:
    numbers, sums = checked_numbers(values).copy(), np.empty(resamples)
    step = max(_DRAWS_AT_ONCE // len(numbers), 1)
    for start in range(0, resamples, step):
        stop_if_asked()
        _resample(numbers, seed, start * len(numbers), sums[start : start + step])
    return sums / len(numbers)


@kernel("void(float64[::1], int64, int64, float64[::1])")
def _resample(numbers: Floats, seed: int, first_draw: int, sums: Floats) -> None:
    count, picks = len(numbers), scratch(np.uint32, WORD_LANES, 1)
    state, ahead = spread(seed, np.uint32, WORD_LANES), cast(lane_numbers(WORD_LANES), np.uint32)
    for resample in range(len(sums)):
        total = 0.0
        for drawn in range(0, count, WORD_LANES):
            draws = ahead + (first_draw + resample * count + drawn)
            picks[0] = scale(mulberry32(state, draws), count)
            for lane in range(min(WORD_LANES, count - drawn)):
                total += numbers[one_lane(picks, 0, lane)]
        sums[resample] = total
