"""The layers of the network in network.py. The lanes are a layer's units.

A *sheet* is scratch that holds some boards' tokens, one after another. Each token has three parts,
with a vector for each group of the width in each part:

    | its state | what it hears | its hidden units |
"""

import numpy as np

from drop7kit.engine.constants import SIZE
from drop7kit.leaves.learned.inputs import COLUMN_INPUTS, DISC_INPUTS, Inputs
from drop7kit.leaves.learned.layout import (
    GROUP,
    MOST_ACTIVATION,
    MOST_HIDDEN,
    MOST_STATE,
    ONE,
    TILE,
    Block,
)
from drop7kit.leaves.learned.relations import MOST_TOKENS, RELATIONS
from drop7kit.simd.compiler import HAS_AVX512, helper
from drop7kit.simd.lanes import (
    Lanes,
    add_pairs,
    add_within_range,
    cast,
    maximum,
    minimum,
    spread,
    trailing_zeros,
    unroll_loops_above,
    view,
    which,
)
from drop7kit.simd.memory import Scratch, one_lane, scratch, skip, vectors_at

STATE, HEARD, UNITS, PARTS = range(4)
# Tokens that share each load of a weight: as many as the registers hold.
# Scratch has room for those past the last.
TOGETHER = 4 if HAS_AVX512 else 2
SHEET_TOKENS = 512  # of the narrowest network
_PAIRS = GROUP // 2
_LINES = SIZE + 2


@helper
def clip(sums: Lanes, most: int) -> Lanes:
    return minimum(maximum(sums, 0), most)


@helper
def _begin_lines(
    embeddings: Scratch, inputs: Inputs, lane: int, columns: Scratch, sides: Scratch, rows: Scratch
) -> None:
    """Before any disc has told them anything. If left as a loop, this would call memset."""
    sides[0] = sides[SIZE + 1] = nothing = spread(0, np.int16, GROUP)
    for column in range(SIZE):
        own = sides[column + 1] = rows[column] = nothing
        for each in range(COLUMN_INPUTS):
            own += embeddings[one_lane(inputs.columns, column * COLUMN_INPUTS + each, lane)]
        columns[column] = own
    unroll_loops_above()


@helper
def embed(
    embeddings: Scratch, inputs: Inputs, lane: int, cells: int, states: Scratch, at: int, step: int
) -> Lanes:
    """One group of each token's first state, to `states[at::step]`. Returns their sum."""
    nothing = spread(0, np.int16, GROUP)
    columns, rows = scratch(np.int16, GROUP, SIZE), scratch(np.int16, GROUP, SIZE)
    sides = scratch(np.int16, GROUP, _LINES)
    _begin_lines(embeddings, inputs, lane, columns, sides, rows)

    telling = cells
    while telling:
        cell = trailing_zeros(telling)
        telling &= telling - 1
        state = one_lane(inputs.discs, cell * DISC_INPUTS, lane)
        columns[cell >> 3] += embeddings[state]
        sides[(cell >> 3) + 1] += embeddings[state + 1]
        rows[cell & 7] += embeddings[state + 2]

    pooled = nothing
    for column in range(SIZE):
        columns[column] += sides[column] + sides[column + 2]
        own = clip(columns[column], MOST_ACTIVATION)
        if step:
            states[at] = own
        pooled, at = pooled + own, at + step
    while cells:
        cell = trailing_zeros(cells)
        cells &= cells - 1
        own = columns[cell >> 3] + rows[cell & 7]
        for each in range(1, DISC_INPUTS):
            own += embeddings[one_lane(inputs.discs, cell * DISC_INPUTS + each, lane)]
        own = clip(own, MOST_ACTIVATION)
        if step:
            states[at] = own
        pooled, at = pooled + own, at + step
    return pooled


@helper
def _products(vectors: Scratch, pair: int, weights: Lanes) -> Lanes:
    both = view(spread(one_lane(vectors, pair, 0), np.int32, TILE), np.int16)
    return add_pairs(cast(both, np.int32) * cast(weights, np.int32))


