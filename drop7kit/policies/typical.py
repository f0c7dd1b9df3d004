"""A fixed set of positions from real play, on which any leaf can be measured."""

from functools import cache

import numpy as np
from numpy.typing import NDArray

from drop7kit.engine.lockstep import Turn, play_in_lockstep
from drop7kit.engine.moves import POSITION_ROWS
from drop7kit.policies.expectimax import Expectimax
from drop7kit.positions.batch import Batch

_SEEDS, _MOVE_CAP = 0x47100000, 200


@cache
def typical_positions(games: int) -> Batch:
    """Every position of this many games of d2s5: about 75 a game."""
    policy, turns = Expectimax(depth=2), []

    def choose(turn: Turn) -> NDArray[np.intp]:
        turns.append((turn.table[:POSITION_ROWS].copy(), turn.clock))
        return policy.choose(turn.table, turn.clock).columns

    list(play_in_lockstep(_SEEDS + np.arange(games), _MOVE_CAP, choose))
    return Batch.joined(turns)
