"""The network while it learns: unrounded weights and the optimiser's memory."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from drop7kit.leaves.learned.inputs import EMBEDDINGS
from drop7kit.leaves.learned.layout import GROUP, SMALLEST, Part, parts
from drop7kit.leaves.learned.leaf import LearnedLeaf
from drop7kit.simd.memory import Floats, Integers, Table, aligned_table
from drop7kit.training.examples import Examples
from drop7kit.training.small.adam import adam_step
from drop7kit.training.small.gradient import add_gradients

MINIBATCH = 1024
_PACES = {"embeddings": 1, "head": 0.25, "head biases": 1, "output": 0.25}  # times the rate


class _Pass(NamedTuple):
    """What a pass over examples works in."""

    rounded: Integers
    gradient: Floats
    touched: NDArray[np.bool_]  # the rows that have a gradient
    head: Part  # of the weights
    head_gradient: Part


class Learner:
    """The weights are in the units and the layout of the rounded ones."""

    def __init__(self, weights: NDArray[np.float32]) -> None:
        self.weights = weights
        self.means, self.squares = np.zeros_like(weights), np.full_like(weights, 1e-4)
        self._steps = self._by_kind(lambda kind, part: _PACES[kind] * part.one)
        self._limits = self._by_kind(lambda _, part: part.most)

    def leaf(self) -> LearnedLeaf:
        return LearnedLeaf.of_weights(np.rint(self.weights).astype(np.int16))

    def learn(self, examples: Examples, rate: float, random: np.random.Generator) -> float:
        """One pass over the examples in random order. Returns their root mean squared error."""
        order = random.permutation(len(examples.targets))
        boards, targets = examples.boards.take(order, axis=1), examples.targets[order].clip(0, 1)
        state = self._new_pass()
        tables = self.weights, state.gradient, self.means, self.squares, state.touched
        squared_error, starts = 0.0, range(0, len(targets) - MINIBATCH + 1, MINIBATCH)
        for first in starts:
            squared_error += _backpropagate(boards, targets, first, first + MINIBATCH, state)
            adam_step(*tables, self._steps, self._limits, EMBEDDINGS, rate, state.rounded)
        return float(np.sqrt(squared_error / (len(starts) * MINIBATCH)))

    def gradient(self, boards: Table, targets: Floats) -> Floats:
        """The slope of the examples' cross-entropy along each weight, in units of its 1.0."""
        state = self._new_pass()
        _backpropagate(boards, targets, 0, len(targets), state)
        return state.gradient

    def _new_pass(self) -> _Pass:
        rounded, gradient = (
            aligned_table(len(self.weights), GROUP, each) for each in (np.int16, np.float32)
        )
        rounded[:] = np.rint(self.weights)
        heads = (parts(each, SMALLEST)["head", 0] for each in (self.weights, gradient))
        return _Pass(rounded, gradient, np.zeros(len(rounded), bool), *heads)

    def _by_kind(self, number: Callable[[str, Part], float]) -> Floats:
        """A number for every weight from the last embedding on."""
        table = np.zeros_like(self.weights)
        for (kind, _), part in parts(table, SMALLEST).items():
            part.numbers[...] = number(kind, part)
        return table[EMBEDDINGS - 1 :].copy()


def _backpropagate(boards: Table, targets: Floats, first: int, last: int, state: _Pass) -> float:
    by_unit = np.ascontiguousarray(state.head.read() / state.head.one)
    gradient_by_unit, (rounded, gradient, touched, *_) = np.zeros_like(by_unit), state
    error = add_gradients(
        boards, targets, first, last, rounded, by_unit, gradient, touched, gradient_by_unit
    )
    state.head_gradient.write(gradient_by_unit)
    return error
