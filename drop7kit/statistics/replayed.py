"""Every move of some games, in the engine's own form."""

from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from drop7kit.engine.lockstep import Turn
from drop7kit.engine.moves import MOVE_ROWS
from drop7kit.positions.batch import Batch
from drop7kit.statistics.rows import replay_checked

_GAMES_AT_ONCE = 512  # bounds the memory of a cohort of any size


class Replayed(NamedTuple):
    """Moves that are ready to be played: each position has its column and its reveals' key."""

    moves: Batch
    games: NDArray[np.intp]  # each move's row among the games
    numbers: NDArray[np.intp]  # and its place in its game, from 0


def in_blocks(games: pd.DataFrame) -> list[pd.DataFrame]:
    return [games.iloc[at : at + _GAMES_AT_ONCE] for at in range(0, len(games), _GAMES_AT_ONCE)]


def replayed(games: pd.DataFrame) -> Replayed:
    """The moves of a user's rows, game by game."""
    turns = []

    def watch(turn: Turn, playing: NDArray[Any]) -> None:
        clocks, numbers = np.full(len(playing), turn.clock), np.full(len(playing), turn.move)
        turns.append((turn.table[:MOVE_ROWS].copy(), clocks, playing, numbers))

    replay_checked(games, watch)
    table, clocks, rows, numbers = map(np.hstack, zip(*turns, strict=True))
    order = np.lexsort((numbers, rows))
    return Replayed(Batch(table, clocks).take(order), rows[order], numbers[order])
