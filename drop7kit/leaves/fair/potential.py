"""The seven features that weigh how ready the discs are to pop, in lanes of doubles.

`readiness.py` defines add, release and either, and writes the records that are read here. The slow
twin is `fair_features` in tests/plain/leaf.py.

A disc is *live* by either(add, release), and *stuck* by 1 - live. As 1 - either(A, B) is
(1 - A)(1 - B), the work is done on such complements, which only multiply. A cover is *exposed* as
far as its neighbours are live. Only the cells that some board of the batch needs are visited.

A worked bottom row, with nothing above it:

    cell    .   9   4   .     The 4 lacks two discs in its row (1/2) and three in its column (1/4).
    stuck   1   1  3/8  1     It has no release, so stuck = 1/2 x 3/4, and direct_potential = 5/8.

The cracked cover's exposure is 1 less the product of its neighbours' stuck: 5/8.
"""

from typing import NamedTuple

import numpy as np

from drop7kit.engine.board import (
    RIGHT,
    UP,
    Board,
    cracked,
    holding,
    load_board,
    neighbours,
    numbered,
    solid,
)
from drop7kit.leaves.fair.readiness import ADD, COLUMN_RELEASE, RECORD, ROW_RELEASE
from drop7kit.leaves.fair.weights import INDEX
from drop7kit.leaves.rows import CELLS
from drop7kit.simd.compiler import HAS_AVX512, helper
from drop7kit.simd.lanes import (
    BYTE_LANES,
    WORD_LANES,
    Lanes,
    at_top_of_words,
    cast,
    count_bits,
    maximum,
    minimum,
    multiply_add,
    population,
    spread,
    trailing_zeros,
    union,
    view,
    where,
    which,
)
from drop7kit.simd.memory import Floats, Scratch, Table, some_lanes, vectors_at

# Positive doubles sort as their bits do, and AVX-512 compares whole numbers sooner.
_ORDERED = np.int64 if HAS_AVX512 else np.float64
_MARGIN = RIGHT  # so that a cell on the edge has four neighbours too
GRID = CELLS + 2 * _MARGIN
# No sum here reaches this: see `_rounded`. Lines of 2s are weighed by up to 25, so need more.
_SUM_LIMIT, _TRIPLES_LIMIT = 64, 512


class Places(NamedTuple):
    """Planes of the cells that any board of a batch needs visited."""

    numbers: int
    cracked_covers: int
    solid_covers: int
    side_by_side: int  # the left one of two 1s
    stacked: int  # the lower one of two 1s
    triples: int  # the first of three 2s


@helper
def find_places(table: Table, start: int) -> Places:
    """For a batch of byte lanes. A cover counts only if a numbered disc could hit it."""
    numbers = cracked_covers = solid_covers = spread(0, np.uint64, WORD_LANES)
    side_by_side = stacked = triples = numbers
    for lane in range(0, BYTE_LANES, WORD_LANES):
        board = load_board(table, start + lane)
        beside_numbers = neighbours(numbered(board))
        ones, twos = holding(board, 1), holding(board, 2)
        numbers |= numbered(board)
        cracked_covers |= cracked(board) & beside_numbers
        solid_covers |= solid(board) & beside_numbers
        side_by_side |= ones & ones >> RIGHT
        stacked |= ones & ones >> UP
        triples |= _triples(twos, RIGHT) | _triples(twos, UP)
    return Places(
        union(numbers),
        union(cracked_covers),
        union(solid_covers),
        union(side_by_side),
        union(stacked),
        union(triples),
    )


