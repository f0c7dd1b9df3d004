"""How each token of a board stands to each other one. Here the lanes are the tokens.

The seven columns come first, each in the cell where a disc would land. The numbered discs follow
in the order of their cells. The *relation* of a speaker to a listener is a number whose digits are

    | columns apart | rows above, from -3 to 3 | joined in the listener's row? in the speaker's? |
    | is the listener a disc? is the speaker? |

Two columns are joined in a row if no cell between them is empty there, so that a run can pass.
"""

import numpy as np

from drop7kit.engine.board import BOTTOM_ROW, RIGHT
from drop7kit.engine.constants import SIZE
from drop7kit.simd.compiler import helper
from drop7kit.simd.lanes import (
    Lanes,
    cast,
    maximum,
    minimum,
    population,
    spread,
    trailing_zeros,
    where,
)
from drop7kit.simd.memory import Scratch, one_lane, scratch, vectors_at

MOST_TOKENS = 64  # 56, and room to make a whole vector
REACH = 3  # in rows: a speaker further off counts as this far
RELATION_DIGITS = SIZE, 2 * REACH + 1, 2, 2, 2, 2
RELATIONS = int(np.prod(RELATION_DIGITS))
_COLUMN, _COLUMN_BIT, _ROW, _GAPS, _IS_DISC, _FACTS = range(6)


@helper
def _row_bits(cells: int, row: int) -> int:
    """A bit for each column, from a byte for each. The product moves bit 8c to bit 56 + c."""
    return (cells >> row & BOTTOM_ROW) * 0x0102040810204080 >> 56


@helper
def _between(one_bit: Lanes, other_bit: Lanes) -> Lanes:
    """0100000 and 0000100 give 0011000."""
    high = maximum(one_bit, other_bit)
    return high - minimum(high, 2 * minimum(one_bit, other_bit))


@helper
def relate(occupied: int, numbered: int, relations: Scratch) -> None:
    """Fill in `relations[listener]`, which has a 16-bit lane for each speaker."""
    facts, tokens = scratch(np.uint8, MOST_TOKENS, _FACTS), SIZE + population(numbered)
    singly = vectors_at(facts, np.uint8, 1)
    for fact in range(_FACTS):
        facts[fact] = spread(0, np.uint8, MOST_TOKENS)
    for token in range(tokens):
        if token < SIZE:
            column, row = token, population(occupied >> token * RIGHT & 0xFF)
        else:
            column, row = divmod(trailing_zeros(numbered), RIGHT)
            numbered &= numbered - 1
        known = column, 1 << column, row, ~_row_bits(occupied, row), np.int64(token >= SIZE)
        for fact in range(_FACTS):
            singly[fact * MOST_TOKENS + token] = spread(known[fact], np.uint8, 1)

    for token in range(tokens):
        column, row = one_lane(facts, _COLUMN, token), one_lane(facts, _ROW, token)
        apart = maximum(facts[_COLUMN], column) - minimum(facts[_COLUMN], column)
        above = minimum(maximum(facts[_ROW] + REACH, row) - row, 2 * REACH)
        between = _between(facts[_COLUMN_BIT], one_lane(facts, _COLUMN_BIT, token))
        flags = facts[_IS_DISC] + 2 * one_lane(facts, _IS_DISC, token)
        flags = where(between & facts[_GAPS] == 0, flags + 4, flags)
        flags = where(between & one_lane(facts, _GAPS, token) == 0, flags + 8, flags)
        relations[token] = cast(apart * (2 * REACH + 1) + above, np.uint16) * 16 + flags
