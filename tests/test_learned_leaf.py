import pickle

import numpy as np
import pandas as pd
import pytest
from helpers import HANG, as_plain, positions, start_python, wait_until
from hypothesis import given
from plain.network import value as plain_value

import drop7kit as d7
from drop7kit.leaves.learned.leaf import SHIPPED

WALKED = d7.FIXTURES["walked"]
WEIGHTS = np.load(SHIPPED)["weights"]


@given(positions())
def test_values_equal_the_plain_network(position):
    board, _, clock = as_plain(position)
    assert d7.LearnedLeaf()(position) == pytest.approx(plain_value(WEIGHTS, board, clock), rel=1e-9)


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
        ({"format_version": 2}, "format version 2"),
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


def test_training_learns_and_a_killed_run_resumes_to_the_same_weights(tmp_path):
    whole = d7.train(tmp_path / "whole.npz", moves=1_000_000, seed=3, workers=2)
    curve = pd.read_csv(tmp_path / "whole.npz.curve.csv")
    assert curve["mean_score"].iloc[-1] > 1.5 * curve["mean_score"].iloc[0]

    path = tmp_path / "broken.npz"
    process = start_python(f"""
        from drop7kit.training import run
        run.CHECKPOINT_SECONDS = 0
        d7.train({str(path)!r}, moves=1_000_000, seed=3, workers=1)
    """)
    wait_until((tmp_path / "broken.npz.checkpoint").exists)
    process.kill()
    process.communicate(timeout=HANG)
    assert not path.exists()
    with pytest.raises(ValueError, match="1,000,000 moves and seed 3"):
        d7.train(path, moves=1_000_000, seed=4)
    assert d7.train(path, moves=1_000_000, seed=3) == whole


def test_training_overwrites_nothing(tmp_path):
    (path := tmp_path / "mine.npz").write_text("precious")
    with pytest.raises(ValueError, match="would overwrite"):
        d7.train(path, moves=1)
    assert path.read_text() == "precious"


def test_repeating_a_finished_run_keeps_another_leaf_that_was_put_in_its_place(tmp_path):
    first = d7.train(path := tmp_path / "a.npz", moves=1)
    assert d7.train(path, moves=1) == first
    path.write_bytes(SHIPPED.read_bytes())
    with pytest.raises(ValueError, match="would overwrite"):
        d7.train(path, moves=1)
    assert path.read_bytes() == SHIPPED.read_bytes()
    (tmp_path / "b.npz.curve.csv").write_text("mine")
    with pytest.raises(ValueError, match=r"curve\.csv exists"):
        d7.train(tmp_path / "b.npz", moves=1)
