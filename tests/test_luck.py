from functools import cache

import numpy as np
import pytest

import drop7kit as d7
from drop7kit.statistics.luck import game_luck, weighed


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
