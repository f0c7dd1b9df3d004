"""The hand-written backpropagation, against finite differences of the plain network."""

import numpy as np
import pytest
from helpers import as_plain
from plain.network import value

import drop7kit as d7
from drop7kit.leaves.learned import network
from drop7kit.leaves.learned.leaf import SHIPPED
from drop7kit.positions.batch import Batch
from drop7kit.training.learner import Learner
from drop7kit.training.self_play import CLOCK

TARGET, STEP = 0.9, 0.01
ROWS = np.arange(network.WEIGHT_ROWS * 2).repeat(32).reshape(-1, 64)  # each weight's vector of 32
KINDS = {  # where each kind of weight is, and what stands for 1.0 in it
    "embeddings": (ROWS < network.DENSE, network.ONE),
    "hidden layer": ((ROWS >= network.DENSE) & (ROWS < network.BIASES), network.DENSE_ONE),
    "biases": ((ROWS >= network.BIASES) & (ROWS < network.OUTPUT), network.ONE),
    "output": (ROWS == network.OUTPUT, network.OUTPUT_ONE),
}


def relative_error(position, kind, weights, random):
    (board, _, clock), (places, one) = as_plain(position), KINDS[kind]
    example = Batch.of([position]).table
    example[CLOCK] = clock
    gradient = Learner(weights, weights * 0, weights * 0).gradient(example, np.array([TARGET]))

    def loss(changed):
        share = value(changed, board, clock, rounding=False) / network.SCALE
        return -TARGET * np.log(share) - (1 - TARGET) * np.log(1 - share)

    # Random signs over all the weights of this kind, so that one left out would show too.
    directions = [places * random.choice([-STEP, STEP], weights.shape) for _ in range(3)]
    slopes = np.array([(loss(weights + d) - loss(weights - d)) / 2 * one for d in directions])
    foretold = np.array([(gradient * d).sum() for d in directions])
    return np.linalg.norm(foretold - slopes) / np.linalg.norm(slopes)


@pytest.mark.parametrize("kind", KINDS)
def test_the_gradient_is_the_slope_of_the_loss(kind):
    """Now and then rounding puts a unit on the other side of a clip, so one position may differ."""
    weights, random = np.load(SHIPPED)["weights"].astype(np.float32), np.random.default_rng(0)
    some = d7.play(d7.Expectimax(2), 1).positions[3::8]
    errors = sorted(relative_error(position, kind, weights, random) for position in some)
    assert len(errors) > 5
    assert errors[-2] < 0.02, errors
