"""The network of leaves/learned/network.py in PyTorch, where 1.0 is 1.0 and nothing is rounded."""

from importlib import import_module
from typing import Any

import torch
from torch import Tensor
from torch.nn.functional import embedding, embedding_bag, hardtanh, linear

from drop7kit.leaves.learned.layout import MOST_ACTIVATION, MOST_HIDDEN, MOST_STATE, ONE
from drop7kit.training.large.tokens import Tokens

Weights = dict[str, Tensor]  # by kind, as [block, ...]

_MOST_ACTIVATION, _MOST_STATE, _MOST_HIDDEN = (
    each / ONE for each in (MOST_ACTIVATION, MOST_STATE, MOST_HIDDEN)
)


def logits(weights: Weights, tokens: Tokens) -> Tensor:
    sums = embedding_bag(
        tokens.embeddings.rows, weights["embeddings"][0], tokens.embeddings.starts, mode="sum"
    )
    states = _clip(embedding_bag(tokens.sums.rows, sums, tokens.sums.starts, mode="sum"))
    blocks = (weights.get(kind, ()) for kind in ("gains", "first", "second", "biases"))
    for gains, *layers in zip(*blocks, strict=True):
        states = answer(states, Hearing.apply(_clip(states), gains, tokens), *layers)

    pooled = states.new_zeros((len(tokens.clocks), states.shape[1]), dtype=torch.float32)
    pooled.index_add_(0, tokens.boards, _clip(states).float())
    head, biases, output = (weights[kind][0].float() for kind in ("head", "head biases", "output"))
    hidden = linear(pooled, head) + embedding(tokens.clocks - 1, biases)
    return hardtanh(hidden, 0, _MOST_HIDDEN) @ output[0]


def _clip(states: Tensor) -> Tensor:
    return hardtanh(states, 0, _MOST_ACTIVATION)


class Hearing(torch.autograd.Function):
    @staticmethod
    def forward(context: Any, said: Tensor, gains: Tensor, tokens: Tokens) -> Tensor:
        context.save_for_backward(said, gains)
        context.tokens = tokens
        return _kernels(said).passed_on(said, gains, tokens, backwards=False)

    @staticmethod
    def backward(context: Any, *errors: Tensor) -> tuple[Tensor, Tensor, None]:
        (said, gains), error, tokens = context.saved_tensors, errors[0].contiguous(), context.tokens
        kernels = _kernels(said)
        said_error = kernels.passed_on(error, gains, tokens, backwards=True)
        return said_error, kernels.gain_slopes(said, gains, tokens, error), None


def answer(states: Tensor, heard: Tensor, first: Tensor, second: Tensor, biases: Tensor) -> Tensor:
    if states.is_cuda and not first.requires_grad:
        return _kernels(states).answer(
            states, heard, first, second, biases, _MOST_HIDDEN, _MOST_STATE
        )
    both = torch.cat([states, hardtanh(heard, -_MOST_HIDDEN, _MOST_HIDDEN)], dim=1)
    first_bias, second_bias = biases
    hidden = hardtanh(linear(both, first, first_bias), 0, _MOST_HIDDEN)
    return hardtanh(states + linear(hidden, second, second_bias), -_MOST_STATE, _MOST_STATE)


def _kernels(states: Tensor) -> Any:
    """Imported only now, since Triton comes only with PyTorch's builds for GPUs."""
    return import_module(f"drop7kit.training.large.{'gpu' if states.is_cuda else 'cpu'}")
