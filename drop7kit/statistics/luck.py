"""Taking the luck out of a score, with a control variate (known in poker research as AIVAT).

At each move the learned leaf says how much better than average the disc was, and then how much
better the reveals were. Each has mean zero whatever the policy, and however wrong the leaf is. So
subtracting multiples of their sums leaves the expected score alone, and removes most of its noise.
"""

from typing import NamedTuple

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from drop7kit.engine.board import PLANES
from drop7kit.engine.cascade import ALIVE
from drop7kit.engine.constants import SIZE, after_move
from drop7kit.engine.draws import UNSTRATIFIED, mixed
from drop7kit.engine.moves import (
    DISC_ROW,
    FATE_ROW,
    KEY_ROW,
    POINTS_ROW,
    POSITION_ROWS,
    REVEALS_ROW,
    SAMPLE_ROW,
    play_moves,
)
from drop7kit.leaves.learned.leaf import LearnedLeaf
from drop7kit.policies.expectimax import Expectimax
from drop7kit.positions.batch import Batch
from drop7kit.simd.memory import Table
from drop7kit.statistics.replayed import in_blocks, replayed
from drop7kit.statistics.rows import checked_games
from drop7kit.threads import map_in_threads

_REVEAL_SAMPLES = 14
_FRESH = 0x4C55434B  # keeps those samples apart from the game's own reveals, and from any policy's
_MOVES_AT_ONCE = 256
_FELT_AFTER = 30  # about how many moves it takes for luck to show in the score
# The multiples start from a guess, with the weight of this many games of this much luck, so that a
# small cohort cannot fit wild ones.
_PRIOR_GAMES, _PRIOR_LUCK = 3, np.array([60_000.0, 150_000.0])
_SHORTEST_GAME, _LONG_GAME, _ENOUGH_OTHERS = 20, 70, 4


class Luck(NamedTuple):
    """For each move, in the learned leaf's points."""

    value: NDArray[np.float64]  # of the position, with the disc that was dealt
    disc: NDArray[np.float64]
    reveal: NDArray[np.float64]


def luck_adjusted(games: pd.DataFrame, workers: int | None = None) -> pd.DataFrame:
    """The same rows, with `adjusted_score`: the same mean as `score`, with much less variance."""
    ordered = checked_games("games", games, ["score", "columns"])
    adjusted = ordered["score"] - weighed(game_luck(ordered, workers), ordered)
    return games.assign(adjusted_score=games["seed"].map(adjusted.set_axis(ordered["seed"])))


def game_luck(games: pd.DataFrame, workers: int | None = None) -> NDArray[np.float64]:
    """For each game, the total luck of its discs and of its reveals, in points."""
    totals = []
    for block in in_blocks(games):
        moves, rows, numbers = replayed(block)
        luck = move_luck(moves, workers)
        # Luck just before the cap cannot pay off. This weight is known before the move, so it
        # adds no bias.
        weight = np.minimum((block["max_moves"].to_numpy()[rows] - numbers) / _FELT_AFTER, 1)
        totals.append([np.bincount(rows, weight * each) for each in (luck.disc, luck.reveal)])
    return np.hstack(totals, dtype=float).T


def weighed(luck: NDArray[np.float64], games: pd.DataFrame) -> NDArray[np.float64]:
    """Each game's luck, weighed by a regression on the *other* games, which keeps it unbiased."""
    scores, others = games["score"].to_numpy(float), max(len(games) - 1, 1)
    luck_sum, score_sum = luck.sum(axis=0) - luck, scores.sum() - scores
    squares = luck[:, :, None] * luck[:, None, :]
    products = luck * scores[:, None]
    covariance = (
        squares.sum(axis=0) - squares - luck_sum[:, :, None] * luck_sum[:, None, :] / others
    )
    with_score = products.sum(axis=0) - products - luck_sum * score_sum[:, None] / others
    prior = _PRIOR_GAMES * _PRIOR_LUCK**2
    with_score += np.outer(_guessed_multiples(games), prior)
    multiples = np.linalg.solve(covariance + np.diag(prior), with_score[:, :, None])
    return (multiples[:, :, 0] * luck).sum(axis=1)


