import numpy as np
import pandas as pd
import pytest
from helpers import HANG, start_python, wait_until

import drop7kit as d7
from drop7kit.leaves.learned.layout import Shape
from drop7kit.leaves.learned.leaf import SHIPPED
from drop7kit.training.first_weights import grown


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


def test_a_leaf_cannot_shrink_or_take_any_width(tmp_path):
    with pytest.raises(ValueError, match="cannot shrink"):
        d7.train(tmp_path / "a.npz", moves=1, start=d7.LearnedLeaf.large(), blocks=1)
    with pytest.raises(ValueError, match="64, 128 or 256"):
        d7.train(tmp_path / "a.npz", moves=1, width=100)
    assert not list(tmp_path.iterdir())


def test_without_pytorch_a_larger_leaf_says_what_to_install(tmp_path, monkeypatch):
    monkeypatch.setattr("drop7kit.training.run.find_spec", lambda _: None)
    with pytest.raises(ValueError, match=r"\[train\]"):
        d7.train(tmp_path / "a.npz", moves=1, blocks=1)


def test_a_grown_leaf_begins_with_the_old_values():
    some, random = d7.play(d7.Expectimax(2), 1).positions, np.random.default_rng(0)
    small, large = d7.LearnedLeaf(), d7.LearnedLeaf.large()
    for old, guide in ((small, small), (large, large.guide)):
        new = grown(old, Shape(256, 7), random)
        assert (new.shape, new.guide) == ((256, 7), guide)
        assert new.values(some).tolist() == old.values(some).tolist()
