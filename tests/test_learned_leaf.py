import pickle
from functools import cache

import numpy as np
import pytest
from helpers import as_plain, positions
from hypothesis import given
from hypothesis import strategies as st
from plain.network import value as plain_value

import drop7kit as d7
from drop7kit.leaves.learned.layout import Shape, parts, table_rows
from drop7kit.leaves.learned.leaf import SHIPPED
from drop7kit.policies.catalogue import named_policy, rebuild

WALKED = d7.FIXTURES["walked"]
WEIGHTS = np.load(SHIPPED)["weights"]


@given(positions())
def test_values_equal_the_plain_network(position):
    board, _, clock = as_plain(position)
    assert d7.LearnedLeaf()(position) == pytest.approx(plain_value(WEIGHTS, board, clock), rel=1e-9)


@cache
def random_leaf(shape, wildness):
    table, random = np.zeros((table_rows(shape), 64), np.int16), np.random.default_rng(0)
    for (kind, _), part in parts(table, shape).items():
        spread = part.most * (0.002 if kind == "output" else wildness)
        part.numbers[...] = random.normal(0, spread, part.numbers.shape).clip(-part.most, part.most)
    return d7.LearnedLeaf.of_weights(table, shape)


@given(
    positions(),
    st.sampled_from([Shape(64, 2), Shape(128, 0), Shape(256, 2)]),
    st.sampled_from([0.05, 1]),  # the second reaches every clip
)
def test_every_shape_equals_the_plain_network(position, shape, wildness):
    (board, _, clock), leaf = as_plain(position), random_leaf(shape, wildness)
    assert leaf(position) == pytest.approx(
        plain_value(leaf.weights, board, clock, *shape), rel=1e-9
    )


@pytest.mark.parametrize("width", [64, 128, 256])
def test_boards_that_share_a_sheet_keep_their_own_values(width):
    leaf, random = random_leaf(Shape(width, 2), 0.05), np.random.default_rng(0)
    full = [d7.Position(random.integers(1, 7, (7, 7)), 1, 5) for _ in range(40)]  # the most tokens
    some = random.permutation([*full, *d7.play(d7.Expectimax(2), 1).positions])
    assert leaf.values(some).tolist() == [leaf(each) for each in some]


def test_a_saved_leaf_keeps_its_shape_and_its_values_among_other_boards(tmp_path):
    (leaf := random_leaf(Shape(128, 2), 0.05)).save(tmp_path / "deep.npz")
    some = d7.play(d7.Expectimax(2), 1).positions * 6
    for same in (d7.LearnedLeaf(tmp_path / "deep.npz"), pickle.loads(pickle.dumps(leaf))):
        assert same == leaf
        assert same.values(some).tolist() == [leaf(each) for each in some]


def test_the_large_leaf_equals_the_plain_network():
    leaf = d7.LearnedLeaf.large()
    for position in d7.FIXTURES.values():
        board, _, clock = as_plain(position)
        plain = plain_value(leaf.weights, board, clock, *leaf.shape)
        assert leaf(position) == pytest.approx(plain, rel=1e-9)


def test_the_large_leaf_is_known_by_its_name():
    policy = d7.SelectiveSearch(3, leaf=d7.LearnedLeaf.large())
    assert policy.label == "selective d3 learned large"
    assert named_policy(policy.label) == rebuild(policy.settings()) == policy
    assert eval(repr(policy), vars(d7).copy()) == policy != d7.SelectiveSearch(3)
    assert named_policy("d1s7 learned large").leaf == policy.leaf
    assert pickle.loads(sent := pickle.dumps(policy)) == policy
    assert len(sent) < 1000


def test_the_released_file_of_version_1_is_the_same_leaf():
    assert np.load(SHIPPED)["format_version"] == 1
    assert d7.LearnedLeaf(SHIPPED).digest == "6f93af0edcc2ee4f"  # as stored games name it


def test_it_is_a_leaf_like_any_other():
    policy = d7.Expectimax(2, leaf=d7.LearnedLeaf())
    assert (policy.terminal_utility, policy.label) == (0, "d2s5 learned")
    assert pickle.loads(pickle.dumps(policy)) == eval(repr(policy), vars(d7).copy()) == policy
    assert d7.probes.leaf_scale([WALKED], policy.leaf).loc["mean", "value"] == policy.leaf(WALKED)
    assert d7.ProbePanel(d7.run_cohort(policy, 0, 1), policy).status.error is None
    assert SHIPPED.stat().st_size < 5_000_000


def test_stored_games_are_tied_to_the_weights(tmp_path, played):
    changed = WEIGHTS.copy()
    changed[3000, 0] += 1
    d7.LearnedLeaf.of_weights(changed).save(tmp_path / "other.npz")
    other = d7.LearnedLeaf(tmp_path / "other.npz")
    assert pickle.loads(pickle.dumps(other)) == other
    for leaf, expected in (
        (d7.LearnedLeaf(), 1),
        (d7.LearnedLeaf(SHIPPED), 1),
        (other, 2),
        (other, 2),
    ):
        d7.run_cohort(d7.Expectimax(1, leaf=leaf), 0, 1)
        assert len(played) == expected


class Trap:
    def __reduce__(self):
        return pytest.fail, ("loading a leaf ran code",)


@pytest.mark.parametrize(
    ("arrays", "message"),
    [
        ({"format_version": 3}, "format version 3"),
        ({"format_version": 2, "weights": WEIGHTS, "shape": (64, 1)}, "wrong shape"),
        ({"format_version": 2, "weights": WEIGHTS, "shape": (65, 0)}, "64, 128 or 256"),
        ({"format_version": 1}, "damaged"),
        ({"format_version": 1, "weights": WEIGHTS[1:]}, "wrong shape"),
        ({"format_version": 1, "weights": np.array([Trap()])}, "damaged"),
    ],
)
def test_a_wrong_file_is_refused(tmp_path, arrays, message):
    np.savez(tmp_path / "leaf.npz", **arrays)
    with pytest.raises(ValueError, match=message):
        d7.LearnedLeaf(tmp_path / "leaf.npz")


def test_a_damaged_file_is_refused(tmp_path):
    whole, path = SHIPPED.read_bytes(), tmp_path / "leaf.npz"
    for damaged in (
        b"",
        b"text",
        whole[:-100],
        whole[:9000] + bytes(9) + whole[9009:],
        pickle.dumps(Trap()),
    ):
        path.write_bytes(damaged)
        with pytest.raises(ValueError, match="damaged"):
            d7.LearnedLeaf(path)
