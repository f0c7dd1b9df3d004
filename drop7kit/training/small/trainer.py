"""The one-move search plays whole games, and the leaf learns from each example once."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from drop7kit.engine.lockstep import Turn, play_in_lockstep
from drop7kit.leaves.leaf import Leaf
from drop7kit.leaves.learned.leaf import LearnedLeaf
from drop7kit.policies.expectimax import Expectimax
from drop7kit.threads import map_in_threads
from drop7kit.training.examples import Examples, Steps, game_seeds, joined
from drop7kit.training.first_weights import from_nothing
from drop7kit.training.small.learner import Learner

# A round plays this many batches with one set of weights, and then learns from them. It does not
# depend on the threads, so neither does the result.
BATCHES, GAMES = 2, 1024
LEARNING_RATE = 7e-4
TRACE_DECAY = 0.2
EXPLORATION = 0.05
MOVE_CAP = 300


class SmallTrainer:
    def __init__(self, random: np.random.Generator) -> None:
        self._learner = Learner(from_nothing(random))

    def leaf(self) -> LearnedLeaf:
        return self._learner.leaf()

    def arrays(self) -> dict[str, NDArray[Any]]:
        return {name: getattr(self._learner, name) for name in ("weights", "means", "squares")}

    def restore(self, arrays: dict[str, NDArray[Any]]) -> None:
        for name, array in self.arrays().items():
            array[:] = arrays[name].reshape(array.shape)

    def round(self, seed: int, number: int, pace: float, threads: int) -> tuple[Examples, float]:
        """Each round seeds its own generators, so a resumed run equals an unbroken one."""
        *explorers, shuffler = np.random.default_rng([seed, number + 1]).spawn(BATCHES + 1)
        leaf = self.leaf()

        def play(batch: int) -> Examples:
            seeds = game_seeds(seed, number * BATCHES + batch, GAMES)
            return self_play(leaf, seeds, explorers[batch])

        examples = joined(map_in_threads(play, range(BATCHES), threads))
        return examples, self._learner.learn(examples, LEARNING_RATE * pace, shuffler)


def self_play(leaf: Leaf, seeds: Sequence[int], random: np.random.Generator) -> Examples:
    search = Expectimax(depth=1, strata=7, leaf=leaf).search()
    steps = Steps(len(seeds), TRACE_DECAY, EXPLORATION, random)

    def choose(turn: Turn) -> NDArray[np.intp]:
        columns, values = search.decide(turn.table, turn.clock, 1)
        estimate = leaf.table_values(turn.table, turn.clock)
        return steps.play(turn, columns, values, values.max(axis=0), estimate)

    games = play_in_lockstep(seeds, MOVE_CAP, choose)
    points = sum(int(over.totals()["score"].sum()) for over in games)
    return Examples(*steps.examples(), points, len(seeds))
