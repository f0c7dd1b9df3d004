"""The constructive continuation: a cheap one-move policy that the terminal veto plays out with."""

import numpy as np
from numpy.typing import NDArray

from drop7kit.engine.cascade import ALIVE
from drop7kit.engine.constants import SIZE, after_move
from drop7kit.engine.move_lists import (
    CLEARS_BITS,
    FATE_BITS,
    POINTS_BITS,
    REVEALS_BITS,
    WAVES_BITS,
    load_moves,
    read,
    thread_lists,
    three_lists,
)
from drop7kit.policies.vetoes.structure import structural_value
from drop7kit.search.nodes import salt
from drop7kit.search.sampling import (
    RESULT_ROW,
    chunk_of,
    nodes_at_once,
    sample_moves,
    store_column_means,
)
from drop7kit.search.tree import on_real_boards
from drop7kit.simd.compiler import kernel
from drop7kit.simd.lanes import WORD_LANES, cast, where
from drop7kit.simd.memory import Floats, Table, store

POLICY_SEED = 0x43535031
STRATA = 7
DEATH = -1e9


def constructive_values(nodes: Table, clock: int, tag: int) -> NDArray[np.float64]:
    """[column, node]: the mean of a move's gain plus S. Sums of whole numbers keep ties exact."""
    values = np.empty((SIZE, nodes.shape[1]))
    level_salt = salt(POLICY_SEED, tag, clock)
    _constructive_step(thread_lists(), nodes, clock, after_move(clock), level_salt, values)
    return values


def constructive_columns(positions: Table, clock: int, tag: int) -> NDArray[np.intp]:
    return on_real_boards(positions, lambda nodes: constructive_values(nodes, clock, tag))[0]


@kernel("void(uint64[:, ::1], uint64[:, ::1], int64, int64, int64, float64[:, ::1])")
def _constructive_step(
    list_memory: Table, nodes: Table, clock: int, next_clock: int, level_salt: int, out: Floats
) -> None:
    lists = three_lists(list_memory)
    outcomes, sheet = lists.settled, lists.spare
    for first in range(0, nodes.shape[1], nodes_at_once(STRATA)):
        chunk = chunk_of(nodes, first, nodes.shape[1], level_salt, STRATA, STRATA)
        used = sample_moves(lists, chunk, clock)
        for at in range(0, used, WORD_LANES):
            board, totals, _ = load_moves(outcomes, at)
            gain = (
                read(totals, POINTS_BITS)
                + 5000 * read(totals, CLEARS_BITS)
                + 8000 * read(totals, REVEALS_BITS)
                + 500 * read(totals, WAVES_BITS)
            )
            worth = structural_value(board, next_clock) + cast(gain, np.int32)
            worth = where(read(totals, FATE_BITS) == ALIVE, cast(worth, np.float64), DEATH)
            store(sheet.view(np.float64), RESULT_ROW, at, worth)
        store_column_means(outcomes, used, chunk, sheet, out)
