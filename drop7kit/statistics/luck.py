"""Taking the luck out of a score, with a control variate (known in poker research as AIVAT).

At each move the learned leaf says how much better than average the disc was, and then how much
better the reveals were. Each has mean zero whatever the policy, and however wrong the leaf is. So
subtracting multiples of their sums leaves the expected score alone, and removes most of its noise.
"""

from collections.abc import Callable
from functools import partial
from typing import NamedTuple

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from drop7kit.engine.board import PLANES
from drop7kit.engine.cascade import ALIVE
from drop7kit.engine.constants import SIZE, after_move
from drop7kit.engine.draws import SAMPLED_DISC_DOMAIN, mixed, sampled_discs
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
from drop7kit.search.nodes import root_nodes
from drop7kit.search.tree import Search
from drop7kit.simd.compiler import SOURCE_HASHES
from drop7kit.simd.memory import Table
from drop7kit.statistics.remembered import remembered
from drop7kit.statistics.replayed import in_blocks, played, replayed
from drop7kit.statistics.rows import checked_games
from drop7kit.threads import map_in_threads, worker_count

_REVEAL_ROUNDS = 8  # of seven stratified samples
_FRESH = 0x4C55434B  # keeps those samples apart from the game's own reveals, and from any policy's
_MOVES_AT_ONCE = 256
_FELT_AFTER = 30  # about how many moves it takes for luck to show in the score
# The leaf discounts the future, so it underprices luck in a safe position, where it pays late.
# Luck counts in full at the first value, and for the second share where all is lost.
_USUAL_VALUE, _LEAST_WEIGHT = 200_000, 0.8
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
    ordered = checked_games("games", games, ["seed", "max_moves", "score", "columns"])
    method = f"luck-{LearnedLeaf().digest}-{SOURCE_HASHES['statistics']}"
    judged = partial(game_luck, workers=worker_count(workers))
    luck = np.vstack([remembered(method, judged, block) for block in in_blocks(ordered)])
    adjusted = ordered["score"] - weighed(luck, ordered)
    return games.assign(adjusted_score=games["seed"].map(adjusted.set_axis(ordered["seed"])))


def game_luck(games: pd.DataFrame, workers: int | None = None) -> NDArray[np.float64]:
    """For each game, the total luck of its discs and of its reveals, in points."""
    totals = []
    for block in in_blocks(games):
        moves, rows, numbers = replayed(block)
        luck = move_luck(moves, workers)
        # Luck just before the cap cannot pay off. These weights are known before the disc is
        # dealt, so they add no bias.
        weight = np.minimum((block["max_moves"].to_numpy()[rows] - numbers) / _FELT_AFTER, 1)
        weight *= _LEAST_WEIGHT + (1 - _LEAST_WEIGHT) * (luck.value - luck.disc) / _USUAL_VALUE
        totals.append([np.bincount(rows, weight * each) for each in (luck.disc, luck.reveal)])
    return np.hstack(totals, dtype=float).T.copy()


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
    judge, after = Expectimax(1, SIZE, leaf=LearnedLeaf()).search(), played(moves)
    # A move's outcome is usually the next move's position, and is then searched only once.
    outcomes = np.arange(1, len(moves) + 1)
    is_next = (after.table[:PLANES, :-1] == moves.table[:PLANES, 1:]).all(axis=0)
    is_next = np.append(is_next & (after.clocks[:-1] == moves.clocks[1:]), False)
    revealing = np.flatnonzero(after.table[REVEALS_ROW])
    alive = revealing[after.table[FATE_ROW, revealing] == ALIVE]
    loose = alive[~is_next[alive]]
    outcomes[loose] = len(moves) + np.arange(len(loose))
    by_disc = np.vstack(
        [_each(_values_by_disc, judge, each, SIZE, workers) for each in (moves, after.take(loose))]
    )

    worth, usual = np.zeros(len(moves)), by_disc.mean(axis=1)
    expected = _each(_expected_worth, judge, moves.take(revealing), 1, workers)[:, 0]
    worth[revealing] = after.table[POINTS_ROW, revealing] - expected
    worth[alive] += usual[outcomes[alive]]
    dealt = by_disc[np.arange(len(moves)), moves.table[DISC_ROW].view(np.int64) - 1]
    return Luck(dealt, dealt - usual[: len(moves)], worth)


def _each(
    figures: Callable[[Search, Table, int], NDArray[np.float64]],
    judge: Search,
    batch: Batch,
    width: int,
    workers: int | None,
) -> NDArray[np.float64]:
    """A row of `figures` for each position, worked out in threads."""
    rows = np.empty((len(batch), width))

    def judge_piece(piece: tuple[int, NDArray[np.intp], Table]) -> None:
        clock, places, table = piece
        rows[places] = figures(judge, table, clock).reshape(-1, width)

    map_in_threads(judge_piece, list(batch.by_rise_clock(_MOVES_AT_ONCE)), workers)
    return rows


def _best_values(judge: Search, positions: Table, clock: int) -> NDArray[np.float64]:
    return judge.values(root_nodes(positions[:POSITION_ROWS])[0], clock, 1)[0]


def _values_by_disc(judge: Search, boards: Table, clock: int) -> NDArray[np.float64]:
    """The best one-move value of each board with each of the seven discs in turn."""
    every = np.repeat(boards[:POSITION_ROWS], SIZE, axis=1)
    every[DISC_ROW] = np.tile(np.arange(1, SIZE + 1), boards.shape[1])
    return _best_values(judge, every, clock)


def _expected_worth(judge: Search, moves: Table, clock: int) -> NDArray[np.float64]:
    """An unbiased estimate of each move's points plus its outcome's mean value by disc.

    The leaf alone is cheap, so it values many fresh reveals. The first seven are then searched,
    with one disc each, to learn by how much the leaf falls short of the search here.
    """
    count, samples = moves.shape[1], _REVEAL_ROUNDS * SIZE
    fresh = np.repeat(moves, samples, axis=1)
    # Under one key a move's later reveals follow from its first, so each round has its own.
    keys = mixed(moves[KEY_ROW, :, None] ^ np.arange(_REVEAL_ROUNDS, dtype=np.uint64) + _FRESH)
    fresh[KEY_ROW], fresh[SAMPLE_ROW] = keys.repeat(SIZE), np.tile(np.arange(SIZE), len(keys))
    play_moves(fresh, clock, SIZE, 0)
    is_alive = fresh[FATE_ROW] == ALIVE
    futures = judge.leaf.table_values(fresh, after_move(clock)) * is_alive

    firsts = np.arange(count * samples).reshape(count, samples)[:, :SIZE]
    searched = firsts[is_alive[firsts]]
    boards, shortfalls = fresh.take(searched, axis=1), np.zeros(len(futures))
    boards[DISC_ROW] = sampled_discs(
        boards[KEY_ROW] ^ SAMPLED_DISC_DOMAIN, boards[SAMPLE_ROW], SIZE, 0
    )
    shortfalls[searched] = _best_values(judge, boards, after_move(clock)) - futures[searched]
    worth = (fresh[POINTS_ROW] + futures).reshape(count, samples)
    return worth.mean(axis=1) + shortfalls[firsts].mean(axis=1)
