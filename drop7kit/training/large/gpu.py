"""`hear` and `answer` as Triton kernels, which keep their working figures out of a GPU's memory."""

from typing import Any

import torch
import triton
import triton.language as tl
from torch import Tensor

from drop7kit.training.large.tokens import Tokens

_LISTENERS, _PAIRS, _TOKENS = (tl.constexpr(each) for each in (8, 32, 64))  # taken at a time
_SHARES = 32  # of each relation's pairs, which are summed side by side


def gain_slopes(said: Tensor, gains: Tensor, tokens: Tokens, errors: Tensor) -> Tensor:
    pairs, starts = tokens.pairs_by_relation
    shares = gains.new_empty((_SHARES, *gains.shape), dtype=torch.float32)
    _gain_slopes[len(gains), _SHARES](said, errors, *pairs, starts, shares, said.shape[1])
    return shares.sum(0).to(gains)


def passed_on(said: Tensor, gains: Tensor, tokens: Tokens, backwards: bool) -> Tensor:
    heard, places = torch.empty_like(said), (tokens.relations, tokens.firsts, tokens.first_pairs)
    _hear[(len(tokens.clocks),)](said, gains, *places, heard, said.shape[1], backwards, num_warps=1)
    return heard


def answer(states: Tensor, heard: Tensor, *layers_and_limits: Any) -> Tensor:
    after, programs = torch.empty_like(states), triton.cdiv(len(states), _TOKENS.value)
    _answer[(programs,)](states, heard, *layers_and_limits, after, *states.shape)
    return after


@triton.jit
def _hear(
    said: tl.tensor,
    gains: tl.tensor,
    relations: tl.tensor,
    firsts: tl.tensor,
    first_pairs: tl.tensor,
    heard: tl.tensor,
    width: tl.constexpr,
    backwards: tl.constexpr,
) -> None:
    """One board. Errors go `backwards`, from the listeners to the speakers."""
    board, units = tl.program_id(0), tl.arange(0, width)[None, :]
    first, pairs = tl.load(firsts + board), relations + tl.load(first_pairs + board)
    count = tl.load(firsts + board + 1) - first
    for start in range(0, count, _LISTENERS):
        listeners = start + tl.arange(0, _LISTENERS)[:, None]
        own = pairs + tl.minimum(listeners, count - 1) * (1 if backwards else count)
        total = tl.zeros((_LISTENERS, width), said.dtype.element_ty)
        for speaker in range(count):
            relation = tl.load(own + speaker * (count if backwards else 1)).to(tl.int32)
            spoken = tl.load(said + (first + speaker) * width + units)
            total += tl.load(gains + relation * width + units) * spoken
        tl.store(heard + (first + listeners) * width + units, total, listeners < count)


@triton.jit
def _gain_slopes(
    said: tl.tensor,
    errors: tl.tensor,
    listeners: tl.tensor,
    speakers: tl.tensor,
    starts: tl.tensor,
    out: tl.tensor,
    width: tl.constexpr,
) -> None:
    """One share of one relation's pairs."""
    relation, share, units = tl.program_id(0), tl.program_id(1), tl.arange(0, width)
    first, end = tl.load(starts + relation), tl.load(starts + relation + 1)
    size = tl.cdiv(end - first, tl.num_programs(1))
    first, end = first + share * size, tl.minimum(first + (share + 1) * size, end)
    total = tl.zeros((_PAIRS, width), tl.float32)
    for start in range(first, end, _PAIRS):
        pairs = start + tl.arange(0, _PAIRS)[:, None]
        listener = tl.load(listeners + pairs, pairs < end, 0)
        speaker = tl.load(speakers + pairs, pairs < end, 0)
        error = tl.load(errors + listener * width + units[None, :], pairs < end, 0)
        total += error.to(tl.float32) * tl.load(said + speaker * width + units[None, :])
    tl.store(out + (share * tl.num_programs(0) + relation) * width + units, tl.sum(total, 0))


@triton.jit(do_not_specialize=["count"])
def _answer(
    states: tl.tensor,
    heard: tl.tensor,
    first: tl.tensor,
    second: tl.tensor,
    biases: tl.tensor,
    most_hidden: tl.tensor,
    most_state: tl.tensor,
    after: tl.tensor,
    count: tl.tensor,
    width: tl.constexpr,
) -> None:
    tokens = tl.program_id(0) * _TOKENS + tl.arange(0, _TOKENS)[:, None]
    units, inputs = tl.arange(0, width)[None, :], tl.arange(0, width)[:, None]
    own, is_real = tokens * width + units, tokens < count
    state = tl.load(states + own, is_real, 0)
    told = tl.clamp(tl.load(heard + own, is_real, 0), -most_hidden, most_hidden).to(state.dtype)
    hidden = tl.dot(state, tl.load(first + units * 2 * width + inputs))
    hidden = tl.dot(told, tl.load(first + units * 2 * width + width + inputs), hidden)
    hidden = tl.clamp(hidden + tl.load(biases + units), 0.0, most_hidden).to(state.dtype)
    change = tl.dot(hidden, tl.load(second + units * width + inputs))
    changed = change + tl.load(biases + width + units) + state
    tl.store(after + own, tl.clamp(changed, -most_state, most_state), is_real)
