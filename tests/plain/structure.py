from collections import Counter
from itertools import pairwise

from plain.game import SOLID, around, code, discs, dropped, legal, poppers, row_run


def quantities(board):
    heights, cells = [len(column) for column in board], discs(board)
    tops = [column[-1] if column else 0 for column in board]
    steps = [abs(a - b) for a, b in pairwise(heights)]
    deficits = [
        (v, v - max(heights[c], len(row_run(board, c, r)))) for c, r, v in cells if 5 <= v <= 7
    ]
    close = Counter(value for value, deficit in deficits if deficit in (1, 2))
    probes = {(n, c): poppers(dropped(board, c, n)) for n in range(1, 8) for c in legal(board)}
    return [
        len(cells),
        sum(v >= SOLID for *_, v in cells),
        max(heights),
        sum(v >= SOLID for c, _, v in cells if c in (0, 6)),
        sum(top in (1, 2) for top in tops),
        sum(steps),
        len(cells),
        sum(deficit > 0 for _, deficit in deficits),
        sum(5 <= top <= 7 for top in tops),
        sum(n * (n - 1) // 2 for n in close.values()),
        sum(
            any(code(board, *near) >= SOLID for cell in popping for near in around(*cell))
            for popping in probes.values()
        ),
        sum(len(popping) >= 2 for popping in probes.values()),
        len({number for (number, _), popping in probes.items() if popping}),
        len({column for (_, column), popping in probes.items() if popping}),
        len(set(heights)),
        steps.count(1),
        (tops[0] >= SOLID) + (tops[6] >= SOLID),
    ]


def structural_value(board, clock):
    x = quantities(board)
    penalties = [
        (2400, 15),
        (3000, 8),
        (13_000 * max(x[2] - 4, 0), 4),
        (2000, 3),
        (6500, 1),
        (1300, 7),
        (375 * (5 - clock), 12),
    ]
    rewards = [
        (3600, 4),
        (2000, 3),
        (1200, 2),
        (550, 13),
        (900, 5),
        (500, 7),
        (350, 7),
        (700, 4),
        (350, 3),
        (1500, 2),
    ]
    lost = sum(w * max(q - free, 0) for (w, free), q in zip(penalties, x[:7], strict=True))
    return sum(w * min(q, most) for (w, most), q in zip(rewards, x[7:], strict=True)) - lost


def gain(move):
    return move.points + 5000 * move.clears + 8000 * move.reveals + 500 * move.waves
