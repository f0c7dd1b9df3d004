"""The last level of the tree, where nearly all the work is: moves go straight to the leaf."""

import numpy as np

from drop7kit.engine.cascade import ALIVE
from drop7kit.engine.move_lists import (
    FATE_BITS,
    POINTS_BITS,
    TOTALS,
    read,
    three_lists,
)
from drop7kit.search.sampling import (
    RESULT_ROW,
    chunk_of,
    nodes_at_once,
    sample_moves,
    store_column_means,
    tally_next_discs,
)
from drop7kit.simd.calling import call_address
from drop7kit.simd.compiler import helper, kernel
from drop7kit.simd.lanes import WORD_LANES, cast, lane_numbers, spread, view, where, which
from drop7kit.simd.memory import Floats, Table, load, padded, store


@kernel(
    "boolean(uint64[:, ::1], uint64[:, ::1], int64, int64, int64, int64, int64, int64, int64,"
    " float64, int64, int64, float64[:, ::1])"
)
def search_last_ply(
    list_memory: Table,
    nodes: Table,
    start: int,
    stop: int,
    clock: int,
    next_clock: int,
    level_salt: int,
    samples: int,
    strata: int,
    terminal_utility: float,
    leaf: int,
    parameters: int,
    out: Floats,
) -> bool:
    """Value the nodes from `start`, a multiple of the lanes, to `stop`.

    `out` has a row for each column, or one row for the best. Returns whether all of the
    leaf's values were finite.
    """
    lists = three_lists(list_memory)
    outcomes, sheet = lists.settled, lists.spare
    for first in range(start, stop, nodes_at_once(samples)):
        chunk = chunk_of(nodes, first, stop, level_salt, samples, strata)
        used = sample_moves(lists, chunk, clock)
        tally_next_discs(outcomes, used, chunk, sheet)
        boards, results = outcomes.ctypes.data, sheet[RESULT_ROW].ctypes.data
        call_address(leaf, (boards, list_memory.shape[1], used, next_clock, parameters, results))
        if not _add_points(outcomes, used, sheet, terminal_utility):
            return False
        store_column_means(outcomes, used, chunk, sheet, out)
    return True


@helper
def _add_points(outcomes: Table, used: int, sheet: Table, terminal_utility: float) -> bool:
    """Turn each leaf value into the sample's worth. Returns whether they are all finite."""
    values, faults = padded(sheet.view(np.float64)), spread(0, np.uint64, WORD_LANES)
    for at in range(0, used, WORD_LANES):
        totals = load(outcomes, TOTALS, at, WORD_LANES)
        is_alive = (read(totals, FATE_BITS) == ALIVE) & (lane_numbers(WORD_LANES) < used - at)
        future = where(is_alive, load(values, RESULT_ROW, at, WORD_LANES), terminal_utility)
        faults |= view(future - future, np.uint64)  # all zero bits, unless infinite or NaN
        store(values, RESULT_ROW, at, future + cast(read(totals, POINTS_BITS), np.float64))
    return not which(faults != 0)
