"""Figures of the drop7-bench study, played afresh."""

import pytest

import drop7kit as d7

slow = pytest.mark.slow


@pytest.mark.parametrize(
    ("policy", "seed_start", "mean", "decimals"),
    [
        (d7.FirstLegal(), d7.COHORT_A, 57_233, 0),
        (d7.LowestColumn(), d7.COHORT_A, 100_050, 0),
        (d7.Expectimax(2, 5), d7.COHORT_B, 249_641, 0),
        (d7.Expectimax(2, 7), d7.COHORT_B, 265_294, 0),
        (d7.Expectimax(3, 5), d7.COHORT_B, 305_051, 0),
        (d7.Expectimax(3, 7), d7.COHORT_B, 312_327, 0),
        pytest.param(d7.Expectimax(), 0x3DA40000, 308_295.578, 3, marks=slow),
    ],
    ids=str,
)
def test_mean_scores(policy, seed_start, mean, decimals):
    assert (
        round(d7.run_cohort(policy, seed_start, 64, store=False)["score"].mean(), decimals) == mean
    )


def test_random_baseline_is_near_the_studys():
    # The study's "about 80,800" is of 64 games with its own generator, so has about this error.
    games = d7.run_cohort(d7.RandomColumn(), d7.COHORT_A, 4000, store=False)
    assert abs(games["score"].mean() - 80_800) < 3 * games["score"].std() / 8


def test_logical_work_of_audit_02():
    fixtures = [d7.FIXTURES[name] for name in ("initial", "manual", "walked")]
    assert [d7.Expectimax(3).work(each) for each in fixtures] == [38_430, 61_670, 52_850]
    assert d7.Expectimax().work(d7.FIXTURES["manual"]) == 1_877_470
    assert d7.Expectimax(4, 5).worst_case_work == 3_134_950
    assert d7.Expectimax(4, 7).worst_case_work == 11_892_398


@slow
def test_finding_03():
    cohort = {"seed_start": 0xA51E0000, "games": 32, "max_moves": 600, "store": False}
    vetoed = d7.run_cohort(d7.RolloutVeto(), **cohort)
    result = d7.compare(vetoed, d7.run_cohort(d7.Expectimax(), **cohort))
    assert round(result.mean_difference, 3) == -46_510.469
    assert round(result.study_lower_bound, 3) == -91_924.580
    assert (result.record, vetoed["vetoes"].sum()) == ("9-4-19", 68)
