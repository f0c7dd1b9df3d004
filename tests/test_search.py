import signal

import numpy as np
import pytest
from helpers import HANG, as_plain, positions, seeds, start_python
from hypothesis import assume, given, settings
from hypothesis import strategies as st
from plain import leaf as plain_leaf
from plain import search as plain_search

import drop7kit as d7
from drop7kit.probes.tree import undrawn_discs
from drop7kit.search import tree

EVERY_WEIGHT = d7.FairLeaf(roughness=-33, **d7.RISE_AWARE_WEIGHTS)
SHAPES = [(1, 32), (1, 21), (1, 9), (1, 7), (2, 3), (2, 2), (3, 1)]


@settings(max_examples=50)
@given(
    positions(),
    st.sampled_from(SHAPES),
    st.sampled_from([d7.FairLeaf(), EVERY_WEIGHT]),
    st.sampled_from([-1e6, -1234.5]),
    seeds,
    st.sampled_from([0, 5000]),
)
def test_values_equal_the_plain_search(position, shape, leaf, terminal, seed, delay):
    policy = d7.Expectimax(*shape, terminal, seed, leaf, delay)
    expected, _ = plain_search.search(
        *as_plain(position), plain_leaf.weighted(leaf.weights), *shape, terminal, seed, delay
    )
    decision = policy.decide(position)
    np.testing.assert_allclose(decision.values, expected, rtol=0, atol=1e-6)
    assert decision.values[decision.column] == np.nanmax(decision.values)


def count_discs(board, next_disc, moves_until_rise):
    return -100.0 * np.count_nonzero(board) + next_disc


@pytest.mark.parametrize(
    ("name", "depth", "strata"),
    [("near death", 5, 1), ("near death", 3, 3), ("last chance", 2, 14)],
)
def test_deep_values_and_chances_of_death_equal_the_plain_ones(name, depth, strata):
    position, policy = d7.FIXTURES[name], d7.Expectimax(depth, strata, leaf=count_discs)
    values, deaths = plain_search.search(
        *as_plain(position),
        lambda board, disc, _: -100.0 * sum(map(len, board)) + disc,
        depth,
        strata,
    )
    assert np.nanmax(deaths) > 0
    np.testing.assert_allclose(policy.decide(position).values, values, rtol=0, atol=1e-6)
    np.testing.assert_allclose(policy.death_chances(position), deaths, rtol=0, atol=1e-12)


@given(positions(), st.integers(1, 3), st.integers(1, 7))
def test_the_search_that_finds_the_risks_decides_to_the_same_bits(position, depth, strata):
    policy = d7.Expectimax(depth, strata, death_delay=1000)
    assert policy.assess(position)[0] == policy.decide(position)


@given(positions())
def test_the_mirror_image_gets_the_mirrored_decision(position):
    assume(position != position.mirrored())
    decision, mirrored = (d7.Expectimax(3, 3).decide(p) for p in (position, position.mirrored()))
    assert mirrored == d7.Decision(6 - decision.column, decision.values[::-1])


def test_threads_and_small_pieces_change_no_bit(monkeypatch):
    policy, position = d7.Expectimax(4, 7), d7.FIXTURES["manual"]
    whole, work = policy.decide(position), policy.work(position)
    assert policy.decide(position, workers=3) == whole
    monkeypatch.setattr(tree, "_EDGES_AT_ONCE", 2000)
    monkeypatch.setattr(tree, "_LEAVES_AT_ONCE", 1)
    assert (policy.decide(position), policy.work(position)) == (whole, work)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"depth": 0}, "depth must be a whole number from 1 to 8"),
        ({"depth": 2.5}, "depth"),
        ({"strata": 33}, "strata must be a whole number from 1 to 32"),
        ({"strata": True}, "strata"),
        ({"terminal_utility": -np.inf}, "terminal_utility must be a finite"),
        ({"policy_seed": 2**32}, "policy_seed"),
        ({"depth": 7, "strata": 5}, "units of work.*depth 6 with 7 strata"),
        ({"leaf": d7.FairLeaf}, "with the brackets"),
        ({"leaf": 3}, "leaf must be"),
    ],
)
def test_bad_settings_are_named(arguments, message):
    with pytest.raises((TypeError, ValueError), match=message):
        d7.Expectimax(**arguments)


def test_a_policy_is_an_immutable_value():
    policy = d7.Expectimax(np.int8(6), np.uint64(7), -150_000, 5, d7.FairLeaf(roughness=1))
    assert eval(repr(policy), vars(d7).copy()) == policy
    assert hash(d7.Expectimax(4, 5, -1e6)) == hash(d7.Expectimax())
    with pytest.raises(AttributeError):
        policy.depth = 3


def test_a_full_board_cannot_be_decided():
    with pytest.raises(ValueError, match="game is over"):
        d7.Expectimax().decide(d7.Position(np.full((7, 7), 8), 1, 1))


@pytest.mark.parametrize("workers", [1, 2])
def test_the_deepest_search_hears_an_interrupt(workers):
    process = start_python(f"""
        import threading
        d7.Expectimax(2).decide(d7.FIXTURES["manual"])
        threading.Timer(0.3, print, ["searching"], {{"flush": True}}).start()
        while True:
            d7.Expectimax(6, 7).decide(d7.FIXTURES["manual"], workers={workers})
    """)
    process.stdout.readline()
    process.send_signal(signal.SIGINT)
    assert process.communicate(timeout=HANG)[1].strip().endswith("KeyboardInterrupt")


@settings(max_examples=25)
@given(positions(), st.randoms(), st.sampled_from([0, 777]))
def test_each_level_of_the_tree_adds_up_to_the_one_above(position, random, delay):
    policy = d7.Expectimax(3, death_delay=delay)
    node = d7.search_tree(position, policy)
    assert node.decision == policy.decide(position)
    while node.depth:
        samples = {column: node.samples(column) for column in node.position.legal_columns}
        means = {
            column: np.mean([each.total for each in drawn]) for column, drawn in samples.items()
        }
        assert means == pytest.approx({c: node.decision.values[c] for c in means}, abs=1e-6)
        assert node.value == pytest.approx(max(means.values()), abs=1e-6)
        assert all(len(undrawn_discs(drawn)) >= 2 for drawn in samples.values())
        children = [each.child for drawn in samples.values() for each in drawn if each.child]
        if not children:
            return
        node = random.choice(children)
    assert policy.leaf.terms(node.position)["contribution"].sum() == pytest.approx(node.value)
