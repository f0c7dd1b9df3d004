"""Every random number in the project, as a pure function of a key and a counter.

The helpers work on 32-bit lanes, which wrap as the generators require.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray

from drop7kit.engine.constants import SIZE
from drop7kit.simd.compiler import helper, kernel
from drop7kit.simd.lanes import WORD_LANES, Lanes, cast, minimum, view
from drop7kit.simd.memory import Table, load, store

# Domains keep one seed's streams apart. They spell REVL, NEXT and DISC.
REVEAL_DOMAIN = 0x5245564C
GAME_DISC_DOMAIN = 0x4E455854
SAMPLED_DISC_DOMAIN = 0x44495343

EVENT_STEP = 0x85EBCA6B
SAMPLE_STEP = 0x9E3779B9
MOST_STRATA = 4096  # `draw_disc` is exact up to here
_LOW_HALF = 0xFFFFFFFF


class Strata(NamedTuple):
    """A number of strata, with reciprocals because lanes cannot divide whole numbers."""

    number: int
    reciprocal_below: int  # of 2^32
    reciprocal_above: int  # of 2^28


# In place of a number of strata: draw as a real game does.
UNSTRATIFIED = 0
# Or draw nothing, because a script has fixed the number under every cover.
SCRIPTED = -1


@helper
def prepare_strata(number: int) -> Strata:
    divisor = max(number, 1)
    return Strata(number, 0xFFFFFFFF // divisor, (0xFFFFFFF + divisor) // divisor)


@helper
def mix32(bits: Lanes) -> Lanes:
    bits = (bits ^ bits >> 16) * 0x7FEB352D
    bits = (bits ^ bits >> 15) * 0x846CA68B
    return bits ^ bits >> 16


@helper
def mulberry32(seed: Lanes, draw: Lanes) -> Lanes:
    """Draw number `draw`, from 0. The generator's state is a counter, so any draw is one step."""
    state = seed + (draw + 1) * 0x6D2B79F5
    a = (state ^ state >> 15) * (state | 1)
    b = a ^ (a + (a ^ a >> 7) * (a | 61))
    return b ^ b >> 14


@helper
def scale(bits: Lanes, size: int) -> Lanes:
    """floor(size x bits / 2^32): 32 random bits as a number below `size`."""
    pairs, size = view(bits, np.uint64), size & _LOW_HALF  # two lanes to a word: | odd | even |
    return view((pairs & _LOW_HALF) * size >> 32 | (pairs >> 32) * size & ~_LOW_HALF, np.uint32)


@helper
def draw_disc(key: Lanes, event: Lanes, sample: Lanes, strata: Strata) -> Lanes:
    """The disc of one event. `key` is a seed already xored with its domain.

    Stratified, the samples of an event fall one in each of `strata.number` equal slices of
    [0, 1). This is floor(7 x (slice + offset) / strata) + 1, worked exactly in whole numbers.
    """
    if strata.number == UNSTRATIFIED:
        return scale(mulberry32(key, event), SIZE) + 1
    rotation = mix32(key ^ (event + 1) * EVENT_STEP)
    # The quotient may be one short and the sample may wrap, so subtract up to twice.
    piece = rotation - scale(rotation, strata.reciprocal_below) * strata.number + sample
    piece = minimum(piece, piece - strata.number)
    piece = minimum(piece, piece - strata.number)
    if strata.number == SIZE:  # each slice is one disc, whatever the offset
        return piece + 1
    offset = mix32(rotation ^ (sample + 1) * SAMPLE_STEP)
    return ((SIZE * piece + scale(offset, SIZE)) * strata.reciprocal_above >> 28) + 1


@helper
def game_disc(seed: Lanes, move: Lanes) -> Lanes:
    """The disc that the game with this seed drops at this move, counted from 0."""
    return scale(mix32(seed ^ (move + 1) * SAMPLE_STEP ^ GAME_DISC_DOMAIN), SIZE) + 1


@helper
def game_reveal_key(seed: Lanes, move: Lanes) -> Lanes:
    return mix32(seed ^ (move + 1) * EVENT_STEP ^ REVEAL_DOMAIN)


@helper
def load_bits(table: Table, row: int, start: int) -> Lanes:
    return cast(load(table, row, start, WORD_LANES), np.uint32)


def mixed(keys: ArrayLike) -> NDArray[np.uint64]:
    """`mix32` of the low 32 bits of each key."""
    table = np.array(keys, np.uint64).reshape(1, -1)
    _mix_keys(table)
    return table[0]


def first_discs(seeds: ArrayLike) -> NDArray[np.uint64]:
    """The first disc of each of these games."""
    table = np.array(seeds, np.uint64).reshape(1, -1)
    _deal_first(table)
    return table[0]


def sampled_discs(
    keys: ArrayLike, samples: ArrayLike, strata: int, events: ArrayLike
) -> NDArray[np.uint64]:
    """`draw_disc` for arrays of keys, samples and events, which broadcast against each other."""
    table = np.array(
        np.broadcast_arrays(np.asarray(keys, np.uint64), samples, events), np.uint64, order="C"
    )
    _draw_discs(table.reshape(3, -1), strata)
    return table[0]


@kernel("void(uint64[:, ::1])")
def _mix_keys(table: Table) -> None:
    for start in range(0, table.shape[1], WORD_LANES):
        store(table, 0, start, mix32(load_bits(table, 0, start)))


@kernel("void(uint64[:, ::1])")
def _deal_first(table: Table) -> None:
    for start in range(0, table.shape[1], WORD_LANES):
        store(table, 0, start, game_disc(load_bits(table, 0, start), 0))


@kernel("void(uint64[:, ::1], int64)")
def _draw_discs(table: Table, strata: int) -> None:
    prepared = prepare_strata(strata)
    for start in range(0, table.shape[1], WORD_LANES):
        key, sample = load_bits(table, 0, start), load_bits(table, 1, start)
        store(table, 0, start, draw_disc(key, load_bits(table, 2, start), sample, prepared))
