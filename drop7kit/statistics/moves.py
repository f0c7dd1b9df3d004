"""The table of moves: what each move of some games did, its luck, and what it gave up."""

from collections.abc import Callable
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from drop7kit.arguments import whole_number
from drop7kit.cohorts.game import Game
from drop7kit.cohorts.seeds import MOST_MOVES
from drop7kit.engine.cascade import ALIVE
from drop7kit.engine.cells import unpack
from drop7kit.engine.constants import SOLID
from drop7kit.engine.moves import CLEARS_ROW, COLUMN_ROW, FATE_ROW, POINTS_ROW, REVEALS_ROW
from drop7kit.notices import progress_bar
from drop7kit.positions.batch import Batch
from drop7kit.simd.memory import Table
from drop7kit.statistics.luck import move_luck
from drop7kit.statistics.opinions import Judge, require_judge, shortfalls
from drop7kit.statistics.replayed import Replayed, in_blocks, played, replayed, replayed_game
from drop7kit.statistics.rows import checked_games
from drop7kit.threads import map_in_threads, worker_count

Columns = dict[str, NDArray[Any]]


def move_table(
    games: pd.DataFrame | Game,
    judge: Judge | None = None,
    last: int | None = None,
    luck: bool = True,
    workers: int | None = None,
    progress: bool = True,
) -> pd.DataFrame:
    """A row for each move of a cohort or of one game, by seed and then by move.

    `discs` and `covers` count the board before the move. `points`, `clears`, `reveals` and `died`
    are what the move did. `value` is the learned leaf's value of the position; `disc_luck` and
    `reveal_luck` are how much better than average its disc and its reveals were, in points. Those
    three take nearly all the time, and `luck=False` leaves them out.

    A `judge`, such as `SelectiveSearch()`, adds its `best_column` and the move's `regret`: the
    points by which it puts the played column behind. `last` keeps only that many final moves of
    each game. Long work shows a bar unless `progress` is off.
    """
    judge, threads = None if judge is None else require_judge(judge), worker_count(workers)
    kept = MOST_MOVES if last is None else whole_number("last", last, 1, MOST_MOVES)
    if isinstance(games, Game):
        blocks: Any = [(np.array([games.seed]), replayed_game(games))]
        total = min(games.moves, kept)
    else:
        ordered = checked_games("games", games, ["score", "moves", "columns"])
        blocks = ((each["seed"].to_numpy(), replayed(each)) for each in in_blocks(ordered))
        total = int(ordered["moves"].clip(upper=kept).sum())

    frames = []
    with progress_bar(progress, desc="table of moves", total=total, unit="move") as bar:
        for seeds, block in blocks:
            moves, rows, numbers = _endings(block, kept)
            columns = {"seed": seeds[rows], "move": numbers, **_facts(moves)}
            if luck:
                names = "value", "disc_luck", "reveal_luck"
                columns |= dict(zip(names, move_luck(moves, threads), strict=True))
            if judge:
                columns |= _regrets(moves, judge, threads, bar.update)
            else:
                bar.update(len(moves))
            frames.append(pd.DataFrame(columns))
    return pd.concat(frames, ignore_index=True)


def _endings(block: Replayed, kept: int) -> Replayed:
    lengths = np.bincount(block.games)
    return block.take(np.flatnonzero(block.numbers >= lengths[block.games] - kept))


def _facts(moves: Batch) -> Columns:
    boards, after = unpack(moves.table), played(moves).table.view(np.int64)
    return {
        "column": after[COLUMN_ROW],
        "points": after[POINTS_ROW],
        "discs": (boards > 0).sum(axis=(1, 2)),
        "covers": (boards >= SOLID).sum(axis=(1, 2)),
        "clears": after[CLEARS_ROW],
        "reveals": after[REVEALS_ROW],
        "died": after[FATE_ROW] != ALIVE,
    }


def _regrets(moves: Batch, judge: Judge, workers: int, count: Callable[[int], object]) -> Columns:
    best, regret = np.empty(len(moves), np.int64), np.empty(len(moves))

    def judge_piece(piece: tuple[int, NDArray[np.intp], Table]) -> None:
        clock, places, table = piece
        best[places], behind = shortfalls(judge, table, clock)
        regret[places] = behind[table[COLUMN_ROW], np.arange(len(places))]
        count(len(places))

    map_in_threads(judge_piece, list(moves.by_rise_clock(judge.games_at_once)), workers)
    return {"best_column": best, "regret": regret}
