"""Merging the outcomes of a level into distinct boards, and listing each board's next discs.

Many lines of play meet, and a position needs searching only once. The slow twin is the cache on
`search` in tests/plain/search.py. There are three steps, here on four outcomes:

    outcome's board, and next discs    A: 2 5     B: 3     A mirrored: 5 7     B: 3

1. `number_boards` finds each canonical board in a hash table. A distinct board is a row of
   `boards`: its four planes, and the union of its outcomes' tallies. `expansion.py` then writes an
   *edge* for each sample of each move. One that dies, or cannot be played, is negative.

    boards                             0 is A: 2 5 7       1 is B: 3
    edges, as 8 x board + disc         2 5        11       5 7                 11

2. `make_sort_keys` gives keys, by which numpy sorts like boards together. Say B comes first.
3. `list_children` makes a child of each board and disc, and points the edges at them.

    children                           B3  A2  A5  A7
    edges                              1 2        0        2 3                 0
"""

import numpy as np

from drop7kit.engine.board import Board, canonical, load_board, numbered, store_board
from drop7kit.engine.moves import DISC_ROW
from drop7kit.leaves.leaf import LEAF_ROWS, TALLY
from drop7kit.search.nodes import BOARD_HASH, NODE_ROWS, board_hash
from drop7kit.search.sampling import BOARD_NUMBER_ROW, HASH_ROW
from drop7kit.simd.compiler import helper, kernel
from drop7kit.simd.lanes import WORD_LANES, population, spread, view, which
from drop7kit.simd.memory import Integers, Table, load, prefetch, store

MOST_EDGES = 1 << 22  # merged at once: the packed words below have room for no more
_INDEX = MOST_EDGES - 1
_AHEAD = 32  # a deep level's tables outgrow the cache, so reads are asked for this many turns early
# For each set of next discs, as bits, the discs in it. Zeros follow.
_LISTS = [[disc for disc in range(1, 8) if bits >> disc - 1 & 1] for bits in range(128)]
_DISC_LISTS = np.array([discs + [0] * (8 - len(discs)) for discs in _LISTS], np.uint8)


@helper
def number_boards(
    outcomes: Table, used: int, sheet: Table, slots: Integers, boards: Integers, found: int
) -> int:
    """Fill BOARD_NUMBER_ROW for each outcome's canonical board. Returns how many are known.

    About half are new, which no processor can predict. So each is written down as if it were, and
    an empty slot then leads to that copy.
    """
    _make_canonical(outcomes, used, sheet)
    last_slot, new = np.uint64(len(slots) - 1), np.uint32(found)
    for at in range(used):
        a, b, c, d = outcomes[0, at], outcomes[1, at], outcomes[2, at], outcomes[3, at]
        boards[new, 0], boards[new, 1], boards[new, 2], boards[new, 3] = a, b, c, d
        boards[new, TALLY] = 0
        prefetch(slots, sheet[HASH_ROW, at + _AHEAD] & last_slot)
        slot = sheet[HASH_ROW, at] & last_slot
        while True:
            index = min(np.uint32(slots[slot] - 1), new)  # an empty slot holds 0, which wraps
            known = boards[index]
            if not (known[0] ^ a) | (known[1] ^ b) | (known[2] ^ c) | (known[3] ^ d):
                break
            slot = slot + np.uint64(1) & last_slot
        slots[slot], sheet[BOARD_NUMBER_ROW, at] = index + 1, index
        known[TALLY] |= outcomes[TALLY, at]
        new = np.uint32(new + (index == new))
    return int(np.int64(new))


@helper
def _make_canonical(outcomes: Table, used: int, sheet: Table) -> None:
    """Also leaves a quick hash of each board in HASH_ROW. The factors are any large odd numbers."""
    for at in range(0, used, WORD_LANES):
        board, _ = canonical(load_board(outcomes, at))
        store_board(outcomes, at, board)
        mixed = board.ones * 0x1E3779B97F4A7C15 + board.twos * 0x3F58476D1CE4E5B9
        mixed += board.fours * 0x14D049BB133111EB + board.eights * 0x2545F4914F6CDD1D
        store(sheet, HASH_ROW, at, (mixed ^ mixed >> 32) * 0x1E3779B97F4A7C15 >> 32)


@helper
def make_sort_keys(boards: Integers, found: int, keys: Integers) -> int:
    """Keys that bring like boards together, since lanes of those share the most of a leaf's work.

        | the top 42 bits of the plane of numbered discs | the board's index |

    Returns the number of children.
    """
    children = 0
    for index in range(found):
        row = boards[index]
        numbers = np.int64(numbered(Board(row[0], row[1], row[2], row[3])))
        keys[index] = numbers << 8 & ~_INDEX | index
        children += population(_next_discs(row[TALLY]))
    return children


@helper
def _next_discs(tally: int) -> int:
    """Bit d - 1 is set if disc d is in the tally."""
    return which(view(spread(tally, np.uint64, 1), np.uint8) != 0)


@kernel("void(uint64[:, ::1], uint64[:, ::1], int64[::1], int32[::1], uint32[::1], uint64[:, ::1])")
def list_children(
    list_memory: Table,
    boards: Integers,
    keys: Integers,
    edges: Integers,
    firsts: Integers,
    children: Table,
) -> None:
    """Write the children in the order of `keys`. Edges change from 8 x board + disc to a child.

    `firsts` is scratch, by board: | its first child | its next discs, in 8 bits |.
    """
    child, gathered = 0, list_memory  # free by now, and aligned for lanes
    for block in range(0, len(keys), WORD_LANES):
        lanes = min(WORD_LANES, len(keys) - block)
        for lane in range(lanes):
            prefetch(boards, (keys[min(block + lane + _AHEAD, len(keys) - 1)] & _INDEX) * LEAF_ROWS)
            for row in range(LEAF_ROWS):
                gathered[row, lane] = boards[keys[block + lane] & _INDEX, row]
        store(gathered, BOARD_HASH, 0, board_hash(load_board(gathered, 0)))
        for lane in range(lanes):
            discs = _next_discs(gathered[TALLY, lane])
            firsts[keys[block + lane] & _INDEX] = child << 8 | discs << 1
            for row in range(NODE_ROWS):  # the next board overwrites what is too much
                if row != DISC_ROW:
                    store(children, row, child, spread(gathered[row, lane], np.uint64, 8))
            store(children, DISC_ROW, child, load(_DISC_LISTS, discs, 0, 8))
            child += population(discs)
    for index, edge in enumerate(edges):
        if edge >= 0:
            entry, disc = np.int64(firsts[edge >> 3]), edge & 7
            first_child, lower_discs = entry >> 8, entry & (1 << disc) - 1
            edges[index] = first_child + population(lower_discs)
