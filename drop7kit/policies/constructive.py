"""The constructive continuation: a cheap one-move policy that the terminal veto plays out with."""

import numpy as np
from numpy.typing import NDArray

from drop7kit.engine.board import SIZE, load_board
from drop7kit.engine.compiler import kernel
from drop7kit.engine.draws import load_bits, prepare_strata
from drop7kit.engine.lanes import WORD_LANES, cast, where
from drop7kit.engine.memory import Table, store
from drop7kit.engine.moves import ALIVE, CLEARS, FATE, POINTS, REVEALS, WAVES, after_move
from drop7kit.policies.structure import structural_value
from drop7kit.search.last_ply import store_column_means
from drop7kit.search.nodes import salt
from drop7kit.search.sampling import VALUE, nodes_at_once, sample_moves, thread_moves
from drop7kit.search.tree import on_real_boards

POLICY_SEED = 0x43535031
STRATA = 7
DEATH = -1e9


def constructive_values(nodes: Table, clock: int, tag: int) -> NDArray[np.float64]:
    """[column, node]: the mean of a move's gain plus S. Sums of whole numbers keep ties exact."""
    values = np.empty((SIZE, nodes.shape[1]))
    level_salt = salt(POLICY_SEED, tag, clock)
    _constructive_step(thread_moves(), nodes, clock, after_move(clock), level_salt, values)
    return values


def constructive_columns(positions: Table, clock: int, tag: int) -> NDArray[np.intp]:
    return on_real_boards(positions, lambda nodes: constructive_values(nodes, clock, tag))[0]


@kernel("void(uint64[:, ::1], uint64[:, ::1], int64, int64, int64, float64[:, ::1])")
def _constructive_step(
    moves: Table, nodes: Table, clock: int, next_clock: int, level_salt: int, out: Table
) -> None:
    values, step = moves.view(np.float64), nodes_at_once(STRATA)
    for first in range(0, nodes.shape[1], step):
        count = min(step, nodes.shape[1] - first)
        used = sample_moves(
            moves, nodes, first, count, clock, level_salt, prepare_strata(STRATA), True
        )
        for at in range(0, used, WORD_LANES):
            gain = (
                load_bits(moves, POINTS, at)
                + 5000 * load_bits(moves, CLEARS, at)
                + 8000 * load_bits(moves, REVEALS, at)
                + 500 * load_bits(moves, WAVES, at)
            )
            worth = structural_value(load_board(moves, at), next_clock) + cast(gain, np.int32)
            is_alive = load_bits(moves, FATE, at) == ALIVE
            store(values, VALUE, at, where(is_alive, cast(worth, np.float64), DEATH))
        store_column_means(moves, values, first, count, STRATA, out)
