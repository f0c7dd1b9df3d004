import math

import numpy as np
import pandas as pd
import pytest
from helpers import SHIPPED
from hypothesis import given, settings
from hypothesis import strategies as st
from plain.game import mulberry32

import drop7kit as d7
from drop7kit.statistics import bootstrap


def cohort(policy=None, games=12, seed_start=0, **more):
    return d7.run_cohort(policy or d7.Expectimax(1), seed_start, games, store=False, **more)


@settings(max_examples=8)
@given(st.lists(st.integers(-(10**6), 10**6), min_size=1, max_size=40), st.integers(0, 2**32 - 1))
def test_resamples_follow_the_studys_generator(values, seed):
    bits, n = mulberry32(seed), len(values)
    expected = [sum(values[next(bits) * n >> 32] for _ in range(n)) / n for _ in range(300)]
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(bootstrap, "_DRAWS_AT_ONCE", 7 * n)
        assert bootstrap.resampled_means(values, seed)[:300].tolist() == expected


def test_the_statistics_of_finding_03():
    vetoed, plain = (
        d7.load_games(name, 0xA51E0000, 32, 600, SHIPPED) for name in ("rollout veto", "d4s5")
    )
    result = d7.compare(vetoed.sample(frac=1, random_state=0), plain)
    assert result.lower_bound == pytest.approx(-91_924.580, abs=5e-4)
    assert (round(result.sign_test, 4), round(result.sd)) == (0.0436, 159_175)
    assert d7.compare(vetoed, plain, "moves").lower_bound == -24.34375
    assert d7.flow_rates(plain)["value"].round(4).tolist() == [2.0200, 1.1308]
    assert round(d7.summary(plain).loc["mean occupancy", "value"], 4) == 23.4335
    assert round(d7.score_decomposition(plain).loc["rises", "value"], 4) == 0.9426


def test_the_summary_of_finding_05():
    facts = d7.summary(d7.load_games("d4s7", d7.COHORT_B, 64, store=SHIPPED))["value"]
    names = ["median score", "lower quartile", "least score", "greatest score", "SD of score"]
    assert facts[names].tolist() == pytest.approx(
        [344_630, 212_864, 103_331, 1_341_287, 254_414], abs=0.5
    )


def test_unpaired_cohorts_are_refused():
    games = cohort()
    for other, message in (
        (cohort(seed_start=1), "seeds differ"),
        (games.head(5), "seeds differ"),
        (cohort(max_moves=500), "move caps differ"),
        (pd.concat([games, games]), "more than once"),
        (games.head(0), "no games"),
        (games.assign(score=np.nan), "number for every game"),
    ):
        with pytest.raises(ValueError, match=message):
            d7.compare(games, other)


def test_one_game_is_too_few_to_tell():
    result = d7.compare(cohort(games=1), cohort(d7.FirstLegal(), 1))
    assert result.lower_bound == result.mean_difference != 0
    assert math.isnan(result.detectable_effect)
    assert result.verdict == "too few games to tell"


def test_equal_policies_seldom_get_a_verdict_from_small_cohorts():
    one, other = (cohort(d7.RandomColumn(seed), 300) for seed in (1, 2))
    verdicts = [d7.compare(one[at : at + 3], other[at : at + 3]).verdict for at in range(0, 300, 3)]
    assert verdicts.count("better") + verdicts.count("worse") <= 10


def test_censored_games_are_visible():
    games = cohort(max_moves=1)
    assert d7.summary(games).loc["censored games", "value"] == 12
    assert "12 and 12 censored" in repr(d7.compare(games, games))
    assert d7.score_decomposition(games.assign(score=0, wave_points=0))["value"].tolist() == [
        0,
        0,
        0,
    ]


def test_games_needed_inverts_the_detectable_effect():
    result = d7.compare(cohort(games=200), cohort(d7.LowestColumn(), 200))
    assert d7.games_needed(result.detectable_effect, result) == 200
    assert d7.games_needed(10, 100, power=0.9) == 857
    with pytest.raises(ValueError, match="effect"):
        d7.games_needed(0, 100)


def test_wilsons_interval():
    assert d7.share_estimate([True] * 81 + [False] * 182) == pytest.approx(
        (0.308, 0.2553, 0.3662), abs=1e-4
    )


def test_a_sweep_of_a_leaf_weight_is_paired_against_the_policy_itself():
    swept = d7.sweep(d7.Expectimax(1), "solid_cells", [0, -900], seed_start=0, games=12)
    assert list(swept.games) == [0, -900, -620]
    changed = cohort(d7.Expectimax(1, leaf=d7.FairLeaf(solid_cells=-900)))
    assert swept.comparisons()[-900] == d7.compare(changed, cohort())
    assert swept.table().loc[-620, "ties"] == 12


def test_the_leaf_of_a_policy_with_no_terminal_utility_can_be_swept():
    other = d7.LearnedLeaf.of_weights(np.int16(1))
    swept = d7.sweep(d7.SelectiveSearch(1), "leaf", [other], games=1, max_moves=2, store=False)
    assert [policy.leaf for policy in swept.policies.values()] == [other, d7.LearnedLeaf()]


def test_a_sweep_checks_everything_before_it_plays(played):
    with pytest.raises(ValueError, match="Did you mean 'strata'"):
        d7.sweep(d7.Expectimax(1), "stata", [1])
    with pytest.raises(ValueError, match="strata must be"):
        d7.sweep(d7.Expectimax(1), "strata", [3, 99])
    assert played == []
