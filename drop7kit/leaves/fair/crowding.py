"""The twelve features that only count cells and heights, in byte lanes.

Each is summed in whole numbers and weighed once, so that equal counts give equal bits. The slow
twin is `fair_features` in tests/plain/leaf.py.
"""

import numpy as np

from drop7kit.engine.constants import SIZE
from drop7kit.leaves.columns import Columns
from drop7kit.leaves.fair.rise_aware import rise_nearness
from drop7kit.leaves.fair.weights import INDEX
from drop7kit.simd.compiler import helper
from drop7kit.simd.lanes import (
    BYTE_LANES,
    Lanes,
    cast,
    count_bits,
    maximum,
    minimum,
    spread,
    unroll_loops_above,
    where,
)
from drop7kit.simd.lookup import bit_weigher, lookup
from drop7kit.simd.memory import Floats, Scratch

_ELEVATIONS = range(1, SIZE + 1)
_HIGH_ROWS = 0b1110000

# Each of these is for one column, and fits a byte.
_squared_elevations = bit_weigher(e * e for e in _ELEVATIONS)
_low_number_risk = bit_weigher(max(e - 2, 0) ** 2 for e in _ELEVATIONS)
_load = lookup(sum(e * e for e in range(height + 1)) for height in range(SIZE + 1))
_sixth_of_cube = lookup((height**3 - height) // 6 for height in range(SIZE + 1))  # less the height


@helper
def crowding_value(
    columns: Columns, tallies: Scratch, moves_until_rise: int, weights: Floats, real: type
) -> Lanes:
    """In lanes of the type `real`."""
    return (
        _height_features(columns.heights, moves_until_rise, weights, real)
        + _disc_features(columns, weights, real)
        + _cover_altitude_features(columns, moves_until_rise, weights, real)
        + weights[INDEX.next_disc_vertical_options]
        * _vertical_options(columns.heights, tallies, real)
    )


@helper
def _height_features(heights: Scratch, moves_until_rise: int, weights: Floats, real: type) -> Lanes:
    discs = open_columns = tallest = roughness = spread(0, np.uint8, BYTE_LANES)
    sixths = load = spread(0, np.uint16, BYTE_LANES)
    for column in range(SIZE):
        height = heights[column]
        open_columns += height < SIZE
        tallest = maximum(tallest, height)
        if column > 0:
            beside = heights[column - 1]
            roughness += maximum(height, beside) - minimum(height, beside)
        discs += height
        sixths += _sixth_of_cube(height)
        load += _load(height)
    unroll_loops_above()
    danger = maximum(tallest, 4) - 4
    return (
        weights[INDEX.open_columns] * cast(open_columns, real)
        + weights[INDEX.height_load] * cast(load, real)
        + weights[INDEX.danger_height_squared] * cast(danger * danger, real)
        + weights[INDEX.roughness] * cast(roughness, real)
        + weights[INDEX.rise_pressure] / moves_until_rise * cast(6 * sixths + discs, real)
    )


@helper
def _disc_features(columns: Columns, weights: Floats, real: type) -> Lanes:
    discs = covers = cracked = high_lows = spread(0, np.uint8, BYTE_LANES)
    low_risk = spread(0, np.uint16, BYTE_LANES)
    for column in range(SIZE):
        ones, eights = columns.ones[column], columns.eights[column]
        lows = (ones ^ columns.twos[column]) & ~(columns.fours[column] | eights)
        discs += columns.heights[column]
        covers += count_bits(eights)
        cracked += count_bits(eights & ones)
        high_lows += count_bits(lows & _HIGH_ROWS)
        low_risk += _low_number_risk(lows)
    unroll_loops_above()
    return (
        weights[INDEX.solid_cells] * cast(covers - cracked, real)
        + weights[INDEX.cracked_cells] * cast(cracked, real)
        + weights[INDEX.numbered_cells] * cast(discs - covers, real)
        + weights[INDEX.high_low_numbers] * cast(high_lows, real)
        + weights[INDEX.low_number_height_risk] * cast(low_risk, real)
    )


@helper
def _cover_altitude_features(
    columns: Columns, moves_until_rise: int, weights: Floats, real: type
) -> Lanes:
    """covered_height_risk, and the two rise-aware features that weigh the same sums otherwise."""
    edge_solid = edge_cracked = inner_solid = inner_cracked = spread(0, np.uint16, BYTE_LANES)
    for column in range(SIZE):
        ones, eights = columns.ones[column], columns.eights[column]
        solid = _squared_elevations(eights & ~ones)
        cracked = _squared_elevations(eights & ones)
        if column == 0 or column == SIZE - 1:
            edge_solid, edge_cracked = edge_solid + solid, edge_cracked + cracked
        else:
            inner_solid, inner_cracked = inner_solid + solid, inner_cracked + cracked
    unroll_loops_above()

    # x 0.72 = 18 / 25 if cracked, and x 1.65 = 33 / 20 on an edge.
    edge = cast(25 * edge_solid + 18 * edge_cracked, np.uint32)
    inner = cast(25 * inner_solid + 18 * inner_cracked, np.uint32)
    value = weights[INDEX.covered_height_risk] / 500 * cast(33 * edge + 20 * inner, real)

    debt_weight = weights[INDEX.cover_altitude_debt] + weights[
        INDEX.imminent_cover_altitude_debt
    ] * rise_nearness(moves_until_rise)
    if debt_weight:
        # x 0.65 = 13 / 20 if cracked, and x 1.3 = 13 / 10 on an edge.
        edge = cast(20 * edge_solid + 13 * edge_cracked, np.uint32)
        inner = cast(20 * inner_solid + 13 * inner_cracked, np.uint32)
        value += debt_weight / 200 * cast(13 * edge + 10 * inner, real)
    return value


@helper
def _vertical_options(heights: Scratch, tallies: Scratch, real: type) -> Lanes:
    """Columns that the next disc would fill to its own value: the mean over the tallied discs."""
    options = discs = spread(0, np.uint8, BYTE_LANES)  # at most 7 x 32
    for height in range(SIZE):
        discs += tallies[height]
        for column in range(SIZE):
            options = where(heights[column] == height, options + tallies[height], options)
    unroll_loops_above()
    return cast(options, real) / cast(maximum(discs, 1), real)
