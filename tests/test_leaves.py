import numpy as np
import pytest
from helpers import as_plain, clocks, discs, grid, positions, raw_boards
from hypothesis import given, settings
from hypothesis import strategies as st
from numba import njit
from plain import leaf as plain_leaf
from plain import search as plain_search

import drop7kit as d7
from drop7kit import probes
from drop7kit.leaves.user import UserLeaf

EVERY_WEIGHT = d7.FairLeaf(roughness=-33, **d7.RISE_AWARE_WEIGHTS)
MANUAL = d7.FIXTURES["manual"]


@settings(max_examples=150)
@given(st.lists(st.tuples(raw_boards, discs, clocks), min_size=1, max_size=8))
def test_all_thirty_features_equal_the_plain_ones_on_raw_boards(cases):
    boards, next_discs, rise_clocks = zip(*cases, strict=True)
    arguments = [grid(board) for board in boards], next_discs, rise_clocks
    features, values = d7.FairLeaf.features(*arguments), EVERY_WEIGHT.values(*arguments)
    for index, case in enumerate(cases):
        expected = plain_leaf.fair_features(*case) | plain_leaf.rise_aware_features(*case)
        assert features.iloc[index].to_dict() == pytest.approx(expected, abs=1e-9)
        assert values[index] == pytest.approx(
            plain_leaf.weighted(EVERY_WEIGHT.weights)(*case), abs=1e-6
        )


@pytest.mark.parametrize("make", [d7.FairLeaf, lambda: EVERY_WEIGHT, d7.LearnedLeaf])
def test_the_bits_depend_on_neither_the_batch_nor_the_mirror(make):
    leaf, games = make(), d7.run_cohort(d7.Expectimax(1), 0, 20, store=False)
    batch = probes.game_positions(games).positions() + probes.synthetic_boards(1000).positions()
    values = leaf.values(batch).tolist()
    assert leaf.values(batch[::-1]).tolist() == values[::-1]
    assert leaf.values([position.mirrored() for position in batch]).tolist() == values
    assert [leaf(position) for position in batch[::7]] == values[::7]


def test_weights_are_set_by_name():
    leaf = d7.FairLeaf(solid_exposure=np.int64(1250))
    assert leaf(MANUAL) - d7.FairLeaf()(MANUAL) == pytest.approx(1210 * 0.4703125)
    assert repr(leaf) == "FairLeaf(solid_exposure=1250.0)"
    assert {leaf, d7.FairLeaf(solid_exposure=1250.0), d7.FairLeaf(roughness=0)} == {
        leaf,
        d7.FairLeaf(),
    }
    with pytest.raises(ValueError, match="Did you mean 'solid_exposure'"):
        d7.FairLeaf(solid_exposur=1)
    for weight in (np.nan, np.inf, 10**400, "1", None, True):
        with pytest.raises((TypeError, ValueError), match="roughness must be a finite number"):
            d7.FairLeaf(roughness=weight)


def test_raw_boards_are_checked_before_the_kernel():
    with pytest.raises(ValueError, match="not a code"):
        d7.FairLeaf().values(np.full((1, 7, 7), 264), 1, 1)
    with pytest.raises(ValueError, match="next_discs"):
        d7.FairLeaf().values(np.zeros((2, 7, 7)), [1, 9], 1)
    with pytest.raises(TypeError, match=r"Position\.parse"):
        d7.FairLeaf()(str(MANUAL))


def lopsided(board, next_disc, moves_until_rise):
    """It tells a board from its mirror image, reads everything, and spoils its argument."""
    value = 100.0 * next_disc * (board[5, 0] + 1) + moves_until_rise
    for index in range(49):
        value -= index * int(board[index // 7, index % 7])
    board[:] = 0
    return value


@settings(max_examples=15)
@given(positions())
def test_a_users_leaf_runs_in_the_search_on_canonical_boards(position):
    expected, _ = plain_search.search(
        *as_plain(position), lambda board, *rest: lopsided(grid(board).astype(int), *rest), 2, 3
    )
    values = d7.Expectimax(2, 3, leaf=lopsided).decide(position).values
    np.testing.assert_allclose(values, expected, rtol=0, atol=1e-6)


def test_a_users_leaf_is_compiled_again_when_a_constant_changes():
    def leaf_with(weight):
        return UserLeaf(lambda board, next_disc, moves_until_rise: weight * next_disc)

    assert (leaf_with(1)(MANUAL), leaf_with(2)(MANUAL)) == (6, 12)


def test_a_users_compiled_helpers_see_a_changed_constant_too():
    cell = {"__name__": "__main__", "njit": njit, "W": 1}
    exec("inner = njit(lambda x: W * x); outer = njit(lambda x: inner(x))", cell)
    first = UserLeaf(leaf := eval("lambda board, disc, clock: outer(disc)", cell))
    cell["W"] = -5
    assert (UserLeaf(leaf)(MANUAL), first(MANUAL)) == (-30, 6)


def test_a_leaf_that_does_not_compile_says_why():
    def uses_python(board, next_disc, moves_until_rise):
        return object()

    for leaf in (uses_python, lambda board: 0.0):
        with pytest.raises(TypeError, match=r"does not compile. It must take"):
            d7.Expectimax(leaf=leaf)


def returns_nan(board, next_disc, moves_until_rise):
    return np.nan if next_disc == 3 and board[3, 3] else 0.0


def reads_outside(board, next_disc, moves_until_rise):
    return float(board[next_disc, 0])


@pytest.mark.parametrize(
    ("leaf", "message"),
    [
        (returns_nan, r"returned nan on \d{49} next 3"),
        (reads_outside, r"raised IndexError.* next 7"),
    ],
)
def test_a_leaf_that_fails_names_the_game_and_the_board(leaf, message):
    with pytest.raises(d7.PolicyError, match=rf"seed 0x0000000\d, move \d+.*{message}"):
        d7.run_cohort(d7.Expectimax(2, leaf=leaf), 0, 4)
