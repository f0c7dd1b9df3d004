"""Backpropagation through the smallest leaf's own forward pass.

The forward pass reads the rounded 16-bit weights that will play. Its gradients are applied to
unrounded copies, which are then rounded again. An *error* is the loss's slope along a number.
"""

import numpy as np
from numpy.typing import NDArray

from drop7kit.engine.constants import MOVES_PER_RISE, SIZE
from drop7kit.leaves.learned.inputs import (
    COLUMN_INPUTS,
    DISC_INPUTS,
    Inputs,
    find_inputs,
    new_inputs,
    numbered_cells,
)
from drop7kit.leaves.learned.layers import TOGETHER, dense_sums, embed
from drop7kit.leaves.learned.layout import (
    GROUP,
    HIDDEN,
    MOST_ACTIVATION,
    MOST_HIDDEN,
    ONE,
    OUTPUT_ONE,
    head_rows,
)
from drop7kit.leaves.learned.network import head, logistic
from drop7kit.leaves.learned.relations import MOST_TOKENS
from drop7kit.simd.compiler import helper, kernel
from drop7kit.simd.lanes import BYTE_LANES, Lanes, cast, spread, trailing_zeros, where, which
from drop7kit.simd.memory import (
    Floats,
    Integers,
    Scratch,
    Table,
    load,
    one_lane,
    scratch,
    skip,
    store,
    vectors_at,
)
from drop7kit.training.examples import CLOCK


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
    head_by_unit: Floats,
    gradient: Floats,
    touched: NDArray[np.bool_],
    gradient_by_unit: Floats,
) -> float:
    """Add the cross-entropy's gradient for the examples from `first`. Returns their squared error.

    The weights and gradient of the head's dense layer are passed apart, with a row for each unit.
    """
    weights = vectors_at(rounded.ctypes.data, np.int16, GROUP)
    rows, (dense, biases) = vectors_at(gradient.ctypes.data, np.float32, GROUP), head_rows(GROUP)
    ending = vectors_at(skip(rows, biases), np.float32, HIDDEN)
    output = cast(vectors_at(skip(weights, biases), np.int16, HIDDEN)[MOVES_PER_RISE], np.float32)
    inputs, states = new_inputs(), scratch(np.int16, GROUP, MOST_TOKENS)
    pooled, sums = scratch(np.int16, GROUP, TOGETHER), scratch(np.int32, HIDDEN, TOGETHER)
    squared_error = 0.0
    for start in range(first, last, BYTE_LANES):
        find_inputs(boards, start, cast(load(boards, CLOCK, start, BYTE_LANES), np.uint8), inputs)
        for board in range(start, min(start + BYTE_LANES, last)):
            cells, clock = numbered_cells(boards, board), np.int64(boards[CLOCK, board])
            pooled[0] = embed(weights, inputs, board - start, cells, states, 0, 1) >> 1
            dense_sums(pooled, 1, GROUP, GROUP, skip(weights, dense), sums)
            hidden, logit = head(weights, GROUP, sums[0], clock)
            error = logistic(logit) - targets[board]
            squared_error += error * error

            hidden_error = _through_clip(output / OUTPUT_ONE * error, hidden, MOST_HIDDEN)
            ending[MOVES_PER_RISE] += cast(hidden, np.float32) * (error / ONE)
            ending[clock - 1] += hidden_error
            pooled_error = _through_head(hidden_error, pooled[0], head_by_unit, gradient_by_unit)
            _through_embed(pooled_error, inputs, board - start, cells, states, rows, touched)
    return squared_error


@helper
def _through_clip(error: Lanes, clipped: Lanes, most: int) -> Lanes:
    return where((clipped > 0) & (clipped < most), error, 0)


@helper
def _through_head(hidden_error: Lanes, pooled: Lanes, weights: Floats, gradient: Floats) -> Lanes:
    """The error of the pooled states. Only the active units have any to pass on."""
    unit_errors, active = scratch(np.float32, HIDDEN, 1), which(hidden_error != 0)
    unit_errors[0], sums = hidden_error, cast(pooled, np.float32) * (2 / ONE)
    pooled_error = spread(0, np.float32, GROUP)
    while active:
        unit = trailing_zeros(active)
        active &= active - 1
        unit_error = one_lane(unit_errors, 0, unit)
        pooled_error += load(weights, unit, 0, GROUP) * unit_error
        store(gradient, unit, 0, load(gradient, unit, 0, GROUP) + sums * unit_error)
    return pooled_error


@helper
def _add(gradient: Scratch, touched: NDArray[np.bool_], row: int, error: Lanes) -> None:
    gradient[row] += error
    touched[row] = True


@helper
def _through_embed(
    error: Lanes,
    inputs: Inputs,
    lane: int,
    cells: int,
    states: Scratch,
    gradient: Scratch,
    touched: NDArray[np.bool_],
) -> None:
    """`embed`, backwards. `columns` has a margin of one on each side."""
    columns, rows = scratch(np.float32, GROUP, 9), scratch(np.float32, GROUP, SIZE)
    columns[0] = columns[SIZE + 1] = nothing = spread(0, np.float32, GROUP)
    for column in range(SIZE):
        columns[column + 1] = _through_clip(error, states[column], MOST_ACTIVATION)
        rows[column] = nothing

    discs, token = cells, SIZE
    while discs:
        cell = trailing_zeros(discs)
        discs &= discs - 1
        own, token = _through_clip(error, states[token], MOST_ACTIVATION), token + 1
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
