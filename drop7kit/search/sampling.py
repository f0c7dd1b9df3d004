"""Play every column of some nodes under every chance sample.

The slow twin is `sampled_step` in tests/plain/search.py, called in a loop. Here a move is played
only once for as long as its samples agree: it *forks* into them at its first reveal, and one that
never reveals stays sample 0. So the *outcomes* come as a list in no order, and a *grid* puts each
one's result back in its place, at [sample, column x stride + node].

Take one node and three strata, where only column 1 reveals and column 2 is full:

    outcomes, as (column, sample)    (0, 0)  (1, 0)  (1, 2)  (1, 1)
    their results                      10      20      60      40

    grid       column 0   column 1   column 2
    sample 0      10         20         -          - is NOT_PLAYED
    sample 1       -         40         -
    sample 2       -         60         -
    value         10         40     -infinity      the mean, or sample 0 if it never forked
"""

from typing import NamedTuple

import numpy as np

from drop7kit.engine.board import load_board
from drop7kit.engine.cascade import ALIVE, Chance, Lengths, finish, land
from drop7kit.engine.constants import SIZE
from drop7kit.engine.draws import (
    REVEAL_DOMAIN,
    SAMPLED_DISC_DOMAIN,
    Strata,
    draw_disc,
    prepare_strata,
)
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
from drop7kit.leaves.leaf import TALLY, tally_of
from drop7kit.search.nodes import ONLY_COLUMN, position_seed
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
from drop7kit.simd.memory import Floats, Table, align_stack, load, padded, store

NOT_PLAYED = -np.inf
MOST_SAMPLES = 72  # so that the moves of the widest vector of nodes fit in a list
MOST_NODES, MOST_MOVES = 256, 1024  # in a chunk
# Once the moves are played, the cascade's spare list serves as a *sheet* of working figures.
(
    RESULT_ROW,  # by outcome: what the caller wants put on the grid
    GRID_ROW,
    HASH_ROW,  # by outcome, for merging.py
    BOARD_NUMBER_ROW,  # likewise
    _TALLIES_ROW,  # see `tally_next_discs`
    _PLACE_ROW,  # by outcome: an index that one loop works out in lanes, and the next follows
) = range(6)


class Chunk(NamedTuple):
    """The nodes that are played together."""

    nodes: Table
    first: int
    size: int
    level_salt: int
    samples: Strata  # of a move's reveals
    strata: Strata  # of its next disc, which sample s takes from stratum s mod their number
    stride: int  # the nodes that a whole chunk has
    columns: int  # that each node plays: all of them, or its ONLY_COLUMN


@helper
def chunk_of(
    nodes: Table, first: int, stop: int, level_salt: int, samples: int, strata: int
) -> Chunk:
    columns = 1 if len(nodes) > ONLY_COLUMN else SIZE
    stride = moves_at_once(samples) if columns == 1 else nodes_at_once(samples)
    draws = prepare_strata(samples), prepare_strata(strata)
    return Chunk(nodes, first, min(stride, stop - first), level_salt, *draws, stride, columns)


@helper
def moves_at_once(samples: int) -> int:
    """`nodes_at_once`, for nodes that play only one column. It is at least 128."""
    return MOST_MOVES // MOST_NODES * nodes_at_once(samples)


@helper
def nodes_at_once(samples: int) -> int:
    """A power of two: as many as fit if every move forks, and few enough to stay in the cache."""
    count = MOST_NODES
    while count * SIZE * samples > CAPACITY:
        count //= 2
    return count


@helper
def sample_moves(lists: Lists, chunk: Chunk, clock: int) -> int:
    """Returns the number of outcomes, which are in `lists.settled`. Empty boards follow them."""
    align_stack()
    lengths = Lengths(0, 0)
    for node in range(0, chunk.size, WORD_LANES):
        at, in_use = chunk.first + node, lanes_before(chunk.size, node)
        board, disc = load_board(chunk.nodes, at), load(chunk.nodes, DISC_ROW, at, WORD_LANES)
        key = position_seed(chunk.nodes, at, chunk.level_salt) ^ REVEAL_DOMAIN
        for column in range(chunk.columns):
            move = lane_numbers(WORD_LANES) + (column * chunk.stride + node)
            origin = (move << MOVE_BITS.shift) + key  # as sample 0: see engine/move_lists.py
            played = spread(column, np.uint64, WORD_LANES)
            if chunk.columns == 1:
                played = load(chunk.nodes, ONLY_COLUMN, at, WORD_LANES)
            lengths = land(lists, lengths, board, disc, played, origin, in_use, None)
    chance = Chance(chunk.samples, first_event=0, forks=True)
    used = finish(lists, lengths, clock, chance, None, None, None)  # a search keeps no records
    for row in range(LIST_ROWS):
        store(lists.settled, row, used, spread(0, np.uint64, BYTE_LANES))
    return used


