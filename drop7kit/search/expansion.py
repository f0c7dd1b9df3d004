"""An inner level of the tree: from nodes to their distinct children, and values back again."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from drop7kit.engine.cascade import ALIVE, ENDED, ILLEGAL
from drop7kit.engine.constants import SIZE
from drop7kit.engine.move_lists import (
    FATE_BITS,
    POINTS_BITS,
    TOTALS,
    read,
    thread_lists,
    three_lists,
)
from drop7kit.leaves.leaf import LEAF_ROWS
from drop7kit.search.merging import list_children, make_sort_keys, number_boards
from drop7kit.search.nodes import NODE_ROWS
from drop7kit.search.sampling import (
    BOARD_NUMBER_ROW,
    GRID_ROW,
    NOT_PLAYED,
    RESULT_ROW,
    Chunk,
    arrange,
    chunk_of,
    next_disc_keys,
    next_discs,
    nodes_at_once,
    sample_moves,
    store_column_value,
    tally_next_discs,
)
from drop7kit.simd.compiler import helper, kernel
from drop7kit.simd.lanes import WORD_LANES, Lanes, cast, maximum, spread, union, view, where
from drop7kit.simd.memory import Floats, Integers, Table, gather, load, store

DEAD, NO_MOVE = -ENDED, -ILLEGAL  # edges that lead to no child
_ALL = np.empty((0, 0), np.uint8)


class Expansion(NamedTuple):
    children: Table
    edges: NDArray[np.int32]  # [node, column, sample]: a child's index, DEAD or NO_MOVE
    points: NDArray[np.int32]  # likewise: what the move scored
    outcomes: int  # moves played, once the reveal-free ones are counted once


def expand(nodes: Table, clock: int, level_salt: int, samples: int, strata: int) -> Expansion:
    """The children of one board come together. Beyond that, their order serves only speed."""
    list_memory, links = thread_lists(), np.empty((2, SIZE * samples, nodes.shape[1]), np.int32)
    edges = links[0].ravel()
    boards, keys = np.empty((edges.size, LEAF_ROWS), np.uint64), np.empty(edges.size, np.int64)
    slots = np.zeros(1 << edges.size.bit_length(), np.uint32)
    found, children, outcomes = _merge_outcomes(
        list_memory, nodes, clock, level_salt, samples, strata, slots, boards, keys, links
    )
    table, keys = np.empty((NODE_ROWS, children), np.uint64), keys[:found]
    keys.sort()
    list_children(list_memory, boards, keys, edges, slots, table)
    by_node = links.reshape(2, SIZE, samples, -1).transpose(0, 3, 1, 2)
    return Expansion(table, by_node[0], by_node[1], outcomes)


def back_up(
    edges: Integers, points: Integers, values: Floats, death: float, out: Floats, only: Table = _ALL
) -> None:
    """Each column's mean over its samples, in a row of `out` each; or the best, in one; or both.

    The first row of `only` has a bit for each column whose children have changed. The rest of
    `out` may then be left as it is.
    """
    _back_up(edges.transpose(1, 2, 0), points.transpose(1, 2, 0), values, death, out, only)


@kernel(
    "UniTuple(int64, 3)(uint64[:, ::1], uint64[:, ::1], int64, int64, int64, int64, uint32[::1],"
    " uint64[:, ::1], int64[::1], int32[:, :, ::1])"
)
def _merge_outcomes(
    list_memory: Table,
    nodes: Table,
    clock: int,
    level_salt: int,
    samples: int,
    strata: int,
    slots: Integers,
    boards: Integers,
    keys: Integers,
    links: Integers,
) -> tuple[int, int, int]:
    """Returns the number of distinct boards, of children and of outcomes."""
    found = played = 0
    lists = three_lists(list_memory)
    outcomes, sheet = lists.settled, lists.spare
    for first in range(0, nodes.shape[1], nodes_at_once(samples)):
        chunk = chunk_of(nodes, first, nodes.shape[1], level_salt, samples, strata)
        used = sample_moves(lists, chunk, clock)
        played += used
        tally_next_discs(outcomes, used, chunk, sheet)
        found = number_boards(outcomes, used, sheet, slots, boards, found)
        _store_links(outcomes, used, chunk, sheet, links[0], links[1])
    return found, make_sort_keys(boards, found, keys), played


@helper
def _store_links(
    outcomes: Table, used: int, chunk: Chunk, sheet: Table, edges: Table, points: Table
) -> None:
    """Edges are left as 8 x board + next disc. An outcome crosses the grid as one word:

    | points, in 32 bits | 8 x board, or DEAD |
    """
    for at in range(0, used, WORD_LANES):
        totals, board = (
            load(outcomes, TOTALS, at, WORD_LANES),
            load(sheet, BOARD_NUMBER_ROW, at, WORD_LANES),
        )
        edge = where(read(totals, FATE_BITS) == ALIVE, board * 8, DEAD & 0xFFFFFFFF)
        store(sheet, RESULT_ROW, at, read(totals, POINTS_BITS) << 32 | edge)
    arrange(outcomes, used, chunk, sheet)
    samples = chunk.samples.number
    for node in range(0, chunk.size, WORD_LANES):
        key = next_disc_keys(chunk, node)
        for sample in range(samples):
            disc = next_discs(chunk, key, sample)
            for column in range(SIZE):
                move = column * chunk.stride + node
                word = load(sheet, GRID_ROW, sample * SIZE * chunk.stride + move, WORD_LANES)
                word = where(_is_played(word), word, load(sheet, GRID_ROW, move, WORD_LANES))
                word = where(_is_played(word), word, NO_MOVE & 0xFFFFFFFF)
                edge, row = cast(word, np.int32), column * samples + sample
                store(edges, row, chunk.first + node, where(edge < 0, edge, edge + disc))
                store(points, row, chunk.first + node, word >> 32)


@helper
def _is_played(word: Lanes) -> Lanes:
    return view(word, np.float64) != NOT_PLAYED


@kernel(
    "void(int32[:, :, ::1], int32[:, :, ::1], float64[::1], float64, float64[:, ::1],"
    " uint8[:, ::1])"
)
def _back_up(
    edges: Integers, points: Integers, values: Floats, death: float, out: Floats, only: Table
) -> None:
    for node in range(0, edges.shape[2], WORD_LANES):
        changed = union(cast(load(only, 0, node, WORD_LANES), np.uint64)) if len(only) else -1
        if not changed:
            continue
        best = spread(-np.inf, np.float64, WORD_LANES)
        for column in range(SIZE):
            if changed >> column & 1:
                value = _mean(edges[column], points[column], node, values, death)
            else:
                value = load(out, column, node, WORD_LANES)
            best = store_column_value(out, column, node, value, best)


@helper
def _mean(edges: Table, points: Table, node: int, values: Floats, death: float) -> Lanes:
    """Over the samples of one column."""
    total = spread(0, np.float64, WORD_LANES)
    for sample in range(len(edges)):
        edge = load(edges, sample, node, WORD_LANES)
        future = spread(death, np.float64, WORD_LANES)
        if len(values):
            future = where(edge >= 0, gather(values, maximum(edge, 0)), death)
        total += future + load(points, sample, node, WORD_LANES)
    return where(edge == NO_MOVE, -np.inf, total / len(edges))
