"""Every move of some games, in the engine's own form."""

from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from drop7kit.cohorts.game import Game
from drop7kit.engine.constants import after_move
from drop7kit.engine.draws import UNSTRATIFIED
from drop7kit.engine.lockstep import Turn
from drop7kit.engine.moves import (
    COLUMN_ROW,
    HIDDEN_ROW,
    KEY_ROW,
    MOVE_ROWS,
    POSITION_ROWS,
    play_moves,
)
from drop7kit.positions.batch import Batch
from drop7kit.statistics.rows import replay_checked

_GAMES_AT_ONCE = 512  # bounds the memory of a cohort of any size


class Replayed(NamedTuple):
    """Moves that are ready to be played: each position has its column and its reveals' key."""

    moves: Batch
    games: NDArray[np.intp]  # each move's row among the games
    numbers: NDArray[np.intp]  # and its place in its game, from 0

    def take(self, places: NDArray[np.intp]) -> Replayed:
        return Replayed(self.moves.take(places), self.games[places], self.numbers[places])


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
    return Replayed(Batch(table, clocks), rows, numbers).take(np.lexsort((numbers, rows)))


def replayed_game(game: Game) -> Replayed:
    """The moves of one game, which need not have begun at the opening."""
    positions, table = Batch.of(game.positions), np.zeros((MOVE_ROWS, game.moves), np.uint64)
    table[:POSITION_ROWS] = positions.table
    table[COLUMN_ROW], table[KEY_ROW] = game.columns, [each.key for each in game.sources]
    table[HIDDEN_ROW:] = np.array([each.hidden for each in game.sources], np.uint64).T
    moves = Batch(table, positions.clocks)
    return Replayed(moves, np.zeros(game.moves, np.intp), np.arange(game.moves))


def played(moves: Batch) -> Batch:
    """What each move led to, with its points and counts."""
    after = Batch(np.empty_like(moves.table), np.empty_like(moves.clocks))
    for clock, places, table in moves.by_rise_clock(len(moves)):
        play_moves(table, clock, UNSTRATIFIED, 0)
        after.table[:, places], after.clocks[places] = table, after_move(clock)
    return after
