"""Two leaves in one ply: a small guide takes the samples, and a large leaf revises its values.

    Q(large) = Q(guide) + mean over a few samples of [large(board) - guide(board)]

The leaves differ by much the same on every sample of a move, so a few are enough. Only the columns
that the guide finds close are sampled. The others take the least of those columns' changes, which
keeps them behind.
"""

from collections import defaultdict
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from drop7kit.engine.board import PLANES
from drop7kit.engine.cascade import ALIVE
from drop7kit.engine.constants import after_move
from drop7kit.engine.moves import (
    COLUMN_ROW,
    FATE_ROW,
    KEY_ROW,
    MOVE_ROWS,
    POSITION_ROWS,
    REVEALS_ROW,
    SAMPLE_ROW,
    play_moves,
)
from drop7kit.search.nodes import position_seeds, salt
from drop7kit.search.stages import Stage, Values, repeated, still_running
from drop7kit.search.tree import Search
from drop7kit.simd.memory import Floats, Table

LeafValues = Callable[[Table, int], Floats]  # a leaf's `table_values`

_STRATA = 2


def remembering(large: LeafValues) -> LeafValues:
    """Values each board once, since a decision's stages meet again. The next disc is not read."""
    by_clock: defaultdict[int, dict[bytes, float]] = defaultdict(dict)

    def values(positions: Table, clock: int) -> Floats:
        boards = positions[:PLANES].T.copy().view(f"V{8 * PLANES}").ravel().tolist()
        known = by_clock[clock]
        new = {board: place for place, board in enumerate(boards) if board not in known}
        known.update(zip(new, large(positions[:, list(new.values())], clock).tolist(), strict=True))
        return np.array([known[board] for board in boards])

    return values


@dataclass(frozen=True)
class SecondOpinion:
    large: LeafValues
    guide: Search

    def revised(self, values: Values, nodes: Table, clock: int, stage: Stage) -> Values:
        """From the guide's values of these nodes, as [column, node]."""
        is_close = still_running(values, stage) > -np.inf
        changes = repeated(
            nodes,
            stage.repeats,
            lambda copies, originals: self._changes(copies, clock, is_close[:, originals]),
        )
        least = changes.min(axis=0, where=is_close, initial=np.inf)
        return values + np.where(is_close, changes, least)

    def _changes(self, nodes: Table, clock: int, is_wanted: NDArray[np.bool_]) -> Values:
        """A move that reveals is played in both strata, and any other once."""
        columns, places = np.nonzero(is_wanted)
        moves = np.zeros((MOVE_ROWS, len(places)), np.uint64)
        moves[:POSITION_ROWS], moves[COLUMN_ROW] = nodes[:POSITION_ROWS, places], columns
        moves[KEY_ROW] = position_seeds(nodes, salt(self.guide.policy_seed, 0, clock))[places]
        first = moves.copy()
        play_moves(first, clock, _STRATA, 0)
        again = np.flatnonzero(first[REVEALS_ROW])
        second = moves.take(again, axis=1)
        second[SAMPLE_ROW] = 1
        play_moves(second, clock, _STRATA, 0)

        outcomes = np.hstack([first[: FATE_ROW + 1], second[: FATE_ROW + 1]])
        origins, is_alive = np.append(np.arange(len(places)), again), outcomes[FATE_ROW] == ALIVE
        after = outcomes[:POSITION_ROWS].compress(is_alive, axis=1), after_move(clock)
        differences = self.large(*after) - self.guide.leaf.table_values(*after)
        totals = np.bincount(origins[is_alive], differences, len(places))
        changes = np.zeros(is_wanted.shape)
        changes[columns, places] = totals / np.bincount(origins)
        return changes
