"""Backpropagation through the leaf's own forward pass, and Adam.

The forward pass reads the rounded 16-bit weights that will play. Its gradients are applied to
unrounded copies, which are then rounded again.
"""

import numpy as np
from numpy.typing import NDArray

from drop7kit.engine.constants import SIZE
from drop7kit.leaves.learned.inputs import (
    COLUMN_INPUTS,
    DISC_INPUTS,
    Inputs,
    find_inputs,
    new_inputs,
)
from drop7kit.leaves.learned.network import (
    BIASES,
    HIDDEN,
    MOST_ACTIVATION,
    MOST_HIDDEN,
    ONE,
    OUTPUT,
    OUTPUT_ONE,
    WIDTH,
    Trace,
    hidden_layer,
    logistic,
    logit,
    new_trace,
    numbered_cells,
    pool,
)
from drop7kit.simd.compiler import helper, kernel
from drop7kit.simd.lanes import (
    BYTE_LANES,
    Lanes,
    cast,
    maximum,
    minimum,
    spread,
    square_root,
    trailing_zeros,
    where,
    which,
)
from drop7kit.simd.memory import (
    Floats,
    Integers,
    Scratch,
    Table,
    load,
    one_lane,
    scratch,
    store,
    vectors_at,
)
from drop7kit.training.self_play import CLOCK

MOMENTUM, SQUARE_MOMENTUM = 0.9, 0.995


@kernel(
    "float64(uint64[:, ::1], float64[::1], int64, int64, int16[:, ::1], float32[:, ::1],"
    " float32[:, ::1], boolean[::1], float32[:, ::1])"
)
def add_gradients(
    boards: Table,
    targets: Floats,
    first: int,
    last: int,
    rounded: Integers,
    dense_by_unit: Floats,
    gradient: Floats,
    touched: NDArray[np.bool_],
    gradient_by_unit: Floats,
) -> float:
    """Add the cross-entropy's gradient for the examples from `first`. Returns their squared error.

    The hidden layer's weights and gradient are passed apart, with a row for each unit.
    """
    weights = vectors_at(rounded.ctypes.data, np.int16, WIDTH)
    rows = vectors_at(gradient.ctypes.data, np.float32, WIDTH)
    units = vectors_at(gradient.ctypes.data, np.float32, HIDDEN)
    output = cast(vectors_at(weights, np.int16, HIDDEN)[OUTPUT], np.float32) / OUTPUT_ONE
    inputs = new_inputs()
    trace = new_trace()
    squared_error, unit_errors = 0.0, scratch(np.float32, HIDDEN, 1)
    for start in range(first, last, BYTE_LANES):
        find_inputs(boards, start, cast(load(boards, CLOCK, start, BYTE_LANES), np.uint8), inputs)
        for board in range(start, min(start + BYTE_LANES, last)):
            cells, clock = numbered_cells(boards, board), np.int64(boards[CLOCK, board])
            pool(weights, inputs, board - start, cells, trace)
            hidden = hidden_layer(weights, trace, board - start, clock)
            error = logistic(logit(weights, hidden)) - targets[board]
            squared_error += error * error

            hidden_error = where((hidden > 0) & (hidden < MOST_HIDDEN), output * error, 0)
            units[OUTPUT] += cast(hidden, np.float32) * (error / ONE)
            units[BIASES + clock - 1] += hidden_error
            unit_errors[0], pooled = (
                hidden_error,
                cast(trace.pooled[board - start], np.float32) * (2 / ONE),
            )
            pooled_error, active = spread(0, np.float32, WIDTH), which(hidden_error != 0)
            while active:
                unit = trailing_zeros(active)
                active &= active - 1
                unit_error = one_lane(unit_errors, 0, unit)
                pooled_error += load(dense_by_unit, unit, 0, WIDTH) * unit_error
                store(
                    gradient_by_unit,
                    unit,
                    0,
                    load(gradient_by_unit, unit, 0, WIDTH) + pooled * unit_error,
                )
            _unpool(pooled_error, inputs, board - start, cells, trace, rows, touched)
    return squared_error


@helper
def _through_clip(error: Lanes, sums: Lanes) -> Lanes:
    return where((sums > 0) & (sums < MOST_ACTIVATION), error, 0)


@helper
def _add(gradient: Scratch, touched: NDArray[np.bool_], row: int, error: Lanes) -> None:
    gradient[row] += error
    touched[row] = True


@helper
def _unpool(
    error: Lanes,
    inputs: Inputs,
    lane: int,
    cells: int,
    trace: Trace,
    gradient: Scratch,
    touched: NDArray[np.bool_],
) -> None:
    """`pool`, backwards. `columns` has a margin of one on each side."""
    columns, rows = scratch(np.float32, WIDTH, 9), scratch(np.float32, WIDTH, SIZE)
    columns[0] = columns[SIZE + 1] = nothing = spread(0, np.float32, WIDTH)
    for column in range(SIZE):
        columns[column + 1], rows[column] = _through_clip(error, trace.columns[column]), nothing

    discs = cells
    while discs:
        cell = trailing_zeros(discs)
        discs &= discs - 1
        own = _through_clip(error, trace.discs[cell])
        columns[(cell >> 3) + 1] += own
        rows[cell & 7] += own
        for each in range(1, DISC_INPUTS):
            _add(gradient, touched, one_lane(inputs.discs, cell * DISC_INPUTS + each, lane), own)
    while cells:
        cell = trailing_zeros(cells)
        cells &= cells - 1
        state, column = one_lane(inputs.discs, cell * DISC_INPUTS, lane), cell >> 3
        _add(gradient, touched, state, columns[column + 1])
        _add(gradient, touched, state + 1, columns[column] + columns[column + 2])
        _add(gradient, touched, state + 2, rows[cell & 7])
    for column in range(SIZE):
        for each in range(COLUMN_INPUTS):
            row = one_lane(inputs.columns, column * COLUMN_INPUTS + each, lane)
            _add(gradient, touched, row, columns[column + 1])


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
            slope = load(gradient, row, 0, WIDTH)
            mean = MOMENTUM * load(means, row, 0, WIDTH) + (1 - MOMENTUM) * slope
            square = (
                SQUARE_MOMENTUM * load(squares, row, 0, WIDTH)
                + (1 - SQUARE_MOMENTUM) * slope * slope
            )
            # The floors keep both clear of denormal numbers, which are very slow.
            mean, square = (mean + 1e-12) - 1e-12, maximum(square, 1e-10)
            step = rate * load(steps, kind, 0, WIDTH) * mean / square_root(square)
            limit = load(limits, kind, 0, WIDTH)
            weight = maximum(minimum(load(weights, row, 0, WIDTH) - step, limit), 0 - limit)
            store(gradient, row, 0, slope * 0)
            store(means, row, 0, mean)
            store(squares, row, 0, square)
            store(weights, row, 0, weight)
            store(rounded, row, 0, where(weight > 0, weight + 0.5, weight - 0.5))
