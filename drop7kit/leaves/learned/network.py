"""The learned leaf's network. It works in whole numbers, so every processor gets the same bits.

Each column and each numbered disc is a *token*, with a state of `width` numbers.

    embed    each disc tells its column, the columns beside it and its row what it is
             a column's state = clip(its embeddings + what it was told)
             a disc's state   = clip(its embeddings + its column's sum + what its row was told)
    blocks   each token hears the others, according to where they are, and two dense layers answer
             with a change to its state
    head     the sum of all clipped states  ->  a hidden layer  ->  a logistic output

Clipping token by token lets the network see one disc wait for another, and each block follows such
a chain further. The slow twin is `value` in tests/plain/network.py.
"""

import numpy as np
from numba import carray

from drop7kit.engine.board import PLANES
from drop7kit.engine.constants import MOVES_PER_RISE, SIZE
from drop7kit.leaves.leaf import LEAF_ROWS, LEAF_SIGNATURE, TALLY
from drop7kit.leaves.learned.inputs import (
    EMBEDDINGS,
    Inputs,
    find_inputs,
    new_inputs,
    numbered_cells,
)
from drop7kit.leaves.learned.layers import (
    PARTS,
    SHEET_TOKENS,
    activate,
    answer,
    clip,
    dense_sums,
    embed,
    hear,
)
from drop7kit.leaves.learned.layout import (
    GROUP,
    MOST_ACTIVATION,
    MOST_HIDDEN,
    MOST_WIDTH,
    ONE,
    OUTPUT_ONE,
    SMALLEST,
    TILE,
    Shape,
    block_rows,
    head_rows,
)
from drop7kit.leaves.learned.relations import MOST_TOKENS, relate
from drop7kit.simd.compiler import callback, helper
from drop7kit.simd.lanes import (
    BYTE_LANES,
    WORD_LANES,
    Lanes,
    cast,
    population,
    spread,
    total,
)
from drop7kit.simd.memory import (
    Floats,
    Integers,
    Scratch,
    Table,
    align_stack,
    load,
    one_lane,
    scratch,
    skip,
    store,
    vectors_at,
)

# The output estimates the score still to come, discounted by the move, as a share of SCALE.
DISCOUNT = 0.995
SCALE = 3600 / (1 - DISCOUNT)

MOST_GROUPS = MOST_WIDTH // GROUP
_SHEET = PARTS * SHEET_TOKENS  # in vectors, so a wider network fits fewer tokens
_POOLS = BYTE_LANES * MOST_GROUPS
_SEEN_SLOTS = 4096  # the top 12 bits of a hash pick one


@helper
def _pool(
    weights: Scratch, shape: Shape, inputs: Inputs, boards: Table, count: int, pooled: Scratch
) -> None:
    """Sum each board's last states.

    A large network outgrows the processor's cache. So as many boards as fit share a sheet, and each
    block's weights are fetched once for all of them.
    """
    groups = shape.width // GROUP
    step = PARTS * groups * (shape.blocks > 0)
    sheet = scratch(np.int16, GROUP, _SHEET)
    relations = scratch(np.uint16, MOST_TOKENS, SHEET_TOKENS)
    first = tokens = 0
    for board in range(count):
        cells = numbered_cells(boards, board)
        for group in range(groups):
            embeddings = skip(weights, group * EMBEDDINGS)
            states = embed(embeddings, inputs, board, cells, sheet, tokens * step + group, step)
            pooled[board * groups + group] = states >> 1  # 56 fit 16 bits only without a sign
        if shape.blocks:
            relate(cells | np.int64(boards[3, board]), cells, skip(relations, tokens))
            tokens += _tokens(boards, board)
            if board + 1 == count or (tokens + MOST_TOKENS) * step > _SHEET:
                _run_blocks(weights, shape, sheet, relations, boards, first, board + 1, pooled)
                first, tokens = board + 1, 0


@helper
def _tokens(boards: Table, board: int) -> int:
    return SIZE + population(numbered_cells(boards, board))


@helper
def _run_blocks(
    weights: Scratch,
    shape: Shape,
    sheet: Scratch,
    relations: Scratch,
    boards: Table,
    first: int,
    stop: int,
    pooled: Scratch,
) -> None:
    """The sheet holds the boards from `first` up to `stop`. Their sums are made afresh."""
    groups = shape.width // GROUP
    step = PARTS * groups
    for number in range(shape.blocks):
        block, at = block_rows(shape.width, number), 0
        for board in range(first, stop):
            gains, tokens = skip(weights, block.gains), _tokens(boards, board)
            hear(gains, skip(relations, at), groups, skip(sheet, at * step), tokens)
            at += tokens
        answer(weights, block, shape.width, sheet, at)
    for board in range(first, stop):
        tokens = _tokens(boards, board)
        for group in range(groups):
            states = spread(0, np.int16, GROUP)
            for token in range(tokens):
                states += clip(sheet[token * step + group], MOST_ACTIVATION)
            pooled[board * groups + group] = states >> 1
        sheet = skip(sheet, tokens * step)


@helper
def head(weights: Scratch, width: int, sums: Lanes, clock: int) -> tuple[Lanes, float]:
    """From the sums of the head's dense layer, its hidden units and the logit."""
    tiles = vectors_at(skip(weights, head_rows(width)[1]), np.int16, TILE)
    hidden = activate(sums, tiles[clock - 1], MOST_HIDDEN)
    return hidden, total(hidden * cast(tiles[MOVES_PER_RISE], np.int32)) / (ONE * OUTPUT_ONE)


@helper
def _logits(
    weights: Scratch,
    shape: Shape,
    inputs: Inputs,
    boards: Table,
    clock: int,
    places: Integers,
    out: Floats,
) -> None:
    """Of as many boards as there are `places` for in `out`."""
    pooled, sums = scratch(np.int16, GROUP, _POOLS), scratch(np.int32, TILE, BYTE_LANES)
    width = shape.width
    _pool(weights, shape, inputs, boards, len(places), pooled)
    dense_sums(pooled, len(places), width, width, skip(weights, head_rows(width)[0]), sums)
    for lane, place in enumerate(places):
        out[0, place] = head(weights, width, sums[lane], clock)[1]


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
    table_at: int, room: int, count: int, clock: int, parameters_at: int, out: int
) -> None:
    """The parameters are a row that begins with the shape, and then the table of weights."""
    table = carray(table_at, (LEAF_ROWS, room), np.uint64)
    values = carray(out, (1, room), np.float64)
    first_row = vectors_at(parameters_at, np.int16, GROUP)
    shape = Shape(one_lane(first_row, 0, 0) + 0, one_lane(first_row, 0, 1) + 0)  # as 64 bits
    align_stack()
    weights, inputs = skip(first_row, 1), new_inputs()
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
        if shape == SMALLEST:  # the same, but compiled for sizes that are known
            _logits(weights, SMALLEST, inputs, fresh, clock, places[:lanes], values)
        else:
            _logits(weights, shape, inputs, fresh, clock, places[:lanes], values)
    for board, twin in enumerate(twins):
        values[0, board] = values[0, twin] if twin >= 0 else 0
    for start in range(0, count, WORD_LANES):
        store(values, 0, start, SCALE * logistic(load(values, 0, start, WORD_LANES)))
