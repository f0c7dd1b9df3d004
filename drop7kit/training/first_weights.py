"""Where a run begins: from nothing, or from a leaf that it makes larger."""

import numpy as np
from numpy.typing import NDArray

from drop7kit.leaves.learned.layout import GROUP, SMALLEST, Shape, parts, table_rows
from drop7kit.leaves.learned.leaf import LearnedLeaf
from drop7kit.leaves.learned.relations import REACH, RELATION_DIGITS
from drop7kit.simd.memory import Floats

# The mean and the standard deviation of each kind of weight.
_RANDOM = {
    "embeddings": (0, 0.03),
    "head": (0, 0.04),
    "head biases": (0.5, 0),
    "output": (-0.1, 0.1),
    "first": (0, 0.1),
}


def from_nothing(random: np.random.Generator, shape: Shape = SMALLEST) -> NDArray[np.float32]:
    weights = random.standard_normal((table_rows(shape), GROUP), np.float32)
    for (kind, _), part in parts(weights, shape).items():
        mean, deviation = _RANDOM.get(kind, (0, 0))
        part.numbers[...] = part.numbers * (deviation * part.one) + mean * part.one
        if kind == "gains":
            part.write(_first_gains(random, shape.width) * part.one)
    return weights


def grown(leaf: LearnedLeaf, shape: Shape, random: np.random.Generator) -> LearnedLeaf:
    """It gives the old leaf's values, because nothing listens to the new units yet."""
    weights, width = from_nothing(random, shape), leaf.shape.width
    new = parts(weights, shape)
    for (kind, block), part in parts(leaf.weights, leaf.shape).items():
        old, matrix = part.read(), new[kind, block].read()
        if kind == "first":  # its inputs are a state, and then what was heard
            matrix[:width] = 0
            matrix[:width, :width], matrix[:width, shape.width :][:, :width] = np.hsplit(old, 2)
        else:
            if kind == "head":
                matrix[:] = 0
            matrix[: len(old), : old.shape[1]] = old
        new[kind, block].write(matrix)
    guide = None if shape == SMALLEST else leaf.guide or leaf
    return LearnedLeaf.of_weights(np.rint(weights).astype(np.int16), shape, guide)


def _first_gains(random: np.random.Generator, width: int) -> Floats:
    """Each unit begins by listening to one kind of neighbour that matters in the game."""
    apart, above, joined, joined_there, _, is_disc = np.indices(RELATION_DIGITS).reshape(6, -1)
    above = above - REACH
    neighbours = [
        0.5 * (apart == 0) * (above > 0),
        0.5 * (apart == 0) * (above < 0),
        0.5 * (above == 0) * joined * (apart > 0),
        0.5 * (above == 0) * joined * (apart > 0) * is_disc,
        0.5 * (apart == 1) * (abs(above) <= 1),
        0.4 * (above == 1) * joined * (apart > 0),
        0.4 * (above == -1) * joined_there * (apart > 0),
        0.15 * (apart > 0),
    ]
    return np.array(neighbours)[random.permutation(width) % len(neighbours)].T
