"""The search's nodes: canonical positions, each with the hash that its samples are drawn from."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from drop7kit.engine.board import (
    BOTTOM_ROW,
    Board,
    canonical,
    column_byte,
    load_board,
    row_codes,
    store_board,
)
from drop7kit.engine.constants import SIZE
from drop7kit.engine.draws import EVENT_STEP, load_bits, mix32
from drop7kit.engine.moves import DISC_ROW, POSITION_ROWS
from drop7kit.simd.compiler import helper, kernel
from drop7kit.simd.lanes import WORD_LANES, Lanes, cast, spread
from drop7kit.simd.memory import Table, store

BOARD_HASH = POSITION_ROWS
NODE_ROWS = BOARD_HASH + 1
ONLY_COLUMN = NODE_ROWS  # a row that a table may add, to have just one column of each node played

_FNV_START, _FNV_PRIME = 0x811C9DC5, 0x01000193


def root_nodes(positions: Table) -> tuple[Table, NDArray[np.bool_]]:
    """A table of positions as nodes, and which of them had to be mirrored."""
    nodes = np.empty((NODE_ROWS + 1, positions.shape[1]), np.uint64)
    nodes[:POSITION_ROWS] = positions[:POSITION_ROWS]
    _make_nodes(nodes)
    return nodes[:NODE_ROWS], nodes[NODE_ROWS] != 0


def mirror_column(column: Any, mirrored: Any) -> Any:
    """From a real board to its node, or back. It takes one column, or an array of them."""
    return column + mirrored * (SIZE - 1 - 2 * column)


def salt(policy_seed: int, depth: int, moves_until_rise: int) -> int:
    """The part of a position seed that a whole level of the tree shares."""
    return moves_until_rise ^ policy_seed ^ (depth + 1) * EVENT_STEP & 0xFFFFFFFF


def position_seeds(nodes: Table, level_salt: int) -> NDArray[np.uint64]:
    seeds = np.empty((1, nodes.shape[1]), np.uint64)
    _seed_nodes(nodes, level_salt, seeds)
    return seeds[0]


@helper
def board_hash(board: Board) -> Lanes:
    """FNV-1a over the cells in reading order. The seven next discs of a board share it."""
    state = spread(_FNV_START, np.uint32, WORD_LANES)
    for row in range(SIZE - 1, -1, -1):
        codes = row_codes(board, row) + BOTTOM_ROW
        halves = cast(codes, np.uint32), cast(codes >> 32, np.uint32)
        for column in range(SIZE):
            state = (state ^ column_byte(halves[column // 4], column % 4)) * _FNV_PRIME
    return state


@helper
def position_seed(nodes: Table, start: int, level_salt: int) -> Lanes:
    state = (load_bits(nodes, BOARD_HASH, start) ^ load_bits(nodes, DISC_ROW, start)) * _FNV_PRIME
    return mix32(state ^ level_salt)


@kernel("void(uint64[:, ::1])")
def _make_nodes(nodes: Table) -> None:
    for start in range(0, nodes.shape[1], WORD_LANES):
        board, mirrored = canonical(load_board(nodes, start))
        store_board(nodes, start, board)
        store(nodes, BOARD_HASH, start, board_hash(board))
        store(nodes, NODE_ROWS, start, mirrored)


@kernel("void(uint64[:, ::1], int64, uint64[:, ::1])")
def _seed_nodes(nodes: Table, level_salt: int, seeds: Table) -> None:
    for start in range(0, nodes.shape[1], WORD_LANES):
        store(seeds, 0, start, position_seed(nodes, start, level_salt))
