"""A large leaf plays, and both it and its guide learn from its games."""

from collections import deque
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from functools import cache, partial
from queue import Queue
from typing import Any, NamedTuple

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor

from drop7kit.engine.board import OPENING
from drop7kit.engine.constants import SIZE
from drop7kit.leaves.learned.leaf import LearnedLeaf
from drop7kit.leaves.learned.network import SCALE
from drop7kit.policies.policy import DEFAULT_POLICY_SEED
from drop7kit.search.second_opinion import LeafValues, SecondOpinion
from drop7kit.search.tree import Search
from drop7kit.simd.memory import Floats, Table
from drop7kit.threads import map_in_threads, stop_if_asked
from drop7kit.training.examples import Examples, game_seeds, joined, with_clock
from drop7kit.training.large.learner import Learner
from drop7kit.training.large.network import Weights, logits
from drop7kit.training.large.self_play import MOVES, self_play
from drop7kit.training.large.tokens import Tokens


class Plan(NamedTuple):
    games: int  # in a batch
    discs: int  # of the seven, that the large leaf is asked about
    passes: int  # over each example
    at_once: int  # boards of a minibatch


PLANS = {"cuda": Plan(2048, 4, 2, 16384), "cpu": Plan(256, 1, 1, 512)}
BATCHES = 14  # in a round, so that as many threads can play
FEWEST_ROUNDS = 100  # so a short run has fewer games, and smaller minibatches
FEWEST_GAMES = 32  # a step updates every weight, so tiny minibatches would take all the time
MINIBATCH_A_GAME = 8
ROUNDS_BETWEEN_PASSES = 4
_STREAMS = 3  # PyTorch keeps freed memory for each, so many would fill the GPU

Minibatch = list[tuple[Tokens, Tensor]]


class LargeTrainer:
    """While one round is played, the networks learn from those before it."""

    def __init__(self, leaf: LearnedLeaf, moves: int) -> None:
        self._device = torch.device("cuda" if torch.cuda.is_available() else "cpu")
        self._plan = plan = PLANS[self._device.type]
        self._begin_with(leaf)
        self._games = min(max(moves // (FEWEST_ROUNDS * BATCHES * MOVES), FEWEST_GAMES), plan.games)
        self._boards = np.tile(OPENING, (BATCHES, 1, self._games))
        self._kept: deque[Examples] = deque(maxlen=(plan.passes - 1) * ROUNDS_BETWEEN_PASSES + 1)

    def _begin_with(self, leaf: LearnedLeaf) -> None:
        self._learners = [Learner(each, self._device) for each in (leaf.guide, leaf) if each]

    def leaf(self) -> LearnedLeaf:
        *guide, own = self._learners
        return own.leaf(*(each.leaf() for each in guide))

    def arrays(self) -> dict[str, NDArray[Any]]:
        """The optimiser's memory is left out. It is large, and a few rounds rebuild it."""
        return self.leaf().arrays() | {"boards": self._boards}

    def restore(self, arrays: dict[str, NDArray[Any]]) -> None:
        for own, saved in zip(self._boards, arrays["boards"], strict=True):
            # Another device may have played another number of games.
            own[:] = saved.take(range(self._games), axis=1, mode="wrap")
        self._begin_with(LearnedLeaf.of_arrays(arrays))

    def round(self, seed: int, number: int, pace: float, threads: int) -> tuple[Examples, float]:
        *explorers, shuffler = np.random.default_rng([seed, number + 1]).spawn(BATCHES + 1)
        guide = Search(self._learners[0].leaf(), SIZE, 0.0, DEFAULT_POLICY_SEED + number)
        opinion = SecondOpinion(self._large_leaf(), guide)

        def play(batch: int) -> Examples:
            seeds = game_seeds(seed, number * BATCHES + batch, self._games)
            return self_play(
                opinion, self._plan.discs, self._boards[batch], seeds, explorers[batch]
            )

        tasks: list[Callable[[], Any]] = [partial(self._learn, pace, shuffler, threads)]
        tasks += [partial(play, batch) for batch in range(BATCHES)]
        _, *played = map_in_threads(lambda task: task(), tasks, threads)
        self._kept.append(examples := joined(played))
        return examples, float(np.sqrt(np.mean(examples.surprises**2)))

    def _large_leaf(self) -> LeafValues:
        if self._device.type == "cpu":
            return self._learners[-1].leaf().table_values
        values = partial(_values_on_gpu, self._learners[-1].weights(), self._device)
        torch.cuda.synchronize()  # the weights are read in other streams
        values(OPENING, 1)  # so that the threads do not all compile its kernels
        return values

    def _learn(self, pace: float, random: np.random.Generator, threads: int) -> None:
        torch.set_num_threads(-(-threads // 2))  # the others are playing
        pace *= (self._games / PLANS["cuda"].games) ** 0.25
        for minibatch in self._minibatches(random) if self._kept else ():
            for learner in self._learners:
                stop_if_asked()
                learner.learn(minibatch, pace)

    def _minibatches(self, random: np.random.Generator) -> Iterator[Minibatch]:
        """Each is made ready while the one before it is learned from."""
        kept = joined(list(self._kept)[::-ROUNDS_BETWEEN_PASSES])
        size, at_once = MINIBATCH_A_GAME * self._games, self._plan.at_once
        targets = kept.targets.clip(0, 1).astype(np.float32)

        def piece(some: NDArray[np.int64]) -> tuple[Tokens, Tensor]:
            tokens = Tokens.of(kept.boards.take(some, axis=1), self._device)
            return tokens, torch.from_numpy(targets[some]).to(self._device)

        def minibatch(some: NDArray[np.int64]) -> Minibatch:
            return [piece(some[first : first + at_once]) for first in range(0, size, at_once)]

        order = random.permutation(len(targets))[: len(targets) // size * size]
        with ThreadPoolExecutor(1) as helper:
            yield from helper.map(minibatch, order.reshape(-1, size))


@cache
def _free_streams() -> Queue[torch.cuda.Stream]:
    streams: Queue[torch.cuda.Stream] = Queue()
    for _ in range(_STREAMS):
        streams.put(torch.cuda.Stream())
    return streams


def _values_on_gpu(weights: Weights, device: torch.device, positions: Table, clock: int) -> Floats:
    """In a stream of its own, so that one thread's copying overlaps another's arithmetic."""
    tokens, stream = Tokens.of(with_clock(positions, clock), device), _free_streams().get()
    try:
        stream.wait_stream(torch.cuda.current_stream())
        with torch.cuda.stream(stream):
            return SCALE * logits(weights, tokens).sigmoid().cpu().numpy().astype(float)
    finally:
        _free_streams().put(stream)