@helper
def potential_value(
    board: Board,
    places: Places,
    records: Scratch,
    overshot: Scratch,
    lane: int,
    stuck: Scratch,
    weights: Floats,
) -> Lanes:
    """The weighted features of the boards whose records start at byte lane `lane`."""
    direct, latent, dead = _sum_potentials(places.numbers, records, overshot, lane, stuck)
    ones, twos = holding(board, 1), holding(board, 2)
    pairs = _adjacent_ones(ones, places.side_by_side, RIGHT, records, lane)
    pairs += _adjacent_ones(ones, places.stacked, UP, records, lane)
    value = (
        weights[INDEX.direct_potential] * direct
        + weights[INDEX.latent_chain_potential] * latent
        + weights[INDEX.dead_low_numbers] * dead
        + weights[INDEX.cracked_exposure]
        * _cracked_exposure(cracked(board), places.cracked_covers, stuck)
        + weights[INDEX.solid_exposure] * _solid_exposure(solid(board), places.solid_covers, stuck)
        + weights[INDEX.adjacent_ones] * pairs
    )
    if places.triples:
        triples = _triple_twos(twos, places.triples, RIGHT, records, lane)
        triples += _triple_twos(twos, places.triples, UP, records, lane)
        value += weights[INDEX.triple_twos] * triples
    return value


@helper
def forget(stuck: Scratch, cells: int) -> None:
    """Leave `stuck` at 1 everywhere, as the next batch expects."""
    while cells:
        cell, cells = _take_cell(cells)
        stuck[_MARGIN + cell] = _all(1)


@helper
def _all(number: float) -> Lanes:
    return spread(number, np.float64, WORD_LANES)


@helper
def _take_cell(cells: int) -> tuple[int, int]:
    """The index of a plane's lowest cell, and the plane without it."""
    return trailing_zeros(cells), cells & cells - 1


@helper
def _has(plane: Lanes, cell: int) -> Lanes:
    """Shifts the cell's bit to the sign, which a choice reads at no cost."""
    return view(plane << 63 - cell, np.int64) < 0


@helper
def _recorded(records: Scratch, at: int, lane: int) -> Lanes:
    """One of a record's doubles, from its top 16 bits."""
    return view(at_top_of_words(some_lanes(records, at, lane, WORD_LANES)), np.float64)


@helper
def _rounded(fraction: Lanes, limit: int) -> Lanes:
    """Without the low bits that a double as large as `limit` has no room for.

        fraction            0.1011 ... 0110 1101
        + limit       1000000.1011 ... 0111         the last bits fall off
        - limit             0.1011 ... 0111

    What is left is a whole number of *steps*: 2^-46 each, for a limit of 64. Sums of such terms are
    exact up to the limit, so their order cannot matter. A board and its mirror image then get the
    same bits, whatever else is in the batch.
    """
    return (fraction + limit) - limit


@helper
def _unreleased(records: Scratch, at: int, lane: int) -> Lanes:
    """1 - release, along one line."""
    return 1 - _recorded(records, at, lane) - _recorded(records, at + 1, lane)


@helper
def _stuck_across(step: int, records: Scratch, cell: int, lane: int) -> Lanes:
    """How stuck a disc is, counting only the direction across the line that `step` runs along."""
    add, release = (ADD + 1, COLUMN_RELEASE) if step == RIGHT else (ADD, ROW_RELEASE)
    no_add = 1 - _recorded(records, cell * RECORD + add, lane)
    return no_add * _unreleased(records, cell * RECORD + release, lane)


@helper
def _sum_potentials(
    cells: int, records: Scratch, overshot: Scratch, lane: int, stuck: Scratch
) -> tuple[Lanes, Lanes, Lanes]:
    """The sums of add, of release and of stuck over the overshot. It fills `stuck` on the way."""
    count = population(cells)
    no_adds, no_releases, dead = _all(0), _no_steps(), _all(0)
    while cells:
        cell, cells = _take_cell(cells)
        record = cell * RECORD
        no_row_add = 1 - _recorded(records, record + ADD, lane)
        column_add = _recorded(records, record + ADD + 1, lane)
        # Fused or not, this is rounded alike: a product with a power of two is exact.
        no_add = multiply_add(no_row_add * -1, column_add, no_row_add)
        no_release = _unreleased(records, record + ROW_RELEASE, lane)
        no_release *= _unreleased(records, record + COLUMN_RELEASE, lane)
        no_adds += no_add  # it has few enough bits to be a whole number of steps already
        no_releases += _in_steps(no_release)
        stuck[_MARGIN + cell] = own = _rounded(no_add * no_release, _SUM_LIMIT)
        dead = where(some_lanes(overshot, cell, lane, WORD_LANES) > 127, dead + own, dead)
    return count - no_adds, count - _from_steps(no_releases), dead


