"""One network while it learns: unrounded weights, their running mean and the optimiser's memory.

The optimiser is Adam with weight decay. A block's inputs move together, and Adam alone then learns
slowly. So its dense layers use SOAP (Vyas and others, 2024), which is Adam along the axes that the
layer's gradients have.
"""

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
import torch
from torch import Tensor
from torch.nn.functional import binary_cross_entropy_with_logits

from drop7kit.leaves.learned.layout import Part, parts
from drop7kit.leaves.learned.leaf import LearnedLeaf
from drop7kit.training.large.network import Weights, logits
from drop7kit.training.large.tokens import Tokens

# The learning rate and the weight decay of each kind of weight.
_RATES = {
    "embeddings": (5e-4, 0.04),
    "head": (1e-4, 0),
    "head biases": (5e-4, 0),
    "output": (1e-4, 0),
    "gains": (6e-3, 0.06),
    "first": (3e-3, 0.06),
    "second": (2.2e-3, 0.06),
    "biases": (3e-4, 0),
}
_MOMENTUM, _SQUARE_MOMENTUM, _SPREAD_MOMENTUM, _MEAN_MOMENTUM = 0.9, 0.99, 0.99, 0.99
_WARMING_STEPS, _STEPS_A_TURN = 200, 128
_LOSS_SCALE = 64  # keeps errors within the range of 16-bit floats


class Learner:
    """Its weights are one flat vector, in which those of each kind lie together."""

    def __init__(self, leaf: LearnedLeaf, device: torch.device) -> None:
        self._shape, self._table, self._steps = leaf.shape, np.zeros_like(leaf.weights), 0
        numbers = np.arange(leaf.weights.size).reshape(leaf.weights.shape)
        self._parts: dict[str, list[Part]] = {}
        for (kind, _), part in parts(numbers, leaf.shape).items():
            self._parts.setdefault(kind, []).append(part)
        self._places = self._for_each(lambda _, part: part.read().ravel())
        self._one, self._most, self._rates, self._decays = (
            torch.tensor(self._for_each(each), dtype=torch.float32, device=device)
            for each in (
                lambda _, part: part.one,
                lambda _, part: part.most / part.one,
                lambda kind, _: _RATES[kind][0],
                lambda kind, _: _RATES[kind][1],
            )
        )
        self._weights = torch.tensor(leaf.weights.ravel()[self._places], device=device) / self._one
        self._mean_weights = self._weights.clone()
        self._means, self._squares = (torch.zeros_like(self._weights) for _ in range(2))
        self._axes = {kind: _Axes() for kind in ("first", "second") if kind in self._parts}

    def leaf(self, guide: LearnedLeaf | None = None) -> LearnedLeaf:
        """With the running mean of the weights, which is steadier than the last of them."""
        rounded = (self._mean_weights * self._one).round().short()
        self._table.ravel()[self._places] = rounded.cpu().numpy()
        return LearnedLeaf.of_weights(self._table, self._shape, guide)

    def weights(self) -> Weights:
        """The same, for `logits`."""
        return self._by_kind(self._rounded(self._mean_weights))

    def learn(self, minibatch: Sequence[tuple[Tokens, Tensor]], pace: float) -> None:
        """One step. The minibatch is in pieces of boards and their targets."""
        rounded = self._rounded(self._weights).requires_grad_()
        for tokens, targets in minibatch:
            found = logits(self._by_kind(rounded), tokens)
            loss = binary_cross_entropy_with_logits(found, targets, reduction="sum")
            (loss * _LOSS_SCALE).backward()
        assert rounded.grad is not None
        self._steps += 1
        uphill = self._uphill(rounded.grad.nan_to_num().float())
        uphill.addcmul_(self._decays, self._weights)
        self._weights.addcmul_(
            self._rates, uphill, value=-pace * min(self._steps / _WARMING_STEPS, 1)
        )
        self._weights.clamp_(-self._most, self._most)
        self._mean_weights.lerp_(self._weights, 1 - _MEAN_MOMENTUM)

    def _uphill(self, slopes: Tensor) -> Tensor:
        """Adam's direction, with each number at most 1 in size along its own axis."""
        means = self._means.lerp_(slopes, 1 - _MOMENTUM).clone()
        slopes_of, means_of = self._by_kind(slopes), self._by_kind(means)
        for kind, axes in self._axes.items():
            # The axes are found often at first, and never from the first slopes, which are zero.
            is_due = self._steps in (1, 8, 32) or self._steps % _STEPS_A_TURN == 0
            axes.observe(slopes_of[kind], is_due)
            for each in (slopes_of[kind], means_of[kind]):
                each.copy_(axes.left.mT @ each @ axes.right)
        self._squares.lerp_(slopes.square(), max(1 - _SQUARE_MOMENTUM, 1 / self._steps))
        means.div_(self._squares.sqrt() + 1e-3).clamp_(-1, 1)
        for kind, axes in self._axes.items():
            means_of[kind].copy_(axes.left @ means_of[kind] @ axes.right.mT)
        return means

    def _rounded(self, weights: Tensor) -> Tensor:
        rounded = (weights * self._one).round_().div_(self._one)
        return rounded.half() if rounded.is_cuda else rounded

    def _for_each(self, numbers: Callable[[str, Part], Any]) -> np.ndarray:
        return np.concatenate(
            [
                np.broadcast_to(numbers(kind, part), part.numbers.size)
                for kind, blocks in self._parts.items()
                for part in blocks
            ]
        )

    def _by_kind(self, flat: Tensor) -> Weights:
        pieces = flat.split([len(each) * each[0].numbers.size for each in self._parts.values()])
        return {
            kind: piece.view(len(blocks), *blocks[0].shape)
            for (kind, blocks), piece in zip(self._parts.items(), pieces, strict=True)
        }


class _Axes:
    """Those of a stack of dense layers: on the left for the units, on the right for the inputs."""

    def __init__(self) -> None:
        self._spreads: list[Any] = [0, 0]

    def observe(self, slopes: Tensor, is_due: bool) -> None:
        for side, each in enumerate((slopes, slopes.mT)):
            self._spreads[side] = _SPREAD_MOMENTUM * self._spreads[side] + each @ each.mT
        if is_due:
            self.left, self.right = (
                torch.linalg.eigh(each.double()).eigenvectors.float() for each in self._spreads
            )
