"""The trainer that uses PyTorch. It runs on a GPU if there is one, and needs none."""

import numpy as np
import pandas as pd
import pytest
from helpers import positions
from hypothesis import given, settings
from hypothesis import strategies as st

import drop7kit as d7
from drop7kit.engine.board import OPENING
from drop7kit.leaves.learned.layout import Shape
from drop7kit.leaves.learned.network import DISCOUNT, SCALE
from drop7kit.positions.batch import Batch, to_positions
from drop7kit.search.second_opinion import SecondOpinion
from drop7kit.training import run
from drop7kit.training.examples import CLOCK, with_clock
from drop7kit.training.first_weights import grown

torch = pytest.importorskip("torch")

from drop7kit.training.large import network, self_play, trainer  # noqa: E402
from drop7kit.training.large.learner import Learner  # noqa: E402
from drop7kit.training.large.tokens import Tokens  # noqa: E402

CPU = torch.device("cpu")
DEVICE = torch.device("cuda") if torch.cuda.is_available() else CPU
LEAVES = [LARGE := d7.LearnedLeaf.large(), LARGE.guide]
torch.set_num_threads(1)  # other tests have the other cores


def tokens_of(some, device=DEVICE):
    batch = Batch.of(some)
    boards = with_clock(batch.table, 0)
    boards[CLOCK] = batch.clocks
    return Tokens.of(boards, device)


@pytest.mark.parametrize("leaf", LEAVES, ids=lambda leaf: str(leaf.shape))
def test_the_network_that_learns_is_the_one_that_plays(leaf):
    learner = Learner(leaf, DEVICE)
    assert learner.leaf(leaf.guide) == leaf

    @settings(max_examples=10)
    @given(st.lists(positions(), min_size=1, max_size=70))
    def only_rounding_differs(some):
        shares = network.logits(learner.weights(), tokens_of(some)).sigmoid().cpu().numpy()
        assert shares == pytest.approx(leaf.values(some) / SCALE, abs=0.004)

    only_rounding_differs()


@pytest.mark.skipif(DEVICE == CPU, reason="it needs a GPU")
@pytest.mark.parametrize("leaf", LEAVES, ids=lambda leaf: str(leaf.shape))
def test_the_gpu_gives_the_same_gradients(leaf):
    some, found = d7.play(d7.Expectimax(2), 1).positions, []
    for device in (CPU, DEVICE):
        weights = {k: v.requires_grad_() for k, v in Learner(leaf, device).weights().items()}
        network.logits(weights, tokens_of(some, device)).sum().backward()
        found.append([each.grad.cpu() for each in weights.values()])
    for plain, quick in zip(*found, strict=True):
        assert (quick - plain).norm() < 0.1 * plain.norm()


def test_every_kind_of_weight_learns():
    some = d7.play(d7.Expectimax(2), 1).positions
    leaf = grown(d7.LearnedLeaf(), Shape(64, 1), np.random.default_rng(0))
    learner, targets = Learner(leaf, DEVICE), LARGE.values(some)
    before = learner.weights()
    minibatch = [(tokens_of(some), torch.tensor(targets / SCALE, device=DEVICE).float())]
    for _ in range(300):
        learner.learn(minibatch, 1)
    errors = [np.std(each.values(some) - targets) for each in (leaf, learner.leaf())]
    assert errors[1] < errors[0] / 2
    assert all((after != before[kind]).any() for kind, after in learner.weights().items())


def test_a_target_is_the_mean_over_the_discs_of_the_best_value(monkeypatch):
    monkeypatch.setattr(self_play, "TRACE_DECAY", 0)
    large, small = LEAVES
    opinion = SecondOpinion(large.table_values, d7.Expectimax(1, 7, leaf=small).search())
    boards, random = np.tile(OPENING, 8), np.random.default_rng(0)
    for first in range(0, 40, 8):
        examples = self_play.self_play(opinion, 7, boards, range(first, first + 8), random)
    assert (boards != OPENING).any()

    def mean_best(leaf, board):
        every_disc, clock = board[:, None].repeat(7, axis=1), int(board[CLOCK])
        every_disc[CLOCK] = range(1, 8)
        search = d7.SelectiveSearch(1, leaf=d7.LearnedLeaf.of_weights(leaf.weights, leaf.shape))
        return np.mean(
            [np.nanmax(search.decide(p).values) for p in to_positions(every_disc, clock)]
        )

    found = examples.targets[:20] * SCALE / DISCOUNT
    errors = [
        np.abs(found - [mean_best(leaf, board) for board in examples.boards.T[:20]]).mean()
        for leaf in (large, small)
    ]
    assert errors[0] < min(errors[1] / 2, 1500)


def test_a_stopped_run_resumes_and_writes_a_leaf_with_its_guide(tmp_path, monkeypatch):
    path, whole_round, numbers = tmp_path / "deep.npz", trainer.LargeTrainer.round, []

    def stopping_once(self, seed, number, *others):
        numbers.append(number)
        if numbers == [0, 1, 2]:
            raise KeyboardInterrupt
        return whole_round(self, seed, number, *others)

    monkeypatch.setattr(run, "CHECKPOINT_SECONDS", 0)
    monkeypatch.setattr(trainer, "FEWEST_GAMES", 1)
    # At the full rate from the start, so that these few steps outlast the rounding.
    monkeypatch.setitem(trainer.PLANS, "cuda", trainer.PLANS["cuda"]._replace(games=1))
    monkeypatch.setattr("drop7kit.training.large.learner._WARMING_STEPS", 1)
    monkeypatch.setattr("drop7kit.training.large.learner._MEAN_MOMENTUM", 0)
    monkeypatch.setattr(trainer.LargeTrainer, "round", stopping_once)
    with pytest.raises(KeyboardInterrupt):
        d7.train(path, moves=500, blocks=1)
    with pytest.raises(ValueError, match="width 64, blocks 1"):
        d7.train(path, moves=500, blocks=2)
    leaf = d7.train(path, moves=500, blocks=1)
    assert numbers == [0, 1, 2, 2, 3]
    assert (leaf.shape, leaf.guide.shape) == ((64, 1), (64, 0))
    assert leaf.guide != d7.LearnedLeaf()  # it has learned too
    assert pd.read_csv(f"{path}.curve.csv")["moves"].iloc[-1] >= 500
    assert d7.train(path, moves=500, blocks=1) == leaf == d7.LearnedLeaf(path)
