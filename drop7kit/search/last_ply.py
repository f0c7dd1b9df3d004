"""The last level of the tree, where nearly all the work is: moves go straight to the leaf."""

from typing import Any, NamedTuple

import numpy as np

from drop7kit.engine.cascade import ALIVE
from drop7kit.engine.constants import SIZE
from drop7kit.engine.move_lists import (
    FATE_BITS,
    POINTS_BITS,
    TOTALS,
    read,
    three_lists,
)
from drop7kit.search.nodes import NODE_ROWS, ONLY_COLUMN
from drop7kit.search.pruning import open_columns
from drop7kit.search.sampling import (
    MOST_MOVES,
    RESULT_ROW,
    chunk_of,
    moves_at_once,
    nodes_at_once,
    sample_moves,
    store_column_means,
    tally_next_discs,
)
from drop7kit.simd.calling import call_address
from drop7kit.simd.compiler import helper, kernel
from drop7kit.simd.lanes import (
    WORD_LANES,
    cast,
    lane_numbers,
    population,
    spread,
    view,
    where,
    which,
)
from drop7kit.simd.memory import Floats, Table, load, padded, store
from drop7kit.simd.packing import store_chosen

# The moves that pruning opens are few, so they are copied side by side into a *tray*. It has a
# node's own rows, its one column, where the node came from, and the move's value.
_PLACE, _VALUE = ONLY_COLUMN + 1, ONLY_COLUMN + 2
_TRAY_SHAPE = _VALUE + 1, MOST_MOVES + WORD_LANES


class Ply(NamedTuple):
    """What the nodes of the last ply share. The leaf and its parameters are addresses."""

    clock: int
    next_clock: int
    level_salt: int
    samples: int
    strata: int
    leaf: int
    parameters: int


@kernel(
    "boolean(uint64[:, ::1], uint64[:, ::1], int64, int64, UniTuple(int64, 7), float64,"
    " float64[:, ::1])"
)
def search_last_ply(
    list_memory: Table,
    nodes: Table,
    start: int,
    stop: int,
    shared: tuple[int, ...],
    death: float,
    out: Floats,
) -> bool:
    """Value the nodes from `start`, a multiple of the lanes, to `stop`.

    `shared` are the fields of a `Ply`. `out` has a row for each column, one for the best, or both.
    Returns whether all of the leaf's values were finite.
    """
    ply = Ply(*shared)
    for first in range(start, stop, nodes_at_once(ply.samples)):
        if not _search_chunk(list_memory, nodes, first, stop, ply, death, out):
            return False
    return True


def settle_last_ply(*arguments: Any) -> bool:
    """Settle the wanted nodes among them: see `pruning.py`.

    It takes what `search_last_ply` does, with the level's ceilings in `out`, and then its marks.
    """
    return bool(_settle_last_ply(*arguments, np.empty(_TRAY_SHAPE, np.uint64)))


@kernel(
    "boolean(uint64[:, ::1], uint64[:, ::1], int64, int64, UniTuple(int64, 7), float64,"
    " float64[:, ::1], uint8[:, ::1], uint64[:, ::1])"
)
def _settle_last_ply(
    list_memory: Table,
    nodes: Table,
    start: int,
    stop: int,
    shared: tuple[int, ...],
    death: float,
    values: Floats,
    marks: Table,
    tray: Table,
) -> bool:
    ply = Ply(*shared)
    found, room = tray[_VALUE:].view(np.float64), moves_at_once(ply.samples)
    node, has_any = start, False
    while node < stop:
        node, size = _list_moves(values, marks, node, stop, room, padded(tray))
        if size:
            for row in range(NODE_ROWS):
                for move in range(size):
                    tray[row, move] = nodes[row, tray[_PLACE, move]]
            if not _search_chunk(list_memory, tray, 0, size, ply, death, found):
                return False
            for move in range(size):
                values[tray[ONLY_COLUMN, move], tray[_PLACE, move]] = found[0, move]
            has_any = True
        if node >= stop and has_any:  # another round
            node, has_any = start, False
    return True


@helper
def _list_moves(
    values: Floats, marks: Table, node: int, stop: int, room: int, tray: Table
) -> tuple[int, int]:
    """Those of a round, from `node` on while there is room. Returns the next node, and how many."""
    size = 0
    while node < stop and size + SIZE * WORD_LANES <= room:
        columns, places = open_columns(values, marks, node), lane_numbers(WORD_LANES) + node
        for column in range(SIZE if which(columns != 0) else 0):
            lanes = which(columns & 1 << column != 0)
            store_chosen(tray, _PLACE, size, places, lanes)
            store(tray, ONLY_COLUMN, size, spread(column, np.uint64, WORD_LANES))
            size += population(lanes)
        node += WORD_LANES
    return node, size


@helper
def _search_chunk(
    list_memory: Table, nodes: Table, first: int, stop: int, ply: Ply, death: float, out: Floats
) -> bool:
    lists = three_lists(list_memory)
    outcomes, sheet = lists.settled, lists.spare
    chunk = chunk_of(nodes, first, stop, ply.level_salt, ply.samples, ply.strata)
    used = sample_moves(lists, chunk, ply.clock)
    tally_next_discs(outcomes, used, chunk, sheet)
    boards, results = outcomes.ctypes.data, sheet[RESULT_ROW].ctypes.data
    call_address(
        ply.leaf, (boards, outcomes.shape[1], used, ply.next_clock, ply.parameters, results)
    )
    is_finite = _add_points(outcomes, used, sheet, death)
    store_column_means(outcomes, used, chunk, sheet, out)
    return is_finite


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