@helper
def _no_steps() -> Lanes:
    return spread(0, np.uint64, WORD_LANES)


@helper
def _in_steps(fraction: Lanes) -> Lanes:
    """`_rounded` as a whole number, which saves a subtraction for each term of a sum.

    fraction + _SUM_LIMIT    | sign and exponent: 12 bits | steps: 52 bits |
    """
    return view(fraction + _SUM_LIMIT, np.uint64)


@helper
def _from_steps(steps: Lanes) -> Lanes:
    """A sum of `_in_steps`, below the limit, as a double. The summed exponents are thrown away."""
    return view(steps & (1 << 52) - 1 | view(_all(_SUM_LIMIT), np.uint64), np.float64) - _SUM_LIMIT


@helper
def _count(plane: Lanes) -> Lanes:
    return cast(count_bits(plane), np.float64)


@helper
def _around(stuck: Scratch, cell: int) -> tuple[Lanes, Lanes, Lanes, Lanes]:
    at = _MARGIN + cell
    return stuck[at - RIGHT], stuck[at + RIGHT], stuck[at - UP], stuck[at + UP]


@helper
def _cracked_exposure(covers: Lanes, cells: int, stuck: Scratch) -> Lanes:
    count, safe = _count(covers & cells), _no_steps()
    while cells:
        cell, cells = _take_cell(cells)
        left, right, below, above = _around(stuck, cell)
        safe = where(_has(covers, cell), safe + _in_steps(left * right * (below * above)), safe)
    return count - _from_steps(safe)


@helper
def _solid_exposure(covers: Lanes, cells: int, stuck: Scratch) -> Lanes:
    """A solid cover needs two hits, so its two liveliest neighbours count."""
    liveliest = runners_up = _count(covers & cells)
    while cells:
        cell, cells = _take_cell(cells)
        left, right, below, above = _around(vectors_at(stuck, _ORDERED, WORD_LANES), cell)
        across, along = minimum(left, right), minimum(below, above)
        losers = minimum(maximum(left, right), maximum(below, above))
        first, second = minimum(across, along), minimum(maximum(across, along), losers)
        is_cover = _has(covers, cell)
        liveliest = where(is_cover, liveliest - view(first, np.float64), liveliest)
        runners_up = where(is_cover, runners_up - view(second, np.float64), runners_up)
    return 0.35 * liveliest + 0.65 * runners_up


@helper
def _adjacent_ones(ones: Lanes, cells: int, step: int, records: Scratch, lane: int) -> Lanes:
    """Pairs of 1s in one direction. They can escape only in the other."""
    total = _all(0)
    while cells:
        cell, cells = _take_cell(cells)
        first = _stuck_across(step, records, cell, lane)
        trapped = _rounded(
            minimum(first, _stuck_across(step, records, cell + step, lane)), _SUM_LIMIT
        )
        total = where(_has(ones & ones >> step, cell), total + trapped, total)
    return total


@helper
def _triples(twos: Lanes, step: int) -> Lanes:
    """The first cell of each maximal line of three or more."""
    return twos & twos >> step & twos >> 2 * step & ~(twos << step)


@helper
def _triple_twos(twos: Lanes, cells: int, step: int, records: Scratch, lane: int) -> Lanes:
    starts = _triples(twos, step)
    total = _all(0)
    while cells:
        cell, cells = _take_cell(cells)
        line = starts & (1 << cell)
        trapped, length = _all(1), _all(0)
        while which(line != 0):
            trapped = where(
                line != 0, minimum(trapped, _stuck_across(step, records, cell, lane)), trapped
            )
            length += line != 0
            line, cell = line << step & twos, cell + step
        trapped = _rounded(trapped, _TRIPLES_LIMIT)
        total = where(length > 0, total + (length - 2) * (length - 2) * trapped, total)
    return total
