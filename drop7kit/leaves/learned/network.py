"""The learned leaf's network. It works in whole numbers, so every processor gets the same bits.

    each disc tells its column, the columns beside it and its row what state it is in
    a column's activation = clip(its embeddings + what it was told)
    a disc's activation   = clip(its embeddings + its column's sum + what its row was told)
    pooled = the sum of all activations  ->  a hidden layer  ->  a logistic output

Clipping disc by disc lets the network see chains: one disc that is ready beside another that
waits for it. The lanes here are a layer's units, and boards go one at a time. Training runs this
same forward pass. The slow twin is `value` in tests/plain/network.py.
"""

from typing import NamedTuple

import numpy as np
from numba import carray

from drop7kit.engine.board import PLANES
from drop7kit.engine.constants import MOVES_PER_RISE, SIZE
from drop7kit.leaves.leaf import LEAF_ROWS, LEAF_SIGNATURE, TALLY
from drop7kit.leaves.learned.inputs import (
    COLUMN_INPUTS,
    DISC_INPUTS,
    EMBEDDINGS,
    Inputs,
    find_inputs,
    new_inputs,
)
from drop7kit.leaves.rows import CELLS
from drop7kit.simd.compiler import allocator, callback, helper
from drop7kit.simd.lanes import (
    BYTE_LANES,
    WORD_LANES,
    Lanes,
    add_pairs,
    cast,
    maximum,
    minimum,
    spread,
    total,
    trailing_zeros,
    unroll_loops_above,
    view,
)
from drop7kit.simd.memory import (
    Integers,
    Scratch,
    Table,
    load,
    one_lane,
    scratch,
    store,
    vectors_at,
)

WIDTH, HIDDEN = 64, 32
PAIRS, PAIRED_HIDDEN = WIDTH // 2, 2 * HIDDEN

# The weights are one table of 16-bit numbers, WIDTH wide. After the embeddings it is read in
# vectors of HIDDEN: the hidden layer, two vectors for each pair of inputs with the two weights
# of each unit side by side; then a bias for each rise clock; then the output's weights.
DENSE = EMBEDDINGS * WIDTH // HIDDEN
BIASES = DENSE + WIDTH
OUTPUT = BIASES + MOVES_PER_RISE
WEIGHT_ROWS = OUTPUT * HIDDEN // WIDTH + 1

# What stands for 1.0, and each kind of weight's limit. Within them no sum can overflow.
ONE, DENSE_ONE, OUTPUT_ONE = 1024, 2048, 4096
MOST_ACTIVATION, MOST_HIDDEN = ONE - 1, 8 * ONE - 1
MOST_EMBEDDING, MOST_DENSE, MOST_OUTPUT = 800, 1023, 8191

# The output estimates the score still to come, discounted by the move, as a share of SCALE.
DISCOUNT = 0.995
SCALE = 3600 / (1 - DISCOUNT)

_SEEN_SLOTS = 4096  # the top 12 bits of a hash pick one


class Trace(NamedTuple):
    """Scratch that one forward pass fills, and that training reads back."""

    columns: Scratch  # each column's sum, before the clip
    discs: Scratch  # each disc's, by cell
    pooled: Scratch  # by lane


@allocator
def new_trace() -> Trace:
    return Trace(
        scratch(np.int16, WIDTH, SIZE),
        scratch(np.int16, WIDTH, CELLS),
        scratch(np.int16, WIDTH, BYTE_LANES),
    )


@helper
def numbered_cells(table: Table, board: int) -> np.int64:
    return np.int64((table[0, board] | table[1, board] | table[2, board]) & ~table[3, board])


@helper
def _clip(sums: Lanes, most: int) -> Lanes:
    return minimum(maximum(sums, 0), most)


@helper
def pool(weights: Scratch, inputs: Inputs, lane: int, cells: int, trace: Trace) -> None:
    """Sum the activations of the board in `lane`, whose numbered discs are `cells`."""
    nothing = spread(0, np.int16, WIDTH)
    sides, rows = scratch(np.int16, WIDTH, 9), scratch(np.int16, WIDTH, SIZE)
    sides[0] = sides[SIZE + 1] = nothing
    for column in range(SIZE):
        own = sides[column + 1] = rows[column] = nothing
        for each in range(COLUMN_INPUTS):
            own += weights[one_lane(inputs.columns, column * COLUMN_INPUTS + each, lane)]
        trace.columns[column] = own

    telling = cells
    while telling:
        cell = trailing_zeros(telling)
        telling &= telling - 1
        state = one_lane(inputs.discs, cell * DISC_INPUTS, lane)
        trace.columns[cell >> 3] += weights[state]
        sides[(cell >> 3) + 1] += weights[state + 1]
        rows[cell & 7] += weights[state + 2]

    pooled = nothing
    for column in range(SIZE):
        trace.columns[column] += sides[column] + sides[column + 2]
        pooled += _clip(trace.columns[column], MOST_ACTIVATION)
    while cells:
        cell = trailing_zeros(cells)
        cells &= cells - 1
        own = trace.columns[cell >> 3] + rows[cell & 7]
        for each in range(1, DISC_INPUTS):
            own += weights[one_lane(inputs.discs, cell * DISC_INPUTS + each, lane)]
        trace.discs[cell] = own
        pooled += _clip(own, MOST_ACTIVATION)
    trace.pooled[lane] = pooled >> 1  # up to 56 activations fit 16 bits only without a sign


