"""The last level of the tree, where nearly all the work is: moves go straight to the leaf."""

from typing import Any, NamedTuple

import numpy as np

from drop7kit.engine.cascade import ALIVE
from drop7kit.engine.constants import SIZE
from drop7kit.engine.move_lists import (
    FATE_BITS,
    POINTS_BITS,
    TOTALS,
    lanes_before,
    read,
    three_lists,
)
from drop7kit.search.nodes import NODE_ROWS, OPEN_COLUMNS
from drop7kit.search.pruning import BEST, OPENED, WANTED, contenders
from drop7kit.search.sampling import (
    MOST_NODES,
    RESULT_ROW,
    chunk_of,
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

# Wanted nodes are few, so a chunk of them is copied side by side, into a *tray*. After a node's own
# rows, it has where the node came from, the columns opened so far, and two sets of their values.
_PLACE, _OPENED, _KNOWN = range(OPEN_COLUMNS + 1, OPEN_COLUMNS + 4)
_FOUND = _KNOWN + SIZE
_TRAY_SHAPE = _FOUND + SIZE, MOST_NODES + WORD_LANES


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
    """As `search_last_ply`, with the level's marks after its values, which hold ceilings."""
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
    known, found = padded(tray[_KNOWN:_FOUND].view(np.float64)), tray[_FOUND:].view(np.float64)
    while start < stop:
        start, size = _list_wanted(marks, start, stop, nodes_at_once(ply.samples), padded(tray))
        for at, node in enumerate(tray[_PLACE, :size]):
            for row in range(NODE_ROWS):
                tray[row, at] = nodes[row, node]
            for column in range(SIZE):
                known[column, at] = values[column, node]
            tray[_OPENED, at] = 0
        while _open_contenders(known, size, padded(tray)):
            if not _search_chunk(list_memory, tray, 0, size, ply, death, found):
                return False
            _learn(padded(found), size, padded(tray), known)
        for at, node in enumerate(tray[_PLACE, :size]):
            best = -np.inf
            for column in range(SIZE):
                best = max(best, known[column, at])
            values[BEST, node], marks[OPENED, node] = best, 1
    return True


@helper
def _list_wanted(marks: Table, start: int, stop: int, room: int, tray: Table) -> tuple[int, int]:
    """Those not yet settled, while there is room. Returns where to go on, and how many."""
    size = 0
    while start < stop and size + WORD_LANES <= room:
        is_wanted = load(marks, WANTED, start, WORD_LANES) != 0
        taken = which(is_wanted & (load(marks, OPENED, start, WORD_LANES) == 0))
        store_chosen(tray, _PLACE, size, lane_numbers(WORD_LANES) + start, taken)
        start, size = start + WORD_LANES, size + population(taken)
    return start, size


@helper
def _open_contenders(known: Floats, size: int, tray: Table) -> int:
    """Not 0 if there are any."""
    lanes = 0
    for at in range(0, size, WORD_LANES):
        opened = load(tray, _OPENED, at, WORD_LANES)
        columns = contenders(known, at, opened)
        store(tray, OPEN_COLUMNS, at, columns)
        store(tray, _OPENED, at, opened | columns)
        lanes |= which(columns != 0) & lanes_before(size, at)
    return lanes


@helper
def _learn(found: Floats, size: int, tray: Table, known: Floats) -> None:
    """Replace the ceilings of the columns that were just played."""
    for at in range(0, size, WORD_LANES):
        columns = load(tray, OPEN_COLUMNS, at, WORD_LANES)
        for column in range(SIZE):
            new, old = load(found, column, at, WORD_LANES), load(known, column, at, WORD_LANES)
            store(known, column, at, where(columns & 1 << column != 0, new, old))


@helper
def _search_chunk(
    list_memory: Table, nodes: Table, first: int, stop: int, ply: Ply, death: float, out: Floats
) -> bool:
    lists = three_lists(list_memory)
    outcomes, sheet = lists.settled, lists.spare
    chunk = chunk_of(nodes, first, stop, ply.level_salt, ply.samples, ply.strata)
    used = sample_moves(lists, chunk, ply.clock)
    tally_next_discs(outcomes, used, chunk, sheet)
    boards, width, results = (
        outcomes.ctypes.data,
        list_memory.shape[1],
        sheet[RESULT_ROW].ctypes.data,
    )
    call_address(ply.leaf, (boards, width, used, ply.next_clock, ply.parameters, results))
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
