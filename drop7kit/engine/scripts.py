"""Scripted games, in which each cover hides a number from the start and carries it about.

The *hidden* numbers of a move are three words, which are the planes of a second board. The spare
bit above each column holds the number that the next rise will bring in under it:

    a column's byte    | coming | row 7 | ... | row 1 |

The cascade plays scripted moves one at a time, and this board falls and rises with the real one.
"""

from typing import NamedTuple

import numpy as np

from drop7kit.engine.board import ALL_CELLS, BOTTOM_ROW, RIGHT, UP, Board
from drop7kit.engine.constants import MOVES_PER_RISE, SIZE
from drop7kit.engine.draws import SCRIPTED, Strata
from drop7kit.engine.rules import fall
from drop7kit.simd.compiler import helper
from drop7kit.simd.lanes import WORD_LANES, Lanes, spread, union
from drop7kit.simd.memory import Integers

HIDDEN_PLANES = 3


class Script(NamedTuple):
    name: str
    discs: tuple[int, ...]  # one for each move, up to the cap
    rows: tuple[tuple[int, ...], ...]  # under the opening's covers, and then under each rise's

    def hidden_before(self, move: int, so_far: Integers) -> Integers:
        """From the hidden numbers that the move before left."""
        on_board = so_far & ALL_CELLS if move else self._planes(0)
        return on_board | self._planes(move // MOVES_PER_RISE + 1) << SIZE

    def _planes(self, row: int) -> Integers:
        bits = np.array(self.rows[row]) >> np.arange(HIDDEN_PLANES)[:, None] & 1
        return (bits << RIGHT * np.arange(SIZE)).sum(axis=1).astype(np.uint64)


@helper
def hidden_board(hidden: Integers) -> Board:
    """In every lane. `hidden` is None in a search."""
    none = spread(0, np.uint64, WORD_LANES)
    if hidden is None:
        return Board(none, none, none, none)
    return Board(none | hidden[0], none | hidden[1], none | hidden[2], none)


@helper
def fall_hidden(hidden: Integers, strata: Strata, popping: Lanes) -> None:
    if hidden is not None and strata.number == SCRIPTED:
        fallen = fall(hidden_board(hidden), spread(union(popping), np.uint64, WORD_LANES))
        hidden[0], hidden[1], hidden[2] = (
            union(fallen.ones),
            union(fallen.twos),
            union(fallen.fours),
        )


@helper
def raise_hidden(hidden: Integers, strata: Strata) -> None:
    if hidden is not None and strata.number == SCRIPTED:
        for plane in range(HIDDEN_PLANES):
            word = np.int64(hidden[plane])
            hidden[plane] = (word & ALL_CELLS) << UP | word >> SIZE & BOTTOM_ROW