@helper
def dense_sums(
    vectors: Scratch, count: int, step: int, inputs: int, weights: Scratch, sums: Scratch
) -> None:
    """One tile's sums, for `count` vectors of `inputs` numbers that begin `step` numbers apart."""
    paired, step = vectors_at(vectors, np.int32, 1), step >> 1
    for first in range(0, count, TOGETHER):
        a = b = c = d = spread(0, np.int32, TILE)
        for pair in range(inputs >> 1):
            row, at = weights[pair], first * step + pair
            a += _products(paired, at, row)
            b += _products(paired, at + step, row)
            if TOGETHER == 4:
                c += _products(paired, at + 2 * step, row)
                d += _products(paired, at + 3 * step, row)
        sums[first], sums[first + 1] = a, b
        if TOGETHER == 4:
            sums[first + 2], sums[first + 3] = c, d


@helper
def activate(sums: Lanes, bias: Lanes, most: int) -> Lanes:
    """A dense layer's output, from 0 to `most`."""
    return minimum(maximum(sums + cast(bias, np.int32) * ONE, 0) >> 10, most)


@helper
def _upper_half(one: Lanes, other: Lanes) -> Lanes:
    """The upper 16 bits of each product, which processors work out in one step."""
    return cast(cast(one, np.int32) * cast(other, np.int32) >> 16, np.int16)


@helper
def hear(gains: Scratch, relations: Scratch, groups: int, sheet: Scratch, tokens: int) -> None:
    """A token hears the sum of all the clipped states, each times the gains of its relation.

    Every product is rounded down. So they are summed in quarters, which keeps that loss small.
    """
    said, step = scratch(np.int16, GROUP, MOST_TOKENS), PARTS * groups
    a_quarter = spread(1 << 14, np.int16, GROUP)
    for group in range(groups):
        for token in range(tokens):
            said[token] = 8 * clip(sheet[token * step + group], MOST_ACTIVATION)
        for listener in range(tokens):
            quarters = spread(0, np.int16, GROUP)
            for speaker in range(tokens):
                relation = group * RELATIONS + one_lane(relations, listener, speaker)
                quarters = add_within_range(quarters, _upper_half(said[speaker], gains[relation]))
            sheet[listener * step + HEARD * groups + group] = _upper_half(quarters, a_quarter)


@helper
def _sparse_sums(units: Scratch, width: int, weights: Scratch) -> tuple[Lanes, Lanes]:
    """Two tiles' sums for one vector. Most hidden units are 0, so pairs of those are skipped."""
    paired, by_group = vectors_at(units, np.int32, 1), vectors_at(units, np.int32, _PAIRS)
    one = other = spread(0, np.int32, TILE)
    for group in range(0, width // GROUP, 2):
        active = which(by_group[group] != 0)
        if width > GROUP:
            active |= which(by_group[group + 1] != 0) << _PAIRS
        while active:
            pair = group * _PAIRS + trailing_zeros(active)
            active &= active - 1
            one += _products(paired, pair, weights[pair])
            other += _products(paired, pair, weights[(width >> 1) + pair])
    return one, other


@helper
def _changed(state: Lanes, sums: Lanes, bias: Lanes) -> Lanes:
    """A state has a sign, so it is raised to be clipped."""
    return cast(activate(sums, state + bias + MOST_STATE, 2 * MOST_STATE), np.int16) - MOST_STATE


@helper
def answer(weights: Scratch, block: Block, width: int, sheet: Scratch, tokens: int) -> None:
    """Two dense layers change each state."""
    tiles, sums = width // TILE, scratch(np.int32, TILE, SHEET_TOKENS)
    by_tile = vectors_at(sheet, np.int16, TILE)
    biases = vectors_at(skip(weights, block.biases), np.int16, TILE)
    for tile in range(tiles):
        first = skip(weights, block.first + tile * width)
        dense_sums(sheet, tokens, PARTS * width, 2 * width, first, sums)
        for token in range(tokens):
            units = activate(sums[token], biases[tile], MOST_HIDDEN)
            by_tile[(token * PARTS + UNITS) * tiles + tile] = cast(units, np.int16)
    for tile in range(0, tiles, 2):
        second = skip(weights, block.second + tile * width // 2)
        for token in range(tokens):
            own = skip(by_tile, token * PARTS * tiles)
            one, other = _sparse_sums(skip(own, UNITS * tiles), width, second)
            own[tile] = _changed(own[tile], one, biases[tiles + tile])
            own[tile + 1] = _changed(own[tile + 1], other, biases[tiles + tile + 1])