def _guessed_multiples(games: pd.DataFrame) -> NDArray[np.float64]:
    """From 0 to 1, and again from the other games alone.

    The leaf prices luck for a strong player with no cap. Luck pays by putting off death, so it is
    worth little where games reach their cap, or are soon lost whatever comes. Too large a multiple
    adds noise, so with little evidence the guess stays low.
    """
    others = len(games) - 1
    died, moves = games["censored"].to_numpy() == 0, games["columns"].str.len().to_numpy(float)
    deaths, length = died.sum() - died, (moves.sum() - moves) / max(others, 1)
    dying = deaths / np.maximum(others + (deaths < others), 1)
    strength = np.interp(length, [_SHORTEST_GAME, _LONG_GAME], [0, 1])
    return dying * strength * min(others / _ENOUGH_OTHERS, 1)


def move_luck(moves: Batch, workers: int | None = None) -> Luck:
    """Judge each move of a batch that has its columns and its reveals' keys."""
    judge, luck = Expectimax(1, SIZE, leaf=LearnedLeaf()), Luck(*np.empty((3, len(moves))))

    def judge_piece(piece: tuple[int, NDArray[np.intp], Table]) -> None:
        clock, places, table = piece
        by_disc = _values_by_disc(judge, table, clock)
        dealt = by_disc[table[DISC_ROW].view(np.int64) - 1, np.arange(len(places))]
        luck.value[places], luck.disc[places] = dealt, dealt - by_disc.mean(axis=0)
        luck.reveal[places] = _reveal_luck(judge, table, clock)

    map_in_threads(judge_piece, list(moves.by_rise_clock(_MOVES_AT_ONCE)), workers)
    return luck


def _values_by_disc(judge: Expectimax, boards: Table, clock: int) -> NDArray[np.float64]:
    """[disc, board]: the best one-move value of each board with each of the seven discs."""
    every = np.repeat(boards[:POSITION_ROWS], SIZE, axis=1)
    every[DISC_ROW] = np.tile(np.arange(1, SIZE + 1), boards.shape[1])
    return judge.search().decide(every, clock, 1)[1].max(axis=0).reshape(-1, SIZE).T


def _reveal_luck(judge: Expectimax, moves: Table, clock: int) -> NDArray[np.float64]:
    """Each move's worth with the reveals that came, less its mean worth with fresh ones."""
    luck, real = np.zeros(moves.shape[1]), moves.copy()
    play_moves(real, clock, UNSTRATIFIED, 0)
    revealing = np.flatnonzero(real[REVEALS_ROW])
    fresh = moves.take(np.repeat(revealing, _REVEAL_SAMPLES), axis=1)
    fresh[KEY_ROW] = mixed(fresh[KEY_ROW] ^ _FRESH)
    fresh[SAMPLE_ROW] = np.arange(fresh.shape[1]) % _REVEAL_SAMPLES
    play_moves(fresh, clock, _REVEAL_SAMPLES, 0)

    outcomes = np.hstack([real[:, revealing], fresh])
    worth, alive = outcomes[POINTS_ROW].astype(float), outcomes[FATE_ROW] == ALIVE
    # Samples often agree, and each distinct board costs seven searches.
    boards = np.ascontiguousarray(outcomes[:PLANES, alive].T)
    _, first, same = np.unique(boards.view("V32").ravel(), return_index=True, return_inverse=True)
    distinct = outcomes.take(np.flatnonzero(alive)[first], axis=1)
    worth[alive] += _values_by_disc(judge, distinct, after_move(clock)).mean(axis=0)[same]
    expected = worth[len(revealing) :].reshape(-1, _REVEAL_SAMPLES).mean(axis=1)
    luck[revealing] = worth[: len(revealing)] - expected
    return luck
