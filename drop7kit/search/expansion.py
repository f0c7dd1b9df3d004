"""An inner level of the tree: from nodes to their distinct children, and values back again."""

from typing import NamedTuple

import numpy as np
from numba.cpython.unsafe.numbers import trailing_zeros
from numpy.typing import NDArray

from drop7kit.engine.board import PLANES, SIZE, canonical, load_board, store_board
from drop7kit.engine.cascade import ALIVE, ENDED, ILLEGAL
from drop7kit.engine.compiler import helper, kernel
from drop7kit.engine.draws import prepare_strata
from drop7kit.engine.flights import FATE, POINTS, REVEALS, TOTALS, lists_in, read, thread_room
from drop7kit.engine.lanes import WORD_LANES, cast, lane_numbers, population, spread
from drop7kit.engine.memory import Table, padded, store
from drop7kit.engine.moves import DISC
from drop7kit.search.nodes import BOARD_HASH, NODE_ROWS, board_hash
from drop7kit.search.sampling import (
    DRAWN,
    GRID,
    NOT_PLAYED,
    VALUE,
    Chunk,
    arrange,
    next_discs,
    nodes_at_once,
    sample_moves,
)

_SLOT = PLANES
DEAD, NO_MOVE = -ENDED, -ILLEGAL  # edges that lead to no child

# A distinct board is a row: its planes, its next discs as bits, and its occupied cells.
_DISCS, _SHAPE = PLANES, PLANES + 1


class Expansion(NamedTuple):
    children: Table
    edges: NDArray[np.int32]  # [node, column, sample]: a child's index, DEAD or NO_MOVE
    points: NDArray[np.int32]  # likewise: what the move scored
    outcomes: int  # moves played, once the reveal-free ones are counted once


def expand(nodes: Table, clock: int, level_salt: int, strata: int) -> Expansion:
    """The children come sorted by shape: lanes that hold like boards wait least for each other."""
    edges, points = np.empty((2, nodes.shape[1], SIZE, strata), np.int32)
    boards = np.empty((edges.size, _SHAPE + 1), np.uint64)
    slots = np.zeros(1 << edges.size.bit_length(), np.int32)
    found, children, outcomes = _merge_outcomes(
        thread_room(), nodes, clock, level_salt, strata, slots, boards, edges, points
    )
    table = np.empty((NODE_ROWS, children), np.uint64)
    _list_children(
        thread_room(), boards, boards[:found, _SHAPE].argsort(), edges.ravel(), slots, table
    )
    return Expansion(table, edges, points, outcomes)


@helper
def _find_or_add(moves: Table, move: int, slots: Table, boards: Table, found: int) -> int:
    """The index of a move's board among the first `found`; or `found`, where it is then written."""
    a, b, c, d = moves[0, move], moves[1, move], moves[2, move], moves[3, move]
    slot = np.int64(moves[_SLOT, move])
    while True:
        slot &= len(slots) - 1
        index = slots[slot] - 1
        if index < 0:
            slots[slot] = found + 1
            boards[found, 0], boards[found, 1], boards[found, 2], boards[found, 3] = a, b, c, d
            boards[found, _DISCS], boards[found, _SHAPE] = 0, a | b | c | d
            return found
        known = boards[index]
        if not (known[0] ^ a) | (known[1] ^ b) | (known[2] ^ c) | (known[3] ^ d):
            return index
        slot += 1


@helper
def _make_canonical(moves: Table, used: int) -> None:
    """Also leaves in row _SLOT a quick hash of each board, for `_find_or_add`."""
    for at in range(0, used, WORD_LANES):
        board, _ = canonical(load_board(moves, at))
        store_board(moves, at, board)
        mixed = board.ones * 0x1E3779B97F4A7C15 + board.twos * 0x3F58476D1CE4E5B9
        mixed += board.fours * 0x14D049BB133111EB + board.eights * 0x2545F4914F6CDD1D
        store(moves, _SLOT, at, (mixed ^ mixed >> 32) * 0x1E3779B97F4A7C15 >> 32)


