"""Adam, for a table of which a minibatch touches only some rows."""

import numpy as np
from numpy.typing import NDArray

from drop7kit.leaves.learned.layout import GROUP
from drop7kit.simd.compiler import kernel
from drop7kit.simd.lanes import maximum, minimum, square_root, where
from drop7kit.simd.memory import Floats, Integers, load, store

MOMENTUM, SQUARE_MOMENTUM = 0.9, 0.995


@kernel(
    "void(float32[:, ::1], float32[:, ::1], float32[:, ::1], float32[:, ::1], boolean[::1],"
    " float32[:, ::1], float32[:, ::1], int64, float64, int16[:, ::1])"
)
def adam_step(
    weights: Floats,
    gradient: Floats,
    means: Floats,
    squares: Floats,
    touched: NDArray[np.bool_],
    steps: Floats,
    limits: Floats,
    embeddings: int,
    rate: float,
    rounded: Integers,
) -> None:
    """Move the rows that were used, and clear their gradient.

    `steps` and `limits` have one row for all the embeddings, then one for each later row.
    """
    for row in range(len(weights)):
        if touched[row] or row >= embeddings:
            touched[row], kind = False, max(row - embeddings + 1, 0)
            slope = load(gradient, row, 0, GROUP)
            mean = MOMENTUM * load(means, row, 0, GROUP) + (1 - MOMENTUM) * slope
            square = (
                SQUARE_MOMENTUM * load(squares, row, 0, GROUP)
                + (1 - SQUARE_MOMENTUM) * slope * slope
            )
            # The floors keep both clear of denormal numbers, which are very slow.
            mean, square = (mean + 1e-12) - 1e-12, maximum(square, 1e-10)
            step = rate * load(steps, kind, 0, GROUP) * mean / square_root(square)
            limit = load(limits, kind, 0, GROUP)
            weight = maximum(minimum(load(weights, row, 0, GROUP) - step, limit), 0 - limit)
            store(gradient, row, 0, slope * 0)
            store(means, row, 0, mean)
            store(squares, row, 0, square)
            store(weights, row, 0, weight)
            store(rounded, row, 0, where(weight > 0, weight + 0.5, weight - 0.5))
