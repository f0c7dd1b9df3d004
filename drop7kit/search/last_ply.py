"""The last level of the tree, where nearly all the work is: moves go straight to the leaf."""

import numpy as np
from numba.cpython.unsafe.numbers import trailing_zeros

from drop7kit.engine.board import SIZE
from drop7kit.engine.compiler import helper, kernel
from drop7kit.engine.draws import Strata, load_bits, prepare_strata
from drop7kit.engine.lanes import (
    WORD_LANES,
    Lanes,
    cast,
    lane_numbers,
    maximum,
    spread,
    view,
    where,
    which,
)
from drop7kit.engine.memory import Table, load, padded, store
from drop7kit.engine.moves import ALIVE, FATE, ILLEGAL, POINTS, REVEALS, SAMPLE
from drop7kit.leaves.leaf import TALLY, call_leaf
from drop7kit.search.sampling import (
    MORE,
    VALUE,
    next_disc,
    nodes_at_once,
    sample_moves,
    whole_lanes,
)


@kernel(
    "int64(uint64[:, ::1], uint64[:, ::1], int64, int64, int64, int64, int64, int64,"
    " float64, int64, int64, float64[:, ::1])"
)
def search_last_ply(
    table: Table,
    nodes: Table,
    start: int,
    stop: int,
    clock: int,
    next_clock: int,
    level_salt: int,
    strata_number: int,
    terminal_utility: float,
    leaf: int,
    parameters: int,
    out: Table,
) -> int:
    """Value the nodes from `start`, a multiple of the lanes, to `stop`.

    `out` has a row for each column, or one row for the best. Returns 0, or, if the leaf gave
    something other than a finite number, how many boards of `moves` it was given.
    """
    strata, step = prepare_strata(strata_number), nodes_at_once(strata_number)
    moves, values = padded(table), padded(table.view(np.float64))
    for first in range(start, stop, step):
        count = min(step, stop - first)
        used = sample_moves(moves, nodes, first, count, clock, level_salt, strata, False)
        _tally_next_discs(moves, count, used, strata)
        results = table[VALUE].ctypes.data
        call_leaf(leaf, table.ctypes.data, table.shape[1], used, next_clock, parameters, results)
        if not _add_points(moves, values, used, terminal_utility):
            return used
        store_column_means(moves, values, first, count, strata_number, out)
    return 0


@helper
def _tally_of(disc: Lanes) -> Lanes:
    return 1 << cast(8 * (disc - 1), np.uint64)


@helper
def _store_tally(moves: Table, at: int, tally: Lanes) -> None:
    store(moves, TALLY, at, where(load(moves, FATE, at, WORD_LANES) == ALIVE, tally, 0))


@helper
def _tally_next_discs(moves: Table, count: int, used: int, strata: Strata) -> None:
    """A move that revealed has its own sample's next disc. Any other stands for all the samples."""
    stride, first_sample = whole_lanes(count), spread(0, np.uint32, WORD_LANES)
    for node in range(0, stride, WORD_LANES):
        own = every = _tally_of(next_disc(moves, node, first_sample, strata))
        for sample in range(1, strata.number):
            every += _tally_of(next_disc(moves, node, first_sample + sample, strata))
        in_use = lane_numbers(WORD_LANES) < count - node
        for column in range(SIZE):
            at = column * stride + node
            tally = where(load(moves, REVEALS, at, WORD_LANES) != 0, own, every)
            _store_tally(moves, at, where(in_use, tally, 0))
    for at in range(SIZE * stride, used, WORD_LANES):
        disc = next_disc(moves, at, load_bits(moves, SAMPLE, at), strata)
        _store_tally(moves, at, where(lane_numbers(WORD_LANES) < used - at, _tally_of(disc), 0))


@helper
def _add_points(moves: Table, values: Table, used: int, terminal_utility: float) -> bool:
    """Turn each leaf value into the sample's worth. Returns whether they are all finite."""
    faults = spread(0, np.uint64, WORD_LANES)
    for at in range(0, used, WORD_LANES):
        is_alive = load(moves, TALLY, at, WORD_LANES) != 0
        future = where(is_alive, load(values, VALUE, at, WORD_LANES), terminal_utility)
        faults |= view(future - future, np.uint64)  # all zero bits, unless infinite or NaN
        store(values, VALUE, at, future + cast(load(moves, POINTS, at, WORD_LANES), np.float64))
    return not which(faults != 0)


@helper
def store_column_means(
    moves: Table, values: Table, first: int, count: int, strata: int, out: Table
) -> None:
    """From the samples' worths in row VALUE to each column's value, or to the best alone."""
    stride = whole_lanes(count)
    _average_samples(moves, values, count, strata)
    for node in range(0, stride, WORD_LANES):
        best = spread(-np.inf, np.float64, WORD_LANES)
        for column in range(SIZE):
            at = column * stride + node
            is_legal = load(moves, FATE, at, WORD_LANES) != ILLEGAL
            value = where(is_legal, load(values, VALUE, at, WORD_LANES), -np.inf)
            best = maximum(best, value)
            if len(out) == SIZE:
                store(out, column, first + node, value)
        if len(out) == 1:
            store(out, 0, first + node, best)


@helper
def _average_samples(moves: Table, values: Table, count: int, strata: int) -> None:
    """Leave the mean over its samples in the place of each move that revealed."""
    stride = whole_lanes(count)
    for column in range(SIZE):
        for block in range(0, stride, WORD_LANES):
            at = column * stride + block
            in_use = lane_numbers(WORD_LANES) < count - block
            revealing = which((load(moves, REVEALS, at, WORD_LANES) != 0) & in_use)
            while revealing:
                move = at + trailing_zeros(revealing)
                revealing &= revealing - 1
                total, more = values[VALUE, move], moves[MORE, move]
                for sample in range(np.uint64(strata - 1)):
                    total += values[VALUE, more + sample]
                values[VALUE, move] = total / strata
