import sqlite3
from contextlib import closing
from functools import cache

import numpy as np
import pytest

import drop7kit as d7
from drop7kit.engine.moves import KEY_ROW, REVEALS_ROW
from drop7kit.statistics import luck as luck_module
from drop7kit.statistics import remembered
from drop7kit.statistics.luck import game_luck, move_luck, weighed
from drop7kit.statistics.replayed import played, replayed


@cache
def played_with_luck(policy, games, max_moves=2000):
    rows = d7.run_cohort(policy, 0x41000000, games, max_moves, store=False)
    return rows, game_luck(rows)


def removed_in_cohorts_of(size, rows, luck):
    cohorts = np.arange(len(rows)).reshape(-1, size)
    return np.concatenate([weighed(luck[each], rows.iloc[each]) for each in cohorts])


def test_rows_keep_their_order_and_gain_one_column():
    games = d7.run_cohort(d7.Expectimax(1), 0, 9, store=False)
    adjusted = d7.luck_adjusted(games)
    assert adjusted.drop(columns="adjusted_score").equals(games)
    assert d7.luck_adjusted(games[::-1], workers=1).equals(adjusted[::-1])
    assert d7.compare(adjusted, adjusted, "adjusted_score").ties == 9
    assert "mean adjusted score" in d7.summary(adjusted).index
    with pytest.raises(ValueError, match="luck_adjusted adds it"):
        d7.compare(games, games, "adjusted_score")


def test_a_games_multiples_come_from_the_other_games_alone():
    rows, luck = (each[:8] for each in played_with_luck(d7.Expectimax(2, 7), 200))
    for name, value in {"score": 10**6, "censored": True, "columns": "3" * 900}.items():
        changed = rows.assign(columns="3" * 40)
        before = weighed(luck, changed)
        changed.loc[0, name] = value
        assert weighed(luck, changed)[0] == pytest.approx(before[0])
        assert weighed(luck, changed)[1] != pytest.approx(before[1])
    assert weighed(luck[:1], rows[:1]) == [0]


def test_it_cuts_the_variance():
    rows, luck = played_with_luck(d7.Expectimax(2, 7), 200)
    assert rows["score"].var() / (rows["score"] - weighed(luck, rows)).var() > 4


@pytest.mark.parametrize(
    ("policy", "max_moves"),
    [(d7.Expectimax(1), cap) for cap in (5, 20, 30, 40)] + [(d7.RandomColumn(), 2000)],
    ids=str,
)
def test_it_adds_no_noise_at_a_low_cap_or_for_a_weak_policy(policy, max_moves):
    rows, luck = played_with_luck(policy, 200, max_moves)
    for size in (1, 2, 4, 20, 200):
        adjusted = rows["score"] - removed_in_cohorts_of(size, rows, luck)
        assert adjusted.std() < 1.05 * rows["score"].std()


@pytest.mark.parametrize(
    ("policy", "games", "max_moves"),
    [
        (d7.RandomColumn(), 1000, 2000),
        (d7.Expectimax(1), 1000, 12),
        (d7.FirstLegal(), 2000, 1),
        pytest.param(
            d7.Expectimax(1, 7, leaf=d7.LearnedLeaf()), 2000, 2000, marks=pytest.mark.slow
        ),
    ],
    ids=str,
)
def test_luck_has_mean_zero_in_cohorts_of_any_size(policy, games, max_moves):
    rows, luck = played_with_luck(policy, games, max_moves)
    for removed in (*luck.T, *(removed_in_cohorts_of(size, rows, luck) for size in (4, games))):
        assert abs(removed.mean()) <= 3.5 * removed.std() / games**0.5


def test_each_moves_reveal_luck_has_mean_zero_over_the_reveals_that_could_come():
    moves = replayed(d7.run_cohort(d7.Expectimax(1), 0, 2, store=False)).moves
    reveals, futures = played(moves).table[REVEALS_ROW], 1500
    for place in (*np.flatnonzero(reveals == 1)[[0, -1]], *reveals.argsort(kind="stable")[-3:]):
        again = moves.take([place] * futures)
        again.table[KEY_ROW] = np.random.default_rng(0).integers(2**32, size=futures)
        luck = move_luck(again).reveal
        assert abs(luck.mean()) < 3.5 * luck.std() / futures**0.5


def test_a_moves_luck_does_not_depend_on_the_moves_beside_it():
    moves = replayed(d7.run_cohort(d7.Expectimax(1), 0, 3, 42, store=False)).moves
    backwards = move_luck(moves.take(np.arange(len(moves))[::-1]))
    assert np.array_equal(np.array(move_luck(moves)), np.array(backwards)[:, ::-1])


@pytest.fixture
def judged(monkeypatch, tmp_path) -> list[int]:
    """The seeds whose luck was really worked out, from an empty cache."""
    seeds = []

    def watched(games, workers):
        seeds.extend(games["seed"])
        return game_luck(games, workers)

    monkeypatch.setattr(remembered, "FOLDER", tmp_path / "figures")
    monkeypatch.setattr(luck_module, "game_luck", watched)
    return seeds


def cheap_games(count=6, policy=None):
    return d7.run_cohort(policy or d7.Expectimax(1), 0, count, store=False)


def is_adjusted_rightly(games):
    expected = games["score"] - weighed(game_luck(games), games)
    return d7.luck_adjusted(games)["adjusted_score"].equals(expected)


def test_a_game_is_judged_once(judged):
    assert all(is_adjusted_rightly(cheap_games(count)) for count in (6, 6, 8, 5))
    assert judged == [*range(8)]


def test_other_games_weights_or_code_are_judged_afresh(judged, monkeypatch):
    games = cheap_games()
    assert is_adjusted_rightly(games)
    assert is_adjusted_rightly(cheap_games(policy=d7.LowestColumn()))
    assert is_adjusted_rightly(games.assign(max_moves=games["moves"].max() + 1))
    monkeypatch.setitem(luck_module.SOURCE_HASHES, "statistics", "edited")
    assert is_adjusted_rightly(games)
    other = d7.LearnedLeaf.of_weights(d7.LearnedLeaf().weights // 2)
    monkeypatch.setattr(luck_module, "LearnedLeaf", lambda: other)
    assert is_adjusted_rightly(games)
    assert judged == [*range(6)] * 5
    with pytest.raises(ValueError, match="do not replay to its score"):
        d7.luck_adjusted(games.assign(score=1))


@pytest.mark.parametrize("damage", ["figures", "torn", "overwritten"])
def test_a_damaged_cache_is_worked_out_again(judged, damage):
    d7.luck_adjusted(games := cheap_games())
    [file] = remembered.FOLDER.iterdir()
    if damage == "figures":
        with closing(sqlite3.connect(file)) as database, database:
            database.execute("UPDATE games SET figures = zeroblob(16)")
    else:
        file.write_bytes(file.read_bytes()[:5000] if damage == "torn" else b"junk" * 999)
    assert is_adjusted_rightly(games)
    assert is_adjusted_rightly(games)
    assert judged == [*range(6)] * 2


def test_luck_needs_no_cache(judged):
    remembered.FOLDER.write_text("a file in the folder's place")
    assert is_adjusted_rightly(cheap_games())
