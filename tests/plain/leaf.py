import math
from itertools import groupby, pairwise

from plain.game import (
    CRACKED,
    SOLID,
    around,
    code,
    discs,
    dropped,
    legal,
    poppers,
    risen,
    row_run,
)


def ready(k):
    return 2.0 ** (1 - k) if k >= 1 else 0.0


def either(a, b):
    return 1 - (1 - a) * (1 - b)


def add_row(board, column, row):
    value, run = board[column][row], row_run(board, column, row)
    costs = [
        sum(max(0, row + 1 - len(board[c])) for c in range(first, first + value))
        for first in range(8 - value)
        if first <= run[0] and run[-1] < first + value
        if not code(board, first - 1, row) and not code(board, first + value, row)
    ]
    return ready(min(costs)) if costs and value > len(run) else 0.0


def release(add, cell, value, line):
    x = len(line) - value
    others = sorted((add[other] for other in line if other in add and other != cell), reverse=True)
    return others[x - 1] * ready(x) if 1 <= x <= len(others) else 0.0


def altitude(board, on_edge, if_cracked):
    return sum(
        (r + 1) ** 2 * (on_edge if c in (0, 6) else 1) * (if_cracked if v == CRACKED else 1)
        for c, r, v in discs(board)
        if v >= SOLID
    )


def fair_features(board, disc, clock):
    heights, cells = [len(column) for column in board], discs(board)
    numbers = {(c, r): v for c, r, v in cells if v < SOLID}
    by_row = {cell: add_row(board, *cell) for cell in numbers}
    by_column = {(c, r): ready(v - heights[c]) for (c, r), v in numbers.items()}
    add = {cell: either(by_row[cell], by_column[cell]) for cell in numbers}
    released, live, out_col, out_row = {}, {}, {}, {}
    for cell, value in numbers.items():
        c, r = cell
        in_row = release(add, cell, value, [(k, r) for k in row_run(board, c, r)])
        in_column = release(add, cell, value, [(c, k) for k in range(heights[c])])
        released[cell] = either(in_row, in_column)
        live[cell] = either(add[cell], released[cell])
        out_col[cell] = either(by_column[cell], in_column)
        out_row[cell] = either(by_row[cell], in_row)

    def lives(c, r):
        return sorted((live.get(cell, 0.0) for cell in around(c, r)), reverse=True)

    ones = twos = 0.0
    lines = [([(c, r) for c in range(7)], out_col) for r in range(7)]
    lines += [([(c, r) for r in range(7)], out_row) for c in range(7)]
    for line, escape in lines:
        for value, group in groupby(line, numbers.get):
            escapes = [escape.get(cell) for cell in group]
            if value == 1:
                ones += sum(1 - max(pair) for pair in pairwise(escapes))
            if value == 2 and len(escapes) >= 3:
                twos += (len(escapes) - 2) ** 2 * (1 - max(escapes))

    lows = [(c, r, v) for c, r, v in cells if v <= 2]
    solid = [(c, r) for c, r, v in cells if v == SOLID]
    cracked = [(c, r) for c, r, v in cells if v == CRACKED]
    return {
        "open_columns": len(legal(board)),
        "height_load": sum((r + 1) ** 2 for _, r, _ in cells),
        "solid_cells": len(solid),
        "cracked_cells": len(cracked),
        "numbered_cells": len(numbers),
        "high_low_numbers": sum(r + 1 >= 5 for _, r, _ in lows),
        "direct_potential": sum(add.values()),
        "latent_chain_potential": sum(released.values()),
        "cracked_exposure": sum(1 - math.prod(1 - x for x in lives(*cell)) for cell in cracked),
        "solid_exposure": sum(0.35 * a + 0.65 * b for a, b, *_ in (lives(*cell) for cell in solid)),
        "adjacent_ones": ones,
        "triple_twos": twos,
        "dead_low_numbers": sum(
            1 - live[c, r] for c, r, v in lows if len(row_run(board, c, r)) > v and heights[c] > v
        ),
        "covered_height_risk": altitude(board, 1.65, 0.72),
        "low_number_height_risk": sum(max(0, r - 1) ** 2 for _, r, _ in lows),
        "danger_height_squared": max(0, max(heights) - 4) ** 2,
        "roughness": sum(abs(a - b) for a, b in pairwise(heights)),
        "rise_pressure": sum(h**3 for h in heights) / clock,
        "next_disc_vertical_options": heights.count(disc - 1),
    }


def placement(board, column, disc):
    """The triggers and the gain of a disc that has just landed."""
    row, after = len(board[column]), dropped(board, column, disc)
    height, run = row + 1, row_run(after, column, row)
    triggers = int(disc in (len(run), height))
    gain = either(ready(disc - len(run)), ready(disc - height))
    for other in run:
        if other != column and (v := board[other][row]) < SOLID:
            triggers += v == len(run)
            upright, old_run = ready(v - len(board[other])), len(row_run(board, other, row))
            gain += max(
                0, either(ready(v - len(run)), upright) - either(ready(v - old_run), upright)
            )
    for v in board[column]:
        if v < SOLID:
            triggers += v == height
            gain += max(0, ready(v - height) - ready(v - height + 1))
    return triggers, gain


def rise_aware_features(board, disc, clock):
    u, cells = (5 - clock) / 4, discs(board)
    caps = [len(column) if column and column[-1] <= 2 else 0 for column in board]
    placements = [placement(board, column, disc) for column in legal(board)]
    quiet = [gain for triggers, gain in placements if not triggers]
    rise_pops = len(poppers(risen(board))) if len(legal(board)) == 7 else 0
    return {
        "projected_occupancy_debt": max(0, len(cells) + 7 - 1.4 * clock - 14) ** 2,
        "residual_cover_debt": max(0, sum(v >= SOLID for *_, v in cells) - 1.4 * clock) ** 2,
        "cover_altitude_debt": altitude(board, 1.3, 0.65),
        "imminent_cover_altitude_debt": altitude(board, 1.3, 0.65) * u,
        "peak_height_risk": max(0, max(map(len, board)) + u - 3) ** 3,
        "low_cap_load": sum(
            h * h * (1.5 if board[c][-1] == 1 else 1) for c, h in enumerate(caps) if h
        ),
        "adjacent_low_cap_load": sum(min(pair) ** 2 for pair in pairwise(caps)),
        "trigger_readiness": sum(triggers + 0.5 for triggers, _ in placements if triggers),
        "quiet_build_options": len(quiet),
        "quiet_direct_gain": max(quiet, default=0),
        "rise_trigger_readiness": rise_pops * (1 if clock == 1 else ready(clock - 1)),
    }


def weighted(weights):
    """A leaf function of (board, disc, clock)."""

    def leaf(board, disc, clock):
        features = fair_features(board, disc, clock)
        if any(weight for name, weight in weights.items() if name not in features):
            features |= rise_aware_features(board, disc, clock)
        return sum(weights[name] * value for name, value in features.items())

    return leaf
