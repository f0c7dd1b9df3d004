"""The fair leaf, compiled. It works in bytes for as long as it can, and then in doubles."""

import numpy as np
from numba import carray

from drop7kit.engine.board import load_board
from drop7kit.leaves.columns import load_columns, new_columns, transpose
from drop7kit.leaves.fair.crowding import crowding_value
from drop7kit.leaves.fair.potential import GRID, find_places, forget, potential_value
from drop7kit.leaves.fair.readiness import RECORDS, find_readiness
from drop7kit.leaves.fair.rise_aware import rise_aware_value
from drop7kit.leaves.fair.weights import FAIR_WEIGHTS, FEATURES
from drop7kit.leaves.leaf import LEAF_ROWS, LEAF_SIGNATURE, TALLY
from drop7kit.leaves.rows import CELLS
from drop7kit.simd.compiler import callback
from drop7kit.simd.lanes import BYTE_LANES, WORD_LANES, spread
from drop7kit.simd.memory import load, padded, pointer_to, scratch, some_lanes, store

_FAIR_FEATURES, _ALL_FEATURES = len(FAIR_WEIGHTS), len(FEATURES)


@callback(LEAF_SIGNATURE)
def fair_leaf(table_at: int, width: int, count: int, clock: int, weights_at: int, out: int) -> None:
    table = padded(carray(table_at, (LEAF_ROWS, width), np.uint64))
    weights = carray(pointer_to(weights_at), _ALL_FEATURES, np.float64)
    values = padded(carray(out, (1, width), np.float64))
    is_rise_aware = False
    for feature in range(_FAIR_FEATURES, _ALL_FEATURES):
        is_rise_aware |= weights[feature] != 0

    columns = new_columns()
    tallies = scratch(np.uint8, BYTE_LANES, 8)
    records = scratch(np.uint16, BYTE_LANES, RECORDS)
    crowding = scratch(np.float64, BYTE_LANES, 1)
    overshot = scratch(np.uint8, BYTE_LANES, CELLS)
    stuck = scratch(np.float64, WORD_LANES, GRID)
    for cell in range(GRID):
        stuck[cell] = spread(1, np.float64, WORD_LANES)

    for start in range(0, count, BYTE_LANES):
        places = find_places(table, start)
        load_columns(table, start, columns)
        transpose(table, TALLY, start, tallies)
        crowding[0] = crowding_value(columns, tallies, clock, weights, np.float64)
        find_readiness(columns, places.numbers, records, overshot)
        for lane in range(0, min(BYTE_LANES, count - start), WORD_LANES):
            board = load_board(table, start + lane)
            value = some_lanes(crowding, 0, lane, WORD_LANES)
            value += potential_value(board, places, records, overshot, lane, stuck, weights)
            if is_rise_aware:
                tally = load(table, TALLY, start + lane, WORD_LANES)
                value += rise_aware_value(board, tally, clock, weights)
            store(values, 0, start + lane, value)
        forget(stuck, places.numbers)
