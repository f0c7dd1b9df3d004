"""Play every column of some nodes under every chance sample.

A move that reveals nothing ends the same way in every sample, so it is played once. The table of
moves is laid out for that:

    | column 0 of each node | ... | column 6 | samples 1, 2, ... of the moves that revealed |
      sample 0, in blocks of `stride` moves    row MORE of a move says where its own begin
"""

import threading

import numpy as np
from numba.cpython.unsafe.numbers import trailing_zeros

from drop7kit.engine.board import PLANES, SIZE, load_board
from drop7kit.engine.compiler import helper
from drop7kit.engine.draws import REVEAL_DOMAIN, SAMPLED_DISC_DOMAIN, Strata, draw_disc, load_bits
from drop7kit.engine.lanes import WORD_LANES, Lanes, lane_numbers, spread, which
from drop7kit.engine.memory import Table, aligned_table, load, store
from drop7kit.engine.moves import (
    COLUMN,
    DISC,
    KEY,
    MOVE_ROWS,
    REVEALS,
    SAMPLE,
    Source,
    play_from_table,
    play_lanes,
    store_outcome,
)
from drop7kit.search.nodes import position_seed

MORE = MOVE_ROWS
VALUE = MORE + 1
_CAPACITY = 8192
# The spare columns take the overhang of the last lanes, and stagger the rows in the cache.
_WIDTH = _CAPACITY + 136

_per_thread = threading.local()


def thread_moves() -> Table:
    """This thread's table of moves, which every search on the thread reuses."""
    if not hasattr(_per_thread, "moves"):
        _per_thread.moves = aligned_table(VALUE + 1, _WIDTH)
    moves: Table = _per_thread.moves
    return moves


@helper
def nodes_at_once(strata: int) -> int:
    """As many as fit the table even if every move reveals, and few enough to stay in the cache."""
    return min(_CAPACITY // (SIZE * strata) // WORD_LANES * WORD_LANES, 128)


@helper
def whole_lanes(count: int) -> int:
    return (count + WORD_LANES - 1) // WORD_LANES * WORD_LANES


@helper
def sample_moves(
    moves: Table,
    nodes: Table,
    first: int,
    count: int,
    clock: int,
    level_salt: int,
    strata: Strata,
    every_count: bool,
) -> int:
    """Play `count` nodes from `first`, in blocks of whole lanes. Returns the moves used."""
    stride = whole_lanes(count)
    for node in range(0, stride, WORD_LANES):
        board, disc = load_board(nodes, first + node), load(nodes, DISC, first + node, WORD_LANES)
        key = position_seed(nodes, first + node, level_salt) ^ REVEAL_DOMAIN
        store(moves, KEY, node, key)
        source = Source(key, key & 0, strata, 0)
        for column in range(SIZE):
            outcome = play_lanes(board, disc, column, clock, source, None)
            store_outcome(moves, column * stride + node, outcome, every_count)

    used = _add_other_samples(moves, nodes, first, count, strata.number)
    for start in range(SIZE * stride, used, WORD_LANES):
        outcome = play_from_table(moves, start, clock, strata, 0, None)
        store_outcome(moves, start, outcome, every_count)
    return used


@helper
def _add_other_samples(moves: Table, nodes: Table, first: int, count: int, strata: int) -> int:
    stride = whole_lanes(count)
    used = SIZE * stride
    for column in range(SIZE):
        for block in range(0, stride, WORD_LANES):
            in_use = lane_numbers(WORD_LANES) < count - block
            reveals = load(moves, REVEALS, column * stride + block, WORD_LANES)
            revealing = which((reveals != 0) & in_use)
            while revealing:
                node = block + trailing_zeros(revealing)
                revealing &= revealing - 1
                move = column * stride + node
                moves[MORE, move] = used
                # Whole vectors are written; the next move overwrites what is too much.
                for sample in range(1, strata, 8):
                    at = used + sample - 1
                    for row in range(PLANES + 1):
                        store(moves, row, at, spread(nodes[row, first + node], np.uint64, 8))
                    store(moves, KEY, at, spread(moves[KEY, node], np.uint64, 8))
                    store(moves, SAMPLE, at, lane_numbers(8) + sample)
                    store(moves, COLUMN, at, spread(column, np.uint64, 8))
                used += strata - 1
    return used


@helper
def outcome_of(moves: Table, move: int, sample: int) -> int | np.int64:
    """Where in the table one sample of a move was played."""
    if sample and moves[REVEALS, move]:
        return np.int64(moves[MORE, move]) + sample - 1
    return move


@helper
def next_disc(moves: Table, start: int, sample: Lanes, strata: Strata) -> Lanes:
    """The disc that follows a move in one of its samples. Column 0's moves stand for all seven."""
    key = load_bits(moves, KEY, start) ^ (REVEAL_DOMAIN ^ SAMPLED_DISC_DOMAIN)
    return draw_disc(key, key & 0, sample, strata)
