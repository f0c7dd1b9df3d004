"""The network while it learns: unrounded weights and the optimiser's memory."""

from dataclasses import dataclass
from typing import NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

from drop7kit.leaves.learned import network
from drop7kit.leaves.learned.inputs import EMBEDDINGS
from drop7kit.leaves.learned.leaf import LearnedLeaf
from drop7kit.leaves.learned.network import BIASES, DENSE, HIDDEN, OUTPUT, PAIRS, WEIGHT_ROWS, WIDTH
from drop7kit.simd.memory import Floats, Integers, Table, aligned_table
from drop7kit.training.gradient import adam_step, add_gradients
from drop7kit.training.self_play import Examples

MINIBATCH = 1024


def _dense(table: Floats) -> Floats:
    """The hidden layer's part of a table, as a view [pair of inputs, unit, which of the pair]."""
    return table.reshape(-1, HIDDEN)[DENSE:BIASES].reshape(PAIRS, HIDDEN, 2)


def _by_kind(embedding: float, dense: float, bias: float, output: float) -> Floats:
    """A number for every weight, according to its kind."""
    vectors = np.full((WEIGHT_ROWS * WIDTH // HIDDEN, HIDDEN), embedding, np.float32)
    vectors[DENSE:], vectors[BIASES:], vectors[OUTPUT], vectors[OUTPUT + 1 :] = (
        dense,
        bias,
        output,
        0,
    )
    return vectors.reshape(WEIGHT_ROWS, WIDTH)


class _Pass(NamedTuple):
    """What a pass over examples works in."""

    rounded: Integers
    gradient: Floats
    touched: NDArray[np.bool_]  # the rows that have a gradient


@dataclass
class Learner:
    """The weights are in the units of the rounded ones."""

    weights: NDArray[np.float32]
    means: NDArray[np.float32]
    squares: NDArray[np.float32]

    @classmethod
    def fresh(cls, random: np.random.Generator) -> Self:
        spread = _by_kind(0.03 * network.ONE, 0.04 * network.DENSE_ONE, 0, 0.1 * network.OUTPUT_ONE)
        weights = spread * random.standard_normal(spread.shape, np.float32)
        weights += _by_kind(0, 0, 0.5 * network.ONE, -0.1 * network.OUTPUT_ONE)
        return cls(weights, np.zeros_like(weights), np.full_like(weights, 1e-4))

    def leaf(self) -> LearnedLeaf:
        return LearnedLeaf.of_weights(np.rint(self.weights).astype(np.int16))

    def learn(self, examples: Examples, rate: float, random: np.random.Generator) -> float:
        """One pass over the examples in random order. Returns their root mean squared error."""
        order = random.permutation(len(examples.targets))
        boards, targets = examples.boards.take(order, axis=1), examples.targets[order].clip(0, 1)
        rounded, gradient, touched = state = self._new_pass()
        squared_error, starts = 0.0, range(0, len(targets) - MINIBATCH + 1, MINIBATCH)
        for first in starts:
            squared_error += self._backpropagate(boards, targets, first, first + MINIBATCH, state)
            memory = self.means, self.squares
            adam_step(
                self.weights, gradient, *memory, touched, _STEPS, _LIMITS, EMBEDDINGS, rate, rounded
            )
        return float(np.sqrt(squared_error / (len(starts) * MINIBATCH)))

    def gradient(self, boards: Table, targets: Floats) -> Floats:
        """The slope of the examples' cross-entropy along each weight, in units of its 1.0."""
        state = self._new_pass()
        self._backpropagate(boards, targets, 0, len(targets), state)
        return state.gradient

    def _new_pass(self) -> _Pass:
        rounded, gradient = (
            aligned_table(WEIGHT_ROWS, WIDTH, each) for each in (np.int16, np.float32)
        )
        rounded[:] = np.rint(self.weights)
        return _Pass(rounded, gradient, np.zeros(WEIGHT_ROWS, bool))

    def _backpropagate(
        self, boards: Table, targets: Floats, first: int, last: int, state: _Pass
    ) -> float:
        by_unit = _dense(self.weights).transpose(1, 0, 2).reshape(HIDDEN, WIDTH) / network.DENSE_ONE
        by_unit_gradient, (rounded, gradient, touched) = np.zeros_like(by_unit), state
        error = add_gradients(
            boards, targets, first, last, rounded, by_unit, gradient, touched, by_unit_gradient
        )
        _dense(gradient)[:] = by_unit_gradient.reshape(HIDDEN, PAIRS, 2).transpose(1, 0, 2)
        return error


_STEPS = _by_kind(network.ONE, 0.25 * network.DENSE_ONE, network.ONE, 0.25 * network.OUTPUT_ONE)[
    EMBEDDINGS - 1 :
].copy()
_LIMITS = _by_kind(
    network.MOST_EMBEDDING, network.MOST_DENSE, network.MOST_HIDDEN, network.MOST_OUTPUT
)[EMBEDDINGS - 1 :].copy()