@kernel(
    "UniTuple(int64, 3)(uint64[:, ::1], uint64[:, ::1], int64, int64, int64, int32[::1],"
    " uint64[:, ::1], int32[:, :, ::1], int32[:, :, ::1])"
)
def _merge_outcomes(
    room: Table,
    nodes: Table,
    clock: int,
    level_salt: int,
    strata_number: int,
    slots: Table,
    boards: Table,
    edges: Table,
    points: Table,
) -> tuple[int, int, int]:
    """Edges are left as 8 x board + next disc. Returns the boards, children and outcomes."""
    strata, step = prepare_strata(strata_number), nodes_at_once(strata_number)
    found = children = outcomes = 0
    lists = lists_in(room)
    moves, work = lists.settled, lists.spare
    values = padded(work.view(np.float64))
    for first in range(0, nodes.shape[1], step):
        chunk = Chunk(nodes, first, min(step, nodes.shape[1] - first), level_salt, strata, step)
        used = sample_moves(lists, chunk, clock)
        outcomes += used
        _make_canonical(moves, used)
        for at in range(0, used, WORD_LANES):
            store(values, VALUE, at, cast(lane_numbers(WORD_LANES) + at, np.float64))
        arrange(moves, used, chunk, work)
        for node in range(0, chunk.size, WORD_LANES):
            for sample in range(strata_number):
                store(work, DRAWN, sample * step + node, next_discs(chunk, node, sample))

        for column in range(SIZE):
            for node in range(chunk.size):
                move, parent = column * step + node, first + node
                if values[GRID, move] == NOT_PLAYED:
                    edges[parent, column], points[parent, column] = NO_MOVE, 0
                    continue
                sharing = (
                    1 if read(moves[TOTALS, int(values[GRID, move])], REVEALS) else strata_number
                )
                for start in range(0, strata_number, sharing):
                    outcome = int(values[GRID, start * SIZE * step + move])
                    fate, scored = (
                        np.int64(read(moves[TOTALS, outcome], FATE)),
                        read(moves[TOTALS, outcome], POINTS),
                    )
                    board, discs = 0, np.int64(0)
                    if fate == ALIVE:
                        board = _find_or_add(moves, outcome, slots, boards, found)
                        found += board == found
                    for sample in range(np.uint64(start), np.uint64(start + sharing)):
                        disc = np.int64(work[DRAWN, sample * np.uint64(step) + np.uint64(node)])
                        discs |= 1 << disc
                        edges[parent, column, sample] = 8 * board + disc if fate == ALIVE else -fate
                        points[parent, column, sample] = scored
                    if fate == ALIVE:
                        boards[board, _DISCS] |= np.uint64(discs)
    for board in range(found):
        children += population(np.int64(boards[board, _DISCS]))
    return found, children, outcomes


@kernel("void(uint64[:, ::1], uint64[:, ::1], int64[::1], int32[::1], int32[::1], uint64[:, ::1])")
def _list_children(
    moves: Table, boards: Table, order: Table, edges: Table, firsts: Table, children: Table
) -> None:
    """Write a child for each next disc of each board, and point the edges at them.

    `firsts` is scratch, by board: | its first child, in 23 bits | its next discs, in 8 |.
    """
    child = 0
    for block in range(0, len(order), WORD_LANES):
        lanes = min(WORD_LANES, len(order) - block)
        for lane in range(lanes):
            for plane in range(PLANES):
                moves[plane, lane] = boards[order[block + lane], plane]
        store(moves, BOARD_HASH, 0, board_hash(load_board(moves, 0)))
        for lane in range(lanes):
            discs = np.int64(boards[order[block + lane], _DISCS])
            firsts[order[block + lane]] = child << 8 | discs
            for row in range(NODE_ROWS):  # the next board overwrites what is too much
                store(children, row, child, spread(moves[row, lane], np.uint64, 8))
            while discs:
                children[DISC, child] = trailing_zeros(discs)
                child, discs = child + 1, discs & discs - 1
    for index, edge in enumerate(edges):
        if edge >= 0:
            entry = np.int64(firsts[edge >> 3])
            edges[index] = (entry >> 8) + population(entry & (1 << (edge & 7)) - 1)


@kernel("void(int32[:, :, ::1], int32[:, :, ::1], float64[::1], float64, float64[:, :])")
def back_up(
    edges: Table, points: Table, values: Table, terminal_utility: float, out: Table
) -> None:
    """Each column's mean over its samples, in a row of `out` each; or only the best, in one."""
    nodes, _, strata = edges.shape
    for node in range(nodes):
        best = -np.inf
        for column in range(SIZE):
            total = 0.0
            for sample in range(strata):
                edge = edges[node, column, sample]
                future = values[np.uint32(edge)] if edge >= 0 else terminal_utility
                total += points[node, column, sample] + future
            value = -np.inf if edges[node, column, 0] == NO_MOVE else total / strata
            best = max(best, value)
            if len(out) == SIZE:
                out[column, node] = value
        if len(out) == 1:
            out[0, node] = best
