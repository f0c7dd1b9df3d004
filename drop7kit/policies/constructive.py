"""The constructive continuation: a cheap one-move policy that the terminal veto plays out with."""

import numpy as np
from numpy.typing import NDArray

from drop7kit.engine.board import SIZE
from drop7kit.engine.cascade import ALIVE
from drop7kit.engine.compiler import kernel
from drop7kit.engine.draws import prepare_strata
from drop7kit.engine.flights import (
    CLEARS,
    FATE,
    POINTS,
    REVEALS,
    WAVES,
    lists_in,
    load_flight,
    read,
    thread_room,
)
from drop7kit.engine.lanes import WORD_LANES, cast, where
from drop7kit.engine.memory import Table, store
from drop7kit.engine.moves import after_move
from drop7kit.policies.structure import structural_value
from drop7kit.search.nodes import salt
from drop7kit.search.sampling import VALUE, Chunk, nodes_at_once, sample_moves, store_column_means
from drop7kit.search.tree import on_real_boards

POLICY_SEED = 0x43535031
STRATA = 7
DEATH = -1e9


def constructive_values(nodes: Table, clock: int, tag: int) -> NDArray[np.float64]:
    """[column, node]: the mean of a move's gain plus S. Sums of whole numbers keep ties exact."""
    values = np.empty((SIZE, nodes.shape[1]))
    level_salt = salt(POLICY_SEED, tag, clock)
    _constructive_step(thread_room(), nodes, clock, after_move(clock), level_salt, values)
    return values


def constructive_columns(positions: Table, clock: int, tag: int) -> NDArray[np.intp]:
    return on_real_boards(positions, lambda nodes: constructive_values(nodes, clock, tag))[0]


@kernel("void(uint64[:, ::1], uint64[:, ::1], int64, int64, int64, float64[:, ::1])")
def _constructive_step(
    room: Table, nodes: Table, clock: int, next_clock: int, level_salt: int, out: Table
) -> None:
    lists, strata, step = lists_in(room), prepare_strata(STRATA), nodes_at_once(STRATA)
    outcomes, work = lists.settled, lists.spare
    for first in range(0, nodes.shape[1], step):
        chunk = Chunk(nodes, first, min(step, nodes.shape[1] - first), level_salt, strata, step)
        used = sample_moves(lists, chunk, clock)
        for at in range(0, used, WORD_LANES):
            board, totals, _ = load_flight(outcomes, at)
            gain = (
                read(totals, POINTS)
                + 5000 * read(totals, CLEARS)
                + 8000 * read(totals, REVEALS)
                + 500 * read(totals, WAVES)
            )
            worth = structural_value(board, next_clock) + cast(gain, np.int32)
            worth = where(read(totals, FATE) == ALIVE, cast(worth, np.float64), DEATH)
            store(work.view(np.float64), VALUE, at, worth)
        store_column_means(outcomes, used, chunk, work, out)
