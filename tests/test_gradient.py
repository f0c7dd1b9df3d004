"""The hand-written backpropagation, against finite differences of the plain network."""

import numpy as np
import pytest
from helpers import as_plain
from plain.network import value

import drop7kit as d7
from drop7kit.leaves.learned.layout import SMALLEST, parts
from drop7kit.leaves.learned.network import SCALE
from drop7kit.positions.batch import Batch
from drop7kit.training.examples import with_clock
from drop7kit.training.small.learner import Learner

TARGET, STEP = 0.9, 0.01


def relative_error(position, kind, weights, random):
    (board, _, clock), places = as_plain(position), np.zeros_like(weights)
    (part := parts(places, SMALLEST)[kind, 0]).numbers[...] = 1
    example = with_clock(Batch.of([position]).table, clock)
    gradient = Learner(weights).gradient(example, np.array([TARGET]))

    def loss(changed):
        share = value(changed, board, clock, rounding=False) / SCALE
        return -TARGET * np.log(share) - (1 - TARGET) * np.log(1 - share)

    # Random signs over all the weights of this kind, so that one left out would show too.
    directions = [places * random.choice([-STEP, STEP], weights.shape) for _ in range(3)]
    slopes = np.array([(loss(weights + d) - loss(weights - d)) / 2 * part.one for d in directions])
    foretold = np.array([(gradient * d).sum() for d in directions])
    return np.linalg.norm(foretold - slopes) / np.linalg.norm(slopes)


@pytest.mark.parametrize("kind", ["embeddings", "head", "head biases", "output"])
def test_the_gradient_is_the_slope_of_the_loss(kind):
    """Now and then rounding puts a unit on the other side of a clip, so one position may differ."""
    weights, random = d7.LearnedLeaf().weights.astype(np.float32), np.random.default_rng(0)
    some = d7.play(d7.Expectimax(2), 1).positions[3::8]
    errors = sorted(relative_error(position, kind, weights, random) for position in some)
    assert len(errors) > 5
    assert errors[-2] < 0.02, errors
