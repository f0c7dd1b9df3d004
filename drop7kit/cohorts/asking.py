"""Asking the code that is running now about the positions of finished games.

A policy reads only the position. So if it picks a game's column in each of that game's positions,
it would have played that very game, whatever its source says.
"""

import time
from collections.abc import Iterator
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from drop7kit.cohorts.playing import Games, replay_totals, some_games
from drop7kit.engine.lockstep import Turn
from drop7kit.engine.moves import COLUMN_ROW, POSITION_ROWS
from drop7kit.policies.policy import ChoiceError, Policy
from drop7kit.positions.batch import Batch
from drop7kit.threads import map_in_threads

SECONDS = 4.0  # after this long, a sample must do
_FEWEST = 8
_GAMES_AT_ONCE = 2048


class Answers(NamedTuple):
    agree: bool
    asked: int
    positions: int

    @property
    def are_proof(self) -> bool:
        return self.agree and self.asked == self.positions > 0

    def __str__(self) -> str:
        return f"a random sample of {self.asked:,} of their {self.positions:,} positions"


def ask_again(policy: Policy, games: Games, seconds: float, workers: int) -> Answers:
    """Ask in a fresh random order, until an answer differs or the time is up."""
    positions, asked, started = int(games["moves"].sum()), 0, time.monotonic()
    for batch, columns in _shuffled(games):
        done = 0
        while done < len(batch):
            spent = time.monotonic() - started
            if asked and spent > seconds:
                return Answers(True, asked, positions)
            # Twice as many each time, but no more than the time that is left allows.
            size = _FEWEST + int(asked * min(1, (seconds - spent) / (spent + 1e-9))) * bool(asked)
            some = np.arange(done, min(done + size, len(batch)))
            done, asked = done + len(some), asked + len(some)
            if not _picks(policy, batch.take(some), columns[some], workers):
                return Answers(False, asked, positions)
    return Answers(True, asked, positions)


def _shuffled(games: Games) -> Iterator[tuple[Batch, NDArray[Any]]]:
    """The games' positions, and the columns played in them."""
    random = np.random.default_rng()
    order = random.permutation(len(games["seed"]))
    for first in range(0, len(order), _GAMES_AT_ONCE):
        batch, columns = _moves_of(some_games(games, order[first : first + _GAMES_AT_ONCE]))
        mixed = random.permutation(len(batch))
        yield batch.take(mixed), columns[mixed]


def _moves_of(games: Games) -> tuple[Batch, NDArray[Any]]:
    turns, columns = [], []

    def watch(turn: Turn, _: object) -> None:
        turns.append((turn.table[:POSITION_ROWS].copy(), turn.clock))
        columns.append(turn.table[COLUMN_ROW].astype(np.intp))

    replay_totals(games["seed"].tolist(), games["columns"].tolist(), watch)
    return Batch.joined(turns), np.concatenate(columns)


def _picks(policy: Policy, batch: Batch, columns: NDArray[Any], workers: int) -> bool:
    def agrees(piece: tuple[int, NDArray[np.intp], Any]) -> bool:
        clock, indexes, table = piece
        try:
            return np.array_equal(policy.choose(table, clock).columns, columns[indexes])
        except ChoiceError:
            return False

    return all(map_in_threads(agrees, list(batch.by_rise_clock(policy.games_at_once)), workers))
