"""`hear` without a GPU. PyTorch alone would write out a product for every pair of tokens."""

import torch
from torch import Tensor

from drop7kit.leaves.learned.layout import GROUP
from drop7kit.simd.compiler import kernel
from drop7kit.simd.memory import Floats, Integers, load, padded, store
from drop7kit.training.large.tokens import Tokens


def passed_on(said: Tensor, gains: Tensor, tokens: Tokens, backwards: bool) -> Tensor:
    ends = tokens.pairs.listeners, tokens.pairs.speakers
    to, source = reversed(ends) if backwards else ends
    return _summed(torch.zeros_like(said), to, said, source, gains, tokens.relations.int())


def gain_slopes(said: Tensor, gains: Tensor, tokens: Tokens, errors: Tensor) -> Tensor:
    to, (listeners, speakers) = tokens.relations.int(), tokens.pairs
    return _summed(torch.zeros_like(gains), to, said, speakers, errors, listeners)


def _summed(*tensors: Tensor) -> Tensor:
    _add_products(*(each.detach().numpy() for each in tensors))
    return tensors[0]


@kernel("void(" + ", ".join(["float32[:, ::1], int32[::1]"] * 3) + ")")
def _add_products(
    out: Floats, to: Integers, one: Floats, of_one: Integers, other: Floats, of_other: Integers
) -> None:
    """out[to] += one[of_one] * other[of_other], with every repeat of a row counted."""
    for start in range(0, out.shape[1], GROUP):
        for pair, row in enumerate(to):
            product = load(padded(one), of_one[pair], start, GROUP)
            product *= load(padded(other), of_other[pair], start, GROUP)
            store(padded(out), row, start, load(padded(out), row, start, GROUP) + product)
