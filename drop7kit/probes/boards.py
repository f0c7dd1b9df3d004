"""Sets of boards to probe: the audit's synthetic kind, and those of real games."""

from typing import Any

import numpy as np
import pandas as pd

from drop7kit.arguments import seed_number, whole_number
from drop7kit.engine.board import PLANES
from drop7kit.engine.cascade import NO_DISC
from drop7kit.engine.constants import MOVES_PER_RISE, SIZE, SOLID
from drop7kit.engine.draws import UNSTRATIFIED
from drop7kit.engine.lockstep import Turn
from drop7kit.engine.moves import DISC_ROW, KEY_ROW, MOVE_ROWS, POSITION_ROWS, play_moves
from drop7kit.positions.batch import Batch, as_batch, column_heights
from drop7kit.positions.position import Position
from drop7kit.statistics.rows import checked_games, replay_checked

MOST_BOARDS = 5_000_000


def synthetic_boards(count: int, seed: int = 0, discs: tuple[int, int] = (14, 36)) -> Batch:
    """Random numbered discs stacked on the opening row, with no waves run, as in audit 02."""
    count = whole_number("count", count, 1, MOST_BOARDS)
    fewest, most = (whole_number("discs", each, 0, SIZE * (SIZE - 1)) for each in discs)
    random, boards = _generator(seed), np.arange(count)
    cells, heights = np.zeros((count, SIZE, SIZE), np.uint8), np.ones((count, SIZE), np.int8)
    cells[:, -1], wanted = SOLID, random.integers(fewest, most + 1, count)
    for dropped in range(most):
        boards = boards[wanted[boards] > dropped]
        lots = random.random((len(boards), SIZE), np.float32) + (heights[boards] < SIZE)
        columns = lots.argmax(axis=1)
        heights[boards, columns] += 1
        cells[boards, SIZE - heights[boards, columns], columns] = random.integers(1, 8, len(boards))
    return Batch.of_boards(
        cells, random.integers(1, 8, count), random.integers(1, MOVES_PER_RISE + 1, count)
    )


def game_positions(games: pd.DataFrame) -> Batch:
    """Every position in which the games of a frame from `run_cohort` made a move.

    Any probe takes the result. It also has `.positions()` and `.arrays()`.
    """
    turns = []

    def watch(turn: Turn, _: object) -> None:
        turns.append((turn.table[:POSITION_ROWS].copy(), turn.clock))

    replay_checked(checked_games("games", games, ["score", "columns"]), watch)
    return Batch.joined(turns)


def sample(boards: Any, count: int, seed: int = 0) -> Batch:
    """A seeded sample without repeats; all of them, if there are no more than `count`."""
    batch, count = some_boards(boards), whole_number("count", count, 1, MOST_BOARDS)
    return batch.take(_generator(seed).permutation(len(batch))[:count])


def settled(boards: Any) -> Batch:
    """The boards after their waves have run, less any with no legal column: ready to search."""
    batch = some_boards(boards)
    moves = np.zeros((MOVE_ROWS, len(batch)), np.uint64)
    moves[:PLANES], moves[KEY_ROW], moves[DISC_ROW] = (
        batch.table[:PLANES],
        np.arange(len(batch)),
        NO_DISC,
    )
    play_moves(moves, MOVES_PER_RISE, UNSTRATIFIED, 0)  # with five moves to go, nothing rises
    after = Batch(np.vstack([moves[:PLANES], batch.table[PLANES:]]), batch.clocks)
    return after.take(np.flatnonzero(column_heights(after.table).min(axis=1) < SIZE))


def crowded(boards: Any, least_height: int = 6) -> Batch:
    """Of some boards or positions, once settled, those with a column of at least this height."""
    batch, least = settled(boards), whole_number("least_height", least_height, 0, SIZE)
    return batch.take(np.flatnonzero(column_heights(batch.table).max(axis=1) >= least))


def searchable(boards: Any) -> list[Position]:
    """The settled boards as positions, of which there must be at least one."""
    return some_boards(settled(boards)).positions()


def some_boards(boards: Any) -> Batch:
    batch = as_batch(boards, None, None)
    if not len(batch):
        raise ValueError("There are no boards to probe")
    return batch


def _generator(seed: int) -> np.random.Generator:
    return np.random.default_rng(seed_number("seed", seed))
