"""The rise-aware features, which the study computes and gives no weight.

The two cover altitude debts are in `crowding.py`, beside the sums that they share. The slow
twin is `rise_aware_features` in tests/plain/leaf.py.
"""

import numpy as np

from drop7kit.engine.board import (
    FIRST_COLUMN,
    RIGHT,
    UP,
    Board,
    code_at,
    column_byte,
    heights,
    holding,
    landing_cells,
    matching,
    numbered,
    occupied,
    row_run_lengths,
    top_cells,
)
from drop7kit.engine.constants import MOVES_PER_RISE, SIZE
from drop7kit.engine.rules import poppers, rise
from drop7kit.leaves.fair.weights import INDEX
from drop7kit.leaves.leaf import times_drawn
from drop7kit.simd.compiler import helper
from drop7kit.simd.lanes import (
    WORD_LANES,
    Lanes,
    cast,
    count_bits,
    maximum,
    minimum,
    spread,
    where,
    which,
)
from drop7kit.simd.memory import Floats, scratch

# Readiness here is counted in 32nds and gains in 1,024ths, which makes them whole numbers.
_READY, _GAIN = 32, 1024
_REVEALS_A_MOVE = SIZE / MOVES_PER_RISE


@helper
def rise_aware_value(board: Board, tally: Lanes, moves_until_rise: int, weights: Floats) -> Lanes:
    discs = occupied(board)
    occupancy_debt = maximum(_count(discs) - 7 - _REVEALS_A_MOVE * moves_until_rise, 0)
    cover_debt = maximum(_count(board.eights) - _REVEALS_A_MOVE * moves_until_rise, 0)
    tallest, caps, adjacent_caps = _caps(board)
    peak = maximum(tallest + (rise_nearness(moves_until_rise) - 3), 0)
    risen, has_room = rise(board)
    imminence = 1 / (1 << max(moves_until_rise - 2, 0))
    rise_triggers = where(has_room, _count(poppers(risen)) * imminence, 0)
    return (
        weights[INDEX.projected_occupancy_debt] * (occupancy_debt * occupancy_debt)
        + weights[INDEX.residual_cover_debt] * (cover_debt * cover_debt)
        + weights[INDEX.peak_height_risk] * (peak * peak * peak)
        + weights[INDEX.low_cap_load] * caps
        + weights[INDEX.adjacent_low_cap_load] * adjacent_caps
        + weights[INDEX.rise_trigger_readiness] * rise_triggers
        + _placement_features(board, tally, weights)
    )


@helper
def rise_nearness(moves_until_rise: int) -> float:
    """From 0 just after a rise to 1 just before the next."""
    return (MOVES_PER_RISE - moves_until_rise) / (MOVES_PER_RISE - 1)


@helper
def _count(cells: Lanes) -> Lanes:
    return cast(count_bits(cells), np.float64)


@helper
def _caps(board: Board) -> tuple[Lanes, Lanes, Lanes]:
    """The greatest height, low_cap_load and adjacent_low_cap_load."""
    discs = occupied(board)
    ones, twos = top_cells(discs) & holding(board, 1), top_cells(discs) & holding(board, 2)
    tallest = load = adjacent = previous = spread(0, np.float64, WORD_LANES)
    for column in range(SIZE):
        height = cast(column_byte(heights(discs), column), np.float64)
        tallest = maximum(tallest, height)
        capped = where(column_byte(ones | twos, column) != 0, height * height, 0)
        load += where(column_byte(ones, column) != 0, 1.5 * capped, capped)
        adjacent += minimum(capped, previous)
        previous = capped
    return tallest, load, adjacent


@helper
def _ready(distance: Lanes) -> Lanes:
    """Zero and below wrap round to long distances, which shift everything out."""
    return _READY >> minimum(distance - 1, 6)


@helper
def _either(a: Lanes, b: Lanes) -> Lanes:
    return _READY * (a + b) - a * b


@helper
def _narrow(lanes: Lanes) -> Lanes:
    return cast(lanes, np.uint32)


@helper
def _placement_features(board: Board, tally: Lanes, weights: Floats) -> Lanes:
    """The three features that imagine the next disc in each column: means over the tally."""
    none = spread(0, np.uint32, WORD_LANES)
    best_gains = scratch(np.uint32, WORD_LANES, SIZE)
    for disc in range(SIZE):
        best_gains[disc] = none
    half_triggers = quiet_options = none
    landings = landing_cells(occupied(board))
    for column in range(SIZE):
        landing = landings & FIRST_COLUMN << column * RIGHT
        run, height, others_triggered, others_gain = _effect_on_others(board, landing, column)
        for disc in range(1, SIZE + 1):
            times = where(landing != 0, _narrow(times_drawn(tally, disc)), 0)
            triggers = others_triggered + ((run == disc) | (height == disc))
            half_triggers += where(triggers > 0, times * (2 * triggers + 1), 0)
            quiet_times = where(triggers == 0, times, 0)
            quiet_options += quiet_times
            gain = others_gain + _either(_ready(disc - run), _ready(disc - height))
            best_gains[disc - 1] = maximum(best_gains[disc - 1], quiet_times * gain)
    gains = discs = none
    for disc in range(SIZE):
        gains += best_gains[disc]
        discs += _narrow(times_drawn(tally, disc + 1))
    return (
        weights[INDEX.trigger_readiness] / 2 * cast(half_triggers, np.float64)
        + weights[INDEX.quiet_build_options] * cast(quiet_options, np.float64)
        + weights[INDEX.quiet_direct_gain] / _GAIN * cast(gains, np.float64)
    ) / cast(maximum(discs, 1), np.float64)


@helper
def _effect_on_others(
    board: Board, landing: Lanes, column: int
) -> tuple[Lanes, Lanes, Lanes, Lanes]:
    """A landed disc's row run and column height, and the other discs' triggers and gain."""
    discs = occupied(board)
    old_runs, new_runs = row_run_lengths(discs), row_run_lengths(discs | landing)
    run = _narrow(code_at(new_runs, landing))
    height = _narrow(column_byte(heights(discs), column)) + 1

    run_cells = landing
    for _ in range(SIZE - 1):
        run_cells |= (run_cells << RIGHT | run_cells >> RIGHT) & discs
    triggered = _narrow(count_bits(run_cells & matching(board, new_runs)))
    gain = triggered & 0
    for other in range(SIZE):
        cell = run_cells & numbered(board) & FIRST_COLUMN << other * RIGHT
        if which(cell != 0):
            value = _narrow(code_at(board, cell))
            by_column = _ready(value - _narrow(column_byte(heights(discs), other)))
            before = _either(_ready(value - _narrow(code_at(old_runs, cell))), by_column)
            gain += maximum(_either(_ready(value - run), by_column), before) - before

    below = landing >> UP & discs
    while which(below != 0):
        value = _narrow(code_at(board, below & numbered(board)))
        triggered += value == height
        before = _ready(value - height + 1)
        gain += _READY * (maximum(_ready(value - height), before) - before)
        below = below >> UP & discs
    return run, height, triggered, gain
