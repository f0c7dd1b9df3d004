"""It also pins the layout of a file of weights, which users' trained leaves depend on."""

from itertools import accumulate

import numpy as np

from plain.game import SOLID, code, discs, row_run
from plain.leaf import add_row

SIZES = [1470, 3430, 1680, 980, 512, 693, 770, 770, 3280, 360, 360, 1280]
ELEVATION, AROUND, SETTING, SHAPE, BESIDE, ABOVE, BELOW, KINDS, HEIGHTS, COVERS, LOAD, INPUTS = (
    accumulate(SIZES)
)
WALL = 10
RELATIONS = 7, 7, 2, 2, 2, 2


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


def dense(numbers, units, inputs):
    """[input, unit], from tiles of 32 units that have a row for each pair of inputs."""
    return numbers.reshape(units // 32, inputs // 2, 32, 2).transpose(1, 3, 0, 2).reshape(-1, units)


def relation(board, listener, speaker):
    (c, r, is_disc), (other, other_row, other_is_disc) = listener, speaker
    between = board[min(c, other) + 1 : max(c, other)]
    joined = [all(len(column) > row for column in between) for row in (r, other_row)]
    digits = abs(other - c), min(max(other_row - r, -3), 3) + 3, *joined, is_disc, other_is_disc
    return np.ravel_multi_index([int(each) for each in digits], RELATIONS)


def block(numbers, states, relations, divide):
    width = states.shape[1]
    sizes = np.prod(RELATIONS) * width, 2 * width**2, width**2, width
    gains, listen, answer, first, second = np.split(numbers, np.cumsum(sizes))
    gains = np.hstack(gains.reshape(width // 64, -1, 64))
    quarters = 0
    for speaker, said in enumerate(np.clip(states, 0, 1023)):
        quarters = np.clip(
            quarters + divide(gains[relations[:, speaker]] * said, 8192), -32768, 32767
        )
    both = np.hstack([states, divide(quarters, 4)])
    hidden = np.clip(divide(both @ dense(listen, width, 2 * width), 1024) + first, 0, 8191)
    change = divide(hidden @ dense(answer, width, width), 1024) + second
    return np.clip(states + change, -2047, 2047)


def value(table, board, clock, width=64, blocks=0, rounding=True):
    divide, table = (np.floor_divide, table.astype(int)) if rounding else (np.divide, table)
    embeddings, rest = np.split(table, [width // 64 * INPUTS])
    weights = np.hstack(np.split(embeddings, width // 64))
    head, biases, output, rest = np.split(rest.ravel(), np.cumsum([32 * width, 5 * 32, 32]))
    heights = [*map(len, board), 8]  # index -1 and index 7 are both the wall
    covers = [*(sum(cell >= SOLID for cell in column) for column in board), 8]
    columns, rows = np.zeros((8, width)), np.zeros((7, width))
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
    states = np.clip(sums, edge, 1023 - edge)
    tokens = [*((c, heights[c], False) for c in range(7)), *((c, r, True) for c, r in own)]
    for numbers in np.split(rest, blocks) if blocks else ():
        relations = [[relation(board, one, other) for other in tokens] for one in tokens]
        states = block(numbers, states, np.array(relations), divide)
    pooled = divide(np.clip(states, 0, 1023).sum(axis=0), 2)
    hidden = divide(pooled @ dense(head, 32, width), 1024) + biases.reshape(5, 32)[clock - 1]
    logit = np.clip(hidden, 0, 8191) @ output / 1024 / 4096
    return 720_000 / (1 + (1 - logit / 1024) ** 1024)
