import math

import numpy as np
import pandas as pd
import pytest
from helpers import SHIPPED
from hypothesis import given, settings
from hypothesis import strategies as st
from plain.game import mulberry32
from scipy.stats import binomtest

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
    assert result.study_lower_bound == pytest.approx(-91_924.580, abs=5e-4)
    assert (round(result.sign_test, 4), round(result.sd)) == (0.0436, 159_175)
    assert d7.compare(vetoed, plain, "moves").study_lower_bound == -24.34375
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
    assert np.isnan([result.lower_bound, *result.interval]).all()
    assert "nan" not in repr(result)
    assert math.isnan(result.detectable_effect)
    assert result.verdict == "too few games to tell"


@pytest.fixture(scope="module")
def pools():
    return [
        d7.load_games(name, 0x48030000, 2000, store=SHIPPED) for name in ("d2s7", "d2s7 learned")
    ]


@pytest.mark.parametrize("size", [4, 8, 16, 64])
def test_intervals_keep_their_level_on_real_scores(pools, size):
    fair, learned = pools
    picks = np.random.default_rng(size).integers(2000, size=(4000, size))
    for scores in (fair["score"], learned["score"], learned["score"] - fair["score"]):
        low, high = np.array([d7.mean_estimate(each) for each in scores.to_numpy()[picks]]).T[1:]
        assert 0.93 <= np.mean((low <= scores.mean()) & (scores.mean() <= high)) <= 0.975
    for part, whole in (("clears", "moves"), ("wave_points", "score")):
        parts, wholes = fair[part].to_numpy(), fair[whole].to_numpy()
        truth = parts.sum() / wholes.sum()
        low, high = np.array([d7.ratio_estimate(parts[each], wholes[each]) for each in picks]).T[1:]
        assert np.mean((low <= truth) & (truth <= high)) >= 0.93


@pytest.mark.parametrize("size", [2, 3, 8])
def test_the_verdict_follows_the_interval_and_equal_policies_seldom_get_one(size):
    one, other = (cohort(d7.Expectimax(1, policy_seed=seed), 200 * size) for seed in (1, 2))
    results = [d7.compare(one[at::200], other[at::200]) for at in range(200)]
    decided = [each.verdict in ("better", "worse") for each in results]
    assert decided == [each.interval[0] > 0 or each.interval[1] < 0 for each in results]
    assert np.mean(decided) <= 0.07


def test_no_interval_leaves_what_is_possible():
    games = cohort(games=2)
    spreads = pd.DataFrame(
        {"spread": [1.0, 900.0], "most_death": 0, "least_death": 0, "chosen_death": 0}
    )
    for table in (d7.summary(games), d7.flow_rates(games), d7.probes.summarise_risk(spreads)):
        assert table["low"].min() >= 0
    assert d7.score_decomposition(games)["high"].max() <= 1
    assert d7.mean_estimate(spreads["spread"]).low < 0


def test_games_of_several_caps_are_not_averaged():
    for start, cap in ((0, 5), (3, 50)):
        d7.run_cohort(d7.LowestColumn(), start, 3, cap)
    with pytest.raises(ValueError, match="several caps"):
        d7.load_games("lowest column")
    mixed = pd.concat([d7.load_games("lowest column", max_moves=cap) for cap in (5, 50)])
    with pytest.raises(ValueError, match="move caps 5, 50"):
        d7.summary(mixed)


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


@pytest.mark.parametrize(("hits", "tries"), [(81, 263), (0, 4), (9, 9)])
def test_a_shares_interval_is_the_exact_one(hits, tries):
    exact = binomtest(hits, tries).proportion_ci()
    assert d7.share_estimate(np.arange(tries) < hits) == pytest.approx((hits / tries, *exact))


def test_a_sweep_of_a_leaf_weight_is_paired_against_the_policy_itself():
    swept = d7.sweep(d7.Expectimax(1), "solid_cells", [0, -900], seed_start=0, games=12)
    assert list(swept.games) == [0, -900, -620]
    changed = cohort(d7.Expectimax(1, leaf=d7.FairLeaf(solid_cells=-900)))
    assert swept.comparisons()[-900] == d7.compare(changed, cohort())
    assert swept.table().loc[-620, "ties"] == 12


def test_the_leaf_of_a_policy_with_no_terminal_utility_can_be_swept():
    other = d7.LearnedLeaf.of_weights(d7.LearnedLeaf().weights // 2)
    swept = d7.sweep(d7.SelectiveSearch(1), "leaf", [other], games=1, max_moves=2, store=False)
    assert [policy.leaf for policy in swept.policies.values()] == [other, d7.LearnedLeaf()]


def test_a_sweep_checks_everything_before_it_plays(played):
    with pytest.raises(ValueError, match="Did you mean 'strata'"):
        d7.sweep(d7.Expectimax(1), "stata", [1])
    with pytest.raises(ValueError, match="strata must be"):
        d7.sweep(d7.Expectimax(1), "strata", [3, 99])
    assert played == []
