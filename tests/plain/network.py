"""It also pins the layout of a file of weights, which users' trained leaves depend on."""

from itertools import accumulate

import numpy as np

from plain.game import SOLID, code, discs, row_run
from plain.leaf import add_row

SIZES = [1470, 3430, 1680, 980, 512, 693, 770, 770, 3280, 360, 360, 1280]
ELEVATION, AROUND, SETTING, SHAPE, BESIDE, ABOVE, BELOW, KINDS, HEIGHTS, COVERS, LOAD, DENSE = (
    accumulate(SIZES)
)
WALL = 10


def kind(cell):
    return cell - 6 if cell >= SOLID else min(cell, 1)


def pair(a, b):
    return max(a, b) * (max(a, b) + 1) // 2 + min(a, b)


def standing(board, column, row):
    if not 0 < code(board, column, row) < SOLID:
        return 0
    excess = len(row_run(board, column, row)) - board[column][row]
    if excess > 0:
        return 6 + min(excess, 3)
    readiness = add_row(board, column, row)
    return min(round(-np.log2(readiness)), 6) if readiness else 6


def value(weights, board, clock, rounding=True):
    """Without rounding, it has slopes."""
    weights, down = weights.astype(float), np.floor if rounding else np.positive
    heights = [*map(len, board), 8]  # index -1 and index 7 are both the wall
    covers = [*(sum(cell >= SOLID for cell in column) for column in board), 8]
    columns, rows = np.zeros((8, 64)), np.zeros((7, 64))
    for c in range(7):
        load = ((heights[c] * 8 + covers[c]) * 4 + min(c, 6 - c)) * 5 + clock - 1
        columns[c] = weights[
            [
                KINDS + sum(kind(cell) * 3**r for r, cell in enumerate(board[c])),
                HEIGHTS + heights[c] * 45 + pair(heights[c - 1], heights[c + 1]),
                COVERS + covers[c] * 45 + pair(covers[c - 1], covers[c + 1]),
                LOAD + load,
            ]
        ].sum(axis=0)

    own = {}
    for c, r, number in discs(board):
        if number >= SOLID:
            continue
        v, edge = number - 1, min(c, 6 - c)
        state = (v * 7 + heights[c] - 1) * 10 + standing(board, c, r)
        columns[c] += weights[3 * state]
        columns[[c - 1, c + 1]] += weights[3 * state + 1]
        rows[r] += weights[3 * state + 2]
        left, right = (code(board, k, r) if 0 <= k < 7 else WALL for k in (c - 1, c + 1))
        above, below = code(board, c, r + 1), code(board, c, r - 1) if r else WALL
        filled = "".join(str(int(height > r)) for height in heights[:7])
        readings = [int(filled[::-1], 2)] * (c <= 3) + [int(filled, 2)] * (c >= 3)
        own[c, r] = [
            ELEVATION + r * 490 + state,
            AROUND
            + ((v * 4 + kind(below) - 1) * 4 + kind(above)) * 15
            + pair(kind(left), kind(right)),
            SETTING + ((v * 7 + len(row_run(board, c, r)) - 1) * 4 + edge) * 5 + clock - 1,
            SHAPE + edge * 128 + min(readings),
            BESIDE + (v * 11 + left) * 9 + heights[c - 1],
            BESIDE + (v * 11 + right) * 9 + heights[c + 1],
            ABOVE + (v * 11 + above) * 10 + standing(board, c, r + 1),
            BELOW + (v * 11 + below) * 10 + standing(board, c, r - 1),
        ]

    sums = [
        *columns[:7],
        *(weights[each].sum(axis=0) + columns[c] + rows[r] for (c, r), each in own.items()),
    ]
    edge = 0 if rounding else 0.25  # a whole number that lies on a clip then has no slope
    pooled = down(np.clip(sums, edge, 1023 - edge).sum(axis=0) / 2)
    head = weights[DENSE:].reshape(-1, 32)
    dense = head[:64].reshape(32, 32, 2).transpose(0, 2, 1).reshape(64, 32)
    hidden = np.clip(down((pooled @ dense + 1024 * head[63 + clock]) / 1024), 0, 8191)
    logit = hidden @ head[69] / 1024 / 4096
    return 720_000 / (1 + (1 - logit / 1024) ** 1024)