@helper
def next_disc_keys(chunk: Chunk, node: int) -> Lanes:
    return position_seed(chunk.nodes, chunk.first + node, chunk.level_salt) ^ SAMPLED_DISC_DOMAIN


@helper
def next_discs(chunk: Chunk, key: Lanes, sample: int) -> Lanes:
    """The disc that follows, in one sample, any move of the nodes that have these keys."""
    stratum = sample if sample < chunk.strata.number else sample % chunk.strata.number
    return draw_disc(key, key & 0, spread(stratum, np.uint32, WORD_LANES), chunk.strata)


@helper
def _small(number: int) -> int:
    """The same number, but LLVM now knows that a quick 32-bit multiplication will do."""
    return number & 0xFFFF


@helper
def tally_next_discs(outcomes: Table, used: int, chunk: Chunk, sheet: Table) -> None:
    """Fill in row TALLY, which counts each outcome's next discs (see leaves/leaf.py).

    A move that revealed has its own sample's next disc, and any other stands for all the samples.

    _TALLIES_ROW holds the nodes' tallies in blocks: of each sample, of all together, and of none.
    """
    samples, stride = chunk.samples.number, _small(chunk.stride)
    for node in range(0, chunk.size, WORD_LANES):
        key = next_disc_keys(chunk, node)
        every = none = spread(0, np.uint64, WORD_LANES)
        for sample in range(samples):
            tally = tally_of(cast(next_discs(chunk, key, sample), np.uint64))
            store(sheet, _TALLIES_ROW, sample * stride + node, tally)
            if sample < chunk.strata.number:  # the later ones only repeat these
                every += tally
        store(sheet, _TALLIES_ROW, samples * stride + node, every)
        store(sheet, _TALLIES_ROW, (samples + 1) * stride + node, none)
    for at in range(0, used, WORD_LANES):
        totals, origin = (
            load(outcomes, TOTALS, at, WORD_LANES),
            load(outcomes, ORIGIN, at, WORD_LANES),
        )
        block = where(read(totals, REVEALS_BITS) != 0, read(origin, SAMPLE_BITS), samples)
        block = where(read(totals, FATE_BITS) == ALIVE, block, samples + 1)
        store(sheet, _PLACE_ROW, at, block * stride + (read(origin, MOVE_BITS) & stride - 1))
    for at in range(used):
        outcomes[TALLY, at] = sheet[_TALLIES_ROW, sheet[_PLACE_ROW, at]]


@helper
def arrange(outcomes: Table, used: int, chunk: Chunk, sheet: Table) -> None:
    """Put each outcome's number, from RESULT_ROW, in its place in GRID_ROW."""
    values, row = padded(sheet.view(np.float64)), chunk.columns * chunk.stride
    for start in range(0, row * chunk.samples.number, chunk.stride):
        for node in range(0, chunk.size, WORD_LANES):
            store(values, GRID_ROW, start + node, spread(NOT_PLAYED, np.float64, WORD_LANES))
    for start in range(0, used, WORD_LANES):
        origin = load(outcomes, ORIGIN, start, WORD_LANES)
        store(
            sheet,
            _PLACE_ROW,
            start,
            read(origin, SAMPLE_BITS) * _small(row) + read(origin, MOVE_BITS),
        )
    for at in range(used):
        sheet[GRID_ROW, sheet[_PLACE_ROW, at]] = sheet[RESULT_ROW, at]


@helper
def store_column_means(outcomes: Table, used: int, chunk: Chunk, sheet: Table, out: Floats) -> None:
    """From the outcomes' worths in RESULT_ROW to each column's value, or to the best alone."""
    arrange(outcomes, used, chunk, sheet)
    values, row = padded(sheet.view(np.float64)), chunk.columns * chunk.stride
    for node in range(0, chunk.size, WORD_LANES):
        best = spread(-np.inf, np.float64, WORD_LANES)
        for column in range(chunk.columns):
            move = column * chunk.stride + node
            total = first = last = load(values, GRID_ROW, move, WORD_LANES)
            for sample in range(1, chunk.samples.number):
                last = load(values, GRID_ROW, sample * row + move, WORD_LANES)
                total += last
            value = where(last == NOT_PLAYED, first, total / chunk.samples.number)
            best = store_column_value(out, column, chunk.first + node, value, best)


@helper
def store_column_value(out: Floats, column: int, node: int, value: Lanes, best: Lanes) -> Lanes:
    """`out` has a row for each column, one for the best, or both. Returns the best so far."""
    best = maximum(best, value)
    if len(out) >= SIZE:
        store(out, column, node, value)
    if len(out) != SIZE:
        store(out, len(out) - 1, node, best)
    return best
