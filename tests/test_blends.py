"""Leaves that add and scale, their settings, and Python models as leaves and policies."""

import pickle
from functools import partial

import numpy as np
import pytest
from helpers import as_plain, grid, positions
from hypothesis import given, settings
from plain import leaf as plain_leaf
from plain import search as plain_search

import drop7kit as d7

WALKED = d7.FIXTURES["walked"]


def tall(board, next_disc, moves_until_rise, weight=-100.0, rows=4):
    return weight * (board[:rows] > 0).sum() + next_disc * board[6, 0]


@pytest.fixture(scope="module")
def blend():
    return d7.LearnedLeaf() + np.float64(0.2) * d7.FairLeaf() + tall


def cohort(policy, games=8):
    return d7.run_cohort(policy, 0, games, store=False)


@settings(max_examples=10)
@given(positions())
def test_a_blend_is_searched_as_the_sum_of_its_terms(blend, position):
    fair, learned = plain_leaf.weighted(d7.FairLeaf().weights), d7.LearnedLeaf()

    def plain(board, disc, clock):
        cells = grid(board)
        return (
            learned.values([cells], disc, clock)[0]
            + 0.2 * fair(board, disc, clock)
            + tall(cells, disc, clock)
        )

    expected, _ = plain_search.search(*as_plain(position), plain, 1, 7, -200_000)
    values = d7.Expectimax(1, 7, leaf=blend).decide(position).values
    np.testing.assert_allclose(values, expected, rtol=0, atol=1e-6)


def test_what_a_blend_says_of_itself(blend):
    assert blend.compiled() is not None
    assert (blend.label, blend.terminal_utility) == ("learned + 0.2 × fair + tall", -200_000)
    terms = blend.terms(WALKED)
    assert terms.index.tolist() == ["learned", "fair", "tall"]
    assert terms["contribution"].sum() == pytest.approx(blend(WALKED))
    assert pickle.loads(pickle.dumps(blend))(WALKED) == blend(WALKED)
    fair = d7.FairLeaf()
    assert sum([fair, -fair / 4, fair - 2 * fair])(WALKED) == pytest.approx(-fair(WALKED) / 4)
    assert (2 * blend.parts[2][1]).terminal_utility == -1e6
    for bad in (lambda: fair * fair, lambda: fair + 1, lambda: fair * np.nan):
        with pytest.raises((TypeError, ValueError), match=r"leaf"):
            bad()


def test_settings_and_weights_are_swept_without_compiling(blend, capsys):
    policy = d7.Expectimax(1, leaf=blend)
    cohort(policy)
    capsys.readouterr()
    swept = {
        setting: d7.sweep(policy, setting, [value], seed_start=0, games=8, name="mine")
        for setting, value in (
            ("weight", -5000),
            ("tall.rows", 6.0),
            ("fair", 1),
            ("roughness", -900),
        )
    }
    assert "compiling the leaf" not in capsys.readouterr().err
    assert swept["fair"].policies[1].terminal_utility == -1e6
    assert swept["weight"].policies[-5000].label.endswith("tall(weight=-5000)")
    by_hand = d7.LearnedLeaf() + 0.2 * d7.FairLeaf() + partial(tall, weight=-5000)
    assert swept["weight"].games[-5000].equals(cohort(d7.Expectimax(1, leaf=by_hand)))
    assert all(each.table()["ties"].iloc[0] < 8 for each in swept.values())
    assert d7.list_games()["policy"].nunique() == 5
    with pytest.raises(ValueError, match=r"Did you mean '(tall|tall #2)\.weight'"):
        (blend + blend.parts[2][1]).with_setting("weight", 1)


def test_any_kind_of_argument():
    def scaled(table, board, next_disc, moves_until_rise, by=2, *, flip=False, extra=(1, 2)):
        return table[next_disc] * by * (-1 if flip else 1) + extra[1]

    leaf = d7.UserLeaf(partial(scaled, np.arange(8.0)))
    assert leaf.adjustable() == {"by": 2, "flip": False}
    changed = leaf.with_setting("by", 0.5).with_setting("flip", True)
    assert (leaf(WALKED), changed(WALKED)) == (8, 0.5)


def test_a_blend_of_built_in_leaves_is_stored_and_verified_without_a_name(played):
    policy = d7.Expectimax(1, leaf=d7.LearnedLeaf() + 0.5 * d7.FairLeaf(roughness=-9))
    games = d7.run_cohort(policy, 0, 3)
    assert d7.load_games("d1s5 learned + 0.5 × fair(roughness=-9)").equals(games)
    assert d7.verify()["passed"].tolist() == [True]


