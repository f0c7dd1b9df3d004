"""Boards as flat lists of tokens, for PyTorch. The inputs and relations are the leaf's own.

A token's first state is found in two steps, each of which sums *bags* of rows. The first makes a
sum for each column, each row and each numbered disc. The second adds up each token's own.
"""

from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple, Self

import numpy as np
import torch
from torch import Tensor

from drop7kit.engine.board import BOTTOM_ROW, FIRST_COLUMN, RIGHT
from drop7kit.engine.constants import SIZE
from drop7kit.leaves.learned.inputs import (
    COLUMN_INPUTS,
    DISC_INPUTS,
    Inputs,
    find_inputs,
    new_inputs,
    numbered_cells,
)
from drop7kit.leaves.learned.relations import MOST_TOKENS, RELATIONS, relate
from drop7kit.simd.compiler import helper, kernel
from drop7kit.simd.lanes import BYTE_LANES, cast, population, trailing_zeros
from drop7kit.simd.memory import Integers, Table, load, one_lane, scratch, store
from drop7kit.training.examples import CLOCK

_MOST_ROWS_A_TOKEN = DISC_INPUTS + 3  # a disc tells its column, two beside it, and its row


class Bags(NamedTuple):
    rows: Tensor
    starts: Tensor


class Pairs(NamedTuple):
    """Every listener with every speaker of its board."""

    listeners: Tensor
    speakers: Tensor


@dataclass
class Tokens:
    clocks: Tensor
    embeddings: Bags
    sums: Bags
    relations: Tensor  # [board, listener, speaker], with no gaps
    firsts: Tensor  # each board's first token, and then their end
    first_pairs: Tensor  # likewise, in `relations`

    @classmethod
    def of(cls, boards: Table, device: torch.device) -> Self:
        """From a table of planes and clocks."""
        counts = SIZE + np.bitwise_count((boards[0] | boards[1] | boards[2]) & ~boards[3])
        firsts, first_pairs = (
            np.cumulative_sum(each, dtype=np.int32, include_initial=True)
            for each in (counts, counts.astype(np.int32) ** 2)
        )
        tokens, pairs = int(firsts[-1]), int(first_pairs[-1])
        rows, sums = np.empty(tokens * _MOST_ROWS_A_TOKEN, np.int32), np.empty(3 * tokens, np.int32)
        row_starts, sum_starts = (
            np.empty(tokens + more * len(counts), np.int32) for more in (7, 0)
        )
        relations = np.empty((1, pairs + MOST_TOKENS), np.int16)
        rows_used, sums_used = _list_tokens(boards, rows, row_starts, sums, sum_starts, relations)

        def moved(array: Integers) -> Tensor:
            return torch.from_numpy(array).to(device)

        return cls(
            moved(boards[CLOCK].astype(np.int64)),
            Bags(moved(rows[:rows_used]), moved(row_starts)),
            Bags(moved(sums[:sums_used]), moved(sum_starts)),
            moved(relations[0, :pairs]),
            moved(firsts),
            moved(first_pairs),
        )

    @cached_property
    def boards(self) -> Tensor:
        """Each token's."""
        return torch.repeat_interleave(self.firsts.diff(), output_size=len(self.sums.starts))

    @cached_property
    def pairs(self) -> Pairs:
        """In the order of `relations`."""
        counts, total = self.firsts.diff()[self.boards], len(self.relations)
        listeners = torch.repeat_interleave(counts, output_size=total)
        shifts = self.firsts[self.boards] - (counts.cumsum(0, dtype=torch.int32) - counts)
        places = torch.arange(total, dtype=torch.int32, device=counts.device)
        return Pairs(listeners, places + shifts[listeners])

    @cached_property
    def pairs_by_relation(self) -> tuple[Pairs, Tensor]:
        """Also where each relation's pairs start, and then their end."""
        relations, order = self.relations.sort()
        every = torch.arange(RELATIONS + 1, dtype=relations.dtype, device=relations.device)
        starts = torch.searchsorted(relations, every, out_int32=True)
        return Pairs(*(each[order] for each in self.pairs)), starts


@kernel(
    "UniTuple(int64, 2)(uint64[:, ::1], int32[::1], int32[::1], int32[::1], int32[::1],"
    " int16[:, ::1])"
)
def _list_tokens(
    boards: Table,
    rows: Integers,
    row_starts: Integers,
    sums: Integers,
    sum_starts: Integers,
    relations: Table,
) -> tuple[int, int]:
    """Returns how much of `rows` and of `sums` it filled."""
    inputs, related = new_inputs(), scratch(np.uint16, MOST_TOKENS, MOST_TOKENS)
    row = bag = summed = token = pair = 0
    for board in range(boards.shape[1]):
        if board % BYTE_LANES == 0:
            clocks = cast(load(boards, CLOCK, board, BYTE_LANES), np.uint8)
            find_inputs(boards, board, clocks, inputs)
        cells = numbered_cells(boards, board)
        count = SIZE + population(cells)
        row = _list_embeddings(inputs, board % BYTE_LANES, cells, rows, row, row_starts[bag:])
        relate(cells | np.int64(boards[3, board]), cells, related)
        for own in range(count):
            store(relations, 0, pair + own * count, related[own])
            sum_starts[token + own], sums[summed] = summed, bag + SIZE + own
            summed += 1
            if own >= SIZE:
                cell = trailing_zeros(cells)
                cells &= cells - 1
                sums[summed], sums[summed + 1] = bag + SIZE + (cell >> 3), bag + (cell & 7)
                summed += 2
        bag, token, pair = bag + SIZE + count, token + count, pair + count * count
    return row, summed


@helper
def _list_embeddings(
    inputs: Inputs, lane: int, cells: int, rows: Integers, at: int, starts: Integers
) -> int:
    """The bags of a board's rows, columns and discs, as `embed` sums them. Returns their end."""
    for row in range(SIZE):
        starts[row] = at
        at = _list_told(inputs, lane, cells & BOTTOM_ROW << row, 2, rows, at)
    for column in range(SIZE):
        starts[SIZE + column], own = at, FIRST_COLUMN << column * RIGHT
        for each in range(COLUMN_INPUTS):
            rows[at + each] = one_lane(inputs.columns, column * COLUMN_INPUTS + each, lane)
        at = _list_told(inputs, lane, cells & own, 0, rows, at + COLUMN_INPUTS)
        at = _list_told(inputs, lane, cells & (own << RIGHT | own >> RIGHT), 1, rows, at)
    for disc in range(population(cells)):
        starts[2 * SIZE + disc], cell = at, trailing_zeros(cells)
        cells &= cells - 1
        for each in range(1, DISC_INPUTS):
            rows[at + each - 1] = one_lane(inputs.discs, cell * DISC_INPUTS + each, lane)
        at += DISC_INPUTS - 1
    return at


@helper
def _list_told(inputs: Inputs, lane: int, cells: int, whom: int, rows: Integers, at: int) -> int:
    while cells:
        rows[at] = one_lane(inputs.discs, trailing_zeros(cells) * DISC_INPUTS, lane) + whom
        cells, at = cells & cells - 1, at + 1
    return at