@helper
def hidden_layer(weights: Scratch, trace: Trace, lane: int, clock: int) -> Lanes:
    """Pairs of inputs meet pairs of weights, which processors multiply and add in one step."""
    pairs, dense = (
        vectors_at(trace.pooled, np.int32, PAIRS),
        vectors_at(weights, np.int16, PAIRED_HIDDEN),
    )
    sums = cast(vectors_at(weights, np.int16, HIDDEN)[BIASES + clock - 1], np.int32) * ONE
    for pair in range(PAIRS):
        both = view(spread(one_lane(pairs, lane, pair), np.int32, HIDDEN), np.int16)
        sums += add_pairs(cast(both, np.int32) * cast(dense[DENSE // 2 + pair], np.int32))
    unroll_loops_above()
    return minimum(maximum(sums, 0) >> 10, MOST_HIDDEN)


@helper
def logit(weights: Scratch, hidden: Lanes) -> float:
    output = cast(vectors_at(weights, np.int16, HIDDEN)[OUTPUT], np.int32)
    return total(hidden * output) / (ONE * OUTPUT_ONE)


@helper
def logistic(z: Lanes) -> Lanes:
    """With exp(-z) as (1 - z / 1024)^1024, since maths libraries differ in their last bits."""
    power = 1 - z / 1024
    for _ in range(10):
        power *= power
    return 1 / (1 + power)


@helper
def _earlier_twin(table: Table, board: int, seen: Integers) -> int:
    """A board of this table that equals this one, or else itself; -1 if nobody reads its value.

    Many lines of a search meet, and a look-up costs a small part of a forward pass.
    """
    if not table[TALLY, board]:
        return -1
    mixed = np.uint64(0)
    for plane in range(PLANES):
        mixed = (mixed ^ table[plane, board]) * np.uint64(0x1E3779B97F4A7C15)
    slot = np.int64(mixed >> np.uint64(52))
    other, differs = max(seen[slot] - 1, 0), np.uint64(seen[slot] == 0)
    for plane in range(PLANES):
        differs |= table[plane, other] ^ table[plane, board]
    twin = board if differs else other
    seen[slot] = twin + 1
    return twin


@callback(LEAF_SIGNATURE)
def learned_leaf(
    table_at: int, width: int, count: int, clock: int, weights_at: int, out: int
) -> None:
    table = carray(table_at, (LEAF_ROWS, width), np.uint64)
    values = carray(out, (1, width), np.float64)
    weights = vectors_at(weights_at, np.int16, WIDTH)
    inputs = new_inputs()
    trace = new_trace()
    seen, twins = np.zeros(_SEEN_SLOTS, np.int32), np.empty(count, np.int32)
    fresh, places = np.zeros((PLANES, BYTE_LANES), np.uint64), np.empty(BYTE_LANES, np.int32)
    board = 0
    while board < count:
        lanes = 0
        while lanes < BYTE_LANES and board < count:  # only boards without a twin keep their lane
            twins[board], places[lanes] = _earlier_twin(table, board, seen), board
            for plane in range(PLANES):
                fresh[plane, lanes] = table[plane, board]
            lanes, board = lanes + (twins[board] == board), board + 1
        find_inputs(fresh, 0, spread(clock, np.uint8, BYTE_LANES), inputs)
        for lane in range(lanes):
            pool(weights, inputs, lane, numbered_cells(fresh, lane), trace)
        for lane in range(lanes):  # apart, so that the boards' chains of additions overlap
            values[0, places[lane]] = logit(weights, hidden_layer(weights, trace, lane, clock))
    for board, twin in enumerate(twins):
        values[0, board] = values[0, twin] if twin >= 0 else 0
    for start in range(0, count, WORD_LANES):
        store(values, 0, start, SCALE * logistic(load(values, 0, start, WORD_LANES)))
