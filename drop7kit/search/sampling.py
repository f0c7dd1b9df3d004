"""Play every column of some nodes under every chance sample.

A move is the same in every sample until it reveals, so it forks only then. One that never does is
played once, as sample 0. The *outcomes* come as a list in no order, and a *grid* puts a number of
each back in its place:

    grid[sample, column x stride + node]       minus infinity where nothing was played
"""

from typing import NamedTuple

import numpy as np

from drop7kit.engine.board import load_board
from drop7kit.engine.cascade import ALIVE, Chance, Lengths, finish, land
from drop7kit.engine.constants import SIZE
from drop7kit.engine.draws import REVEAL_DOMAIN, SAMPLED_DISC_DOMAIN, Strata, draw_disc
from drop7kit.engine.move_lists import (
    CAPACITY,
    FATE_BITS,
    LIST_ROWS,
    MOVE_BITS,
    ORIGIN,
    REVEALS_BITS,
    SAMPLE_BITS,
    TOTALS,
    Lists,
    lanes_before,
    read,
)
from drop7kit.engine.moves import DISC_ROW
from drop7kit.leaves.leaf import TALLY
from drop7kit.search.nodes import position_seed
from drop7kit.simd.compiler import helper
from drop7kit.simd.lanes import (
    BYTE_LANES,
    WORD_LANES,
    Lanes,
    cast,
    lane_numbers,
    maximum,
    spread,
    where,
)
from drop7kit.simd.memory import Table, load, padded, store

NOT_PLAYED = -np.inf
# Once the moves are played, the other two lists are free. These are rows of the spare one, `work`.
VALUE, PLACE, DRAWN, GRID = range(4)


class Chunk(NamedTuple):
    """The nodes that are played together."""

    nodes: Table
    first: int
    size: int
    level_salt: int
    strata: Strata
    stride: int


@helper
def nodes_at_once(strata: int) -> int:
    """A power of two: as many as fit if every move forks, and few enough to stay in the cache."""
    count = 128
    while count * SIZE * strata > CAPACITY:
        count //= 2
    return count


@helper
def sample_moves(lists: Lists, chunk: Chunk, clock: int) -> int:
    """Returns the number of outcomes, which are in `lists.settled`. Empty boards follow them."""
    lengths = Lengths(0, 0)
    for node in range(0, chunk.size, WORD_LANES):
        at, in_use = chunk.first + node, lanes_before(chunk.size, node)
        board, disc = load_board(chunk.nodes, at), load(chunk.nodes, DISC_ROW, at, WORD_LANES)
        key = position_seed(chunk.nodes, at, chunk.level_salt) ^ REVEAL_DOMAIN
        for column in range(SIZE):
            origin = (
                lane_numbers(WORD_LANES) + (column * chunk.stride + node) << MOVE_BITS.shift
            ) + key
            lengths = land(lists, lengths, board, disc, column, origin, in_use, None)
    used = finish(lists, lengths, clock, Chance(chunk.strata, 0, True), None)
    for row in range(LIST_ROWS):
        store(lists.settled, row, used, spread(0, np.uint64, BYTE_LANES))
    return used


@helper
def next_discs(chunk: Chunk, node: int, sample: int) -> Lanes:
    """The disc that follows any move of these nodes in one sample."""
    key = position_seed(chunk.nodes, chunk.first + node, chunk.level_salt) ^ SAMPLED_DISC_DOMAIN
    return draw_disc(key, key & 0, spread(sample, np.uint32, WORD_LANES), chunk.strata)


@helper
def tally_next_discs(outcomes: Table, used: int, chunk: Chunk, work: Table) -> None:
    """Fill in row TALLY, as a leaf reads it. A move that revealed has its own sample's next disc,
    and any other stands for all the samples.

    Row DRAWN holds the nodes' tallies in blocks: of each sample, of all together, and of none.
    """
    strata, stride = chunk.strata.number, chunk.stride
    for node in range(0, chunk.size, WORD_LANES):
        every = none = spread(0, np.uint64, WORD_LANES)
        for sample in range(strata):
            tally = 1 << cast(8 * (next_discs(chunk, node, sample) - 1), np.uint64)
            store(work, DRAWN, sample * stride + node, tally)
            every += tally
        store(work, DRAWN, strata * stride + node, every)
        store(work, DRAWN, (strata + 1) * stride + node, none)
    for at in range(0, used, WORD_LANES):
        totals, origin = (
            load(outcomes, TOTALS, at, WORD_LANES),
            load(outcomes, ORIGIN, at, WORD_LANES),
        )
        block = where(read(totals, REVEALS_BITS) != 0, read(origin, SAMPLE_BITS), strata)
        block = where(read(totals, FATE_BITS) == ALIVE, block, strata + 1)
        store(work, PLACE, at, block * (stride & 0xFFFF) + (read(origin, MOVE_BITS) & stride - 1))
    for at in range(used):
        outcomes[TALLY, at] = work[DRAWN, work[PLACE, at]]


@helper
def arrange(outcomes: Table, used: int, chunk: Chunk, work: Table) -> None:
    """Put each outcome's number, from row VALUE, in its place in row GRID."""
    values, row = padded(work.view(np.float64)), SIZE * chunk.stride
    for start in range(0, row * chunk.strata.number, chunk.stride):
        for node in range(0, chunk.size, WORD_LANES):
            store(values, GRID, start + node, spread(NOT_PLAYED, np.float64, WORD_LANES))
    for start in range(0, used, WORD_LANES):
        origin = load(outcomes, ORIGIN, start, WORD_LANES)
        store(
            work, PLACE, start, read(origin, SAMPLE_BITS) * (row & 0xFFFF) + read(origin, MOVE_BITS)
        )
    for at in range(used):
        work[GRID, work[PLACE, at]] = work[VALUE, at]


@helper
def store_column_means(outcomes: Table, used: int, chunk: Chunk, work: Table, out: Table) -> None:
    """From the outcomes' worths in row VALUE to each column's value, or to the best alone."""
    arrange(outcomes, used, chunk, work)
    values = padded(work.view(np.float64))
    for node in range(0, chunk.size, WORD_LANES):
        best = spread(-np.inf, np.float64, WORD_LANES)
        for column in range(SIZE):
            move = column * chunk.stride + node
            total = first = last = load(values, GRID, move, WORD_LANES)
            for sample in range(1, chunk.strata.number):
                last = load(values, GRID, sample * SIZE * chunk.stride + move, WORD_LANES)
                total += last
            value = where(last == NOT_PLAYED, first, total / chunk.strata.number)
            best = maximum(best, value)
            if len(out) == SIZE:
                store(out, column, chunk.first + node, value)
        if len(out) == 1:
            store(out, 0, chunk.first + node, best)