def test_a_blend_in_the_probes_and_the_stepper(blend):
    assert d7.probes.leaf_scale([WALKED], blend).loc["mean", "value"] == blend(WALKED)
    assert d7.Stepper(d7.play(d7.Expectimax(1, leaf=blend), 1, 5)).status.error is None


def test_features_as_an_array():
    batch = d7.probes.synthetic_boards(100)
    weights = [d7.FairLeaf().weights[name] for name in d7.FEATURES]
    assert d7.fair_features(*batch.arrays()) @ weights == pytest.approx(d7.FairLeaf().values(batch))


@settings(max_examples=10)
@given(positions())
def test_a_batch_leaf_is_searched_like_a_compiled_one(blend, position):
    def values_of(boards, discs, clocks):
        return -100.0 * (boards[:, :4] > 0).sum(axis=(1, 2)) + discs * boards[:, 6, 0]

    mixed = d7.LearnedLeaf() + 0.2 * d7.FairLeaf() + d7.BatchLeaf(values_of)
    ours, theirs = (d7.Expectimax(3, 3, leaf=leaf).decide(position) for leaf in (mixed, blend))
    np.testing.assert_allclose(ours.values, theirs.values, rtol=0, atol=1e-6)


def test_a_batch_leaf_gets_thousands_of_boards_at_depth_1():
    sizes = []
    leaf = d7.BatchLeaf(
        lambda *arrays: sizes.append(len(arrays[0])) or d7.FairLeaf().values(*arrays)
    )
    d7.run_cohort(d7.Expectimax(1, 7, leaf=leaf), 0, 256, 20, workers=2)
    assert np.median(sizes) > 2000


def raising(error):
    def function(*_):
        raise error

    return function


@pytest.mark.parametrize(
    "make",
    [
        d7.BatchPolicy,
        lambda f: d7.SelectiveSearch(2, leaf=d7.BatchLeaf(f)),
        lambda f: d7.Expectimax(2, leaf=d7.FairLeaf() + d7.BatchLeaf(f)),
    ],
)
def test_exceptions_and_interrupts_reach_the_user(make):
    with pytest.raises(d7.PolicyError, match=r"KeyError\('mine'\)") as caught:
        cohort(make(raising(KeyError("mine"))))
    assert isinstance(caught.value.__cause__, KeyError)
    with pytest.raises(KeyboardInterrupt):
        cohort(make(raising(KeyboardInterrupt())))


@pytest.mark.parametrize(
    ("policy", "message"),
    [
        (d7.Expectimax(1, leaf=d7.BatchLeaf(lambda *_: 0.0)), "returned the shape"),
        (d7.Expectimax(1, leaf=d7.BatchLeaf(lambda b, d, m: d * np.nan)), "returned nan on 0"),
        (d7.BatchPolicy(lambda b, d, m: d * 0.0), "float64 of shape"),
        (d7.BatchPolicy(lambda b, d, m: d * 0 - 1), "chose -1"),
        (d7.BatchPolicy(lambda b, d, m: d * 0), "chose 0, but the legal columns are 1, 2"),
    ],
)
def test_wrong_answers_are_explained(policy, message):
    with pytest.raises(d7.PolicyError, match=message):
        cohort(policy)


def test_a_batch_policy_plays_as_its_plain_twin():
    policy = d7.BatchPolicy(lambda boards, discs, clocks: (boards > 0).sum(axis=1).argmin(axis=1))
    twin = cohort(lambda position: int(np.argmin(position.heights)), 100)
    assert d7.run_cohort(policy, 0, 100, name="mine").equals(twin)
    assert d7.play(policy, 0).policy == policy


def test_a_selective_search_scales_its_margins_to_its_leaf():
    some = d7.play(d7.Expectimax(2), 1).positions[10:40]

    def kept(leaf):
        policy = d7.SelectiveSearch(2, leaf=leaf)
        return np.mean([np.isfinite(policy.stages(each)[-1].values).sum() for each in some])

    # Unscaled, the larger leaf would keep only its best column.
    assert kept(1000 * d7.FairLeaf()) == pytest.approx(kept(10 * d7.FairLeaf()), abs=0.5)
    assert kept(1000 * d7.FairLeaf()) > 3
    assert d7.SelectiveSearch(leaf=1 * d7.LearnedLeaf())._scale == pytest.approx(1, abs=1e-3)
