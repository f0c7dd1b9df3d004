from functools import cache

import numpy as np
import pytest

import drop7kit as d7
from drop7kit.statistics.luck import game_luck, weighed


@cache
def played_with_luck(policy, games, max_moves=2000):
    rows = d7.run_cohort(policy, 0x41000000, games, max_moves, store=False)
    return rows["score"].to_numpy(float), game_luck(rows)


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
    scores, luck = played_with_luck(d7.Expectimax(2, 7), 200)
    changed = scores.copy()
    changed[0] += 1e6
    assert weighed(luck, changed)[0] == pytest.approx(weighed(luck, scores)[0])
    assert weighed(luck, changed)[1] != pytest.approx(weighed(luck, scores)[1])
    assert weighed(luck[:1], scores[:1]) == pytest.approx([luck[0].sum()])


def test_it_cuts_the_variance():
    scores, luck = played_with_luck(d7.Expectimax(2, 7), 200)
    assert scores.var() / (scores - weighed(luck, scores)).var() > 4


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
    scores, luck = played_with_luck(policy, games, max_moves)
    for size in (1, 4, games):
        pieces = zip(np.split(luck, games // size), np.split(scores, games // size), strict=True)
        removed = np.concatenate([weighed(*piece) for piece in pieces])
        assert abs(removed.mean()) <= 3.5 * removed.std() / games**0.5
