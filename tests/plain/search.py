import math
from functools import cache

from plain.game import WORD, legal, mix32, play, reading_order

ORDER = (3, 2, 4, 1, 5, 0, 6)
REVEAL, DISC = 0x5245564C, 0x44495343


def canonical(board):
    return min(board, board[::-1], key=reading_order)


def position_seed(board, disc, clock, depth, policy_seed):
    x = 0x811C9DC5
    for number in [*(code + 1 for code in reading_order(board)), disc]:
        x = (x ^ number) * 0x01000193 % WORD
    return mix32(x ^ clock ^ policy_seed ^ (depth + 1) * 0x85EBCA6B)


def stratified_disc(seed, sample, count, domain, event):
    k = mix32(seed ^ domain ^ (event + 1) * 0x85EBCA6B)
    offset = mix32(k ^ (sample + 1) * 0x9E3779B9) / WORD
    return math.floor(7 * (((sample + k % count) % count + offset) / count)) + 1


def sampled_step(board, disc, clock, column, seed, sample, strata, reveal_samples=1):
    """The move, and the next disc after it."""
    move = play(
        board,
        disc,
        clock,
        column,
        lambda i: stratified_disc(seed, sample, strata * reveal_samples, REVEAL, i),
    )
    return move, stratified_disc(seed, sample % strata, strata, DISC, 0)


def search(
    board,
    disc,
    clock,
    leaf,
    depth,
    strata,
    terminal=-1e6,
    policy_seed=0xD7075EED,
    delay=0,
    reveal_samples=1,
):
    """The values and the chances of death of the real board's columns, NaN if full."""
    samples = strata * reveal_samples

    @cache
    def columns(board, disc, clock, left):
        seed, results = position_seed(board, disc, clock, left, policy_seed), {}
        for column in (column for column in ORDER if column in legal(board)):
            total = deaths = 0.0
            for sample in range(samples):
                move, following = sampled_step(
                    board, disc, clock, column, seed, sample, strata, reveal_samples
                )
                child = canonical(move.board), following, clock - 1 or 5
                if move.ended:
                    value, death = terminal + delay * (depth - left), 1
                elif left == 1:
                    value, death = leaf(*child), 0
                else:
                    value, death = max(columns(*child, left - 1).values(), key=lambda pair: pair[0])
                total += move.points + value
                deaths += death
            results[column] = total / samples, deaths / samples
        return results

    results = columns(canonical(board), disc, clock, depth)
    order = range(7) if canonical(board) == board else range(6, -1, -1)
    return tuple(zip(*(results.get(column, (math.nan, math.nan)) for column in order), strict=True))
