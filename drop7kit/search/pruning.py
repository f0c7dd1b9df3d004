"""Finding the value of a node's best column, without finding those of most of the others.

A leaf may have a *ceiling*: a quicker function that it never exceeds. Sums, means and maxima keep
their order when they are rounded, so a search with that function gives every column of every node
a ceiling too. A node whose value is wanted is then *settled* in two rounds:

    ceilings     50    90    70    20
    round 1            60                 open the highest, which finds its value
    round 2                  65           open all that might still be better
    its value    65                       to the bit, as if all four had been opened

To open a column is to settle its children, or at the last ply to play it again for the leaf
itself. Each level leaves most columns shut, so the deeper the tree, the fewer leaves are needed.
"""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from drop7kit.engine.constants import SIZE
from drop7kit.search.expansion import Expansion, back_up
from drop7kit.simd.compiler import helper, kernel
from drop7kit.simd.lanes import (
    WORD_LANES,
    Lanes,
    cast,
    maximum,
    spread,
    trailing_zeros,
    where,
    which,
)
from drop7kit.simd.memory import Floats, Integers, Table, load, store

BEST = SIZE  # the row of a level's values that follows those of its columns
# A level's *marks* are bytes. A node is wanted, or has had a column opened, if its mark is not 0.
WANTED, OPENED = range(2)


class Level(NamedTuple):
    """Nodes whose values in `best` are ceilings, until they are marked as wanted and settled."""

    best: NDArray[np.float64]
    marks: Table
    settle: Callable[[], None]


@helper
def open_columns(values: Floats, marks: Table, start: int) -> Lanes:
    """A round for some lanes of nodes. Returns each one's columns, as bits, and refreshes its best.

    The bits also go in row WANTED, so a node stays wanted until a round has nothing to open.
    """
    is_wanted = load(marks, WANTED, start, WORD_LANES) != 0
    columns = spread(0, np.uint64, WORD_LANES)
    if not which(is_wanted):
        return columns
    opened = cast(load(marks, OPENED, start, WORD_LANES), np.uint64)
    highest = to_beat = spread(-np.inf, np.float64, WORD_LANES)
    for column in range(SIZE):
        value = load(values, column, start, WORD_LANES)
        highest = maximum(highest, value)
        to_beat = where(opened & 1 << column != 0, maximum(to_beat, value), to_beat)
    for column in range(SIZE):
        value = load(values, column, start, WORD_LANES)
        contends = is_wanted & (value > to_beat) & ((opened != 0) | (value == highest))
        columns = where(contends, columns | 1 << column, columns)
    store(values, BEST, start, highest)
    store(marks, WANTED, start, columns)
    store(marks, OPENED, start, opened | columns)
    return columns


def settle_inner(
    values: Floats, marks: Table, expansion: Expansion, death: float, below: Level
) -> None:
    """Settle the wanted nodes of a level above the last."""
    while _want_children(values, marks, expansion.edges, below.marks):
        below.settle()
        back_up(expansion.edges, expansion.points, below.best, death, values, marks)


@kernel("boolean(float64[:, ::1], uint8[:, ::1], int32[:, :, :], uint8[:, ::1])")
def _want_children(values: Floats, marks: Table, edges: Integers, marks_below: Table) -> bool:
    """Those of one round's columns. Returns whether it has any."""
    has_any = False
    for start in range(0, values.shape[1], WORD_LANES):
        columns = open_columns(values, marks, start)
        for column in range(SIZE if which(columns != 0) else 0):
            lanes, has_any = which(columns & 1 << column != 0), True
            while lanes:
                for edge in edges[start + trailing_zeros(lanes), column]:
                    if edge >= 0:
                        marks_below[WANTED, edge] = 1
                lanes &= lanes - 1
    return has_any
