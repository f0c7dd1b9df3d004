"""Self-play for a large leaf, whose targets are averaged over all seven discs.

That takes most of the noise out of them, and it is affordable because a small guide does most of
the searching. Games go on from one round to the next, so that each round has boards of every age.
"""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from drop7kit.engine.board import OPENING, PLANES
from drop7kit.engine.constants import MOVES_PER_RISE, SIZE
from drop7kit.engine.lockstep import Start, Turn, play_in_lockstep
from drop7kit.engine.moves import DISC_ROW
from drop7kit.search.nodes import root_nodes
from drop7kit.search.second_opinion import SecondOpinion
from drop7kit.search.stages import Stage
from drop7kit.search.tree import mirrored_back
from drop7kit.simd.memory import Table
from drop7kit.training.examples import Examples, Steps

MOVES = 2 * MOVES_PER_RISE  # of each game in a round
TRACE_DECAY = 0.6
EXPLORATION = 0.08
CANDIDATES = Stage(1, 8000, 4)
_TURNS = np.arange(SIZE, dtype=np.uint64)


def self_play(
    opinion: SecondOpinion,
    discs: int,
    boards: Table,
    seeds: Sequence[int],
    random: np.random.Generator,
) -> Examples:
    """Play on from `boards`, and leave in them where each game stands, or a new opening.

    The large leaf revises this many of the `discs`, and its mean change stands for all seven.
    """
    steps = Steps(len(seeds), TRACE_DECAY, EXPLORATION, random)

    def choose(turn: Turn) -> NDArray[np.intp]:
        nodes, mirrored = root_nodes(turn.table)
        every_disc = np.tile(nodes, SIZE)  # first with the disc that was dealt
        every_disc[DISC_ROW] = (every_disc[DISC_ROW] - 1 + _TURNS.repeat(len(mirrored))) % SIZE + 1
        guessed = opinion.guide.values(every_disc, turn.clock, 1, SIZE)
        dealt, some = np.s_[:, : len(mirrored)], np.s_[:, : discs * len(mirrored)]
        revised = opinion.revised(guessed[some], every_disc[some].copy(), turn.clock, CANDIDATES)
        by_disc = guessed.max(axis=0).reshape(SIZE, -1)
        changes = revised.max(axis=0).reshape(discs, -1) - by_disc[:discs]
        best = by_disc.mean(axis=0) + changes.mean(axis=0)
        estimate = opinion.large(turn.table, turn.clock)
        return steps.play(turn, *mirrored_back(revised[dealt], mirrored), best, estimate)

    start = Start(
        np.vstack([boards, random.integers(1, SIZE + 1, len(seeds), np.uint64)]), MOVES_PER_RISE
    )
    points = deaths = 0
    for over in play_in_lockstep(seeds, MOVES, choose, start):
        totals = over.totals()
        boards[:, over.games] = np.where(totals["censored"], over.table[:PLANES], OPENING)
        points, deaths = points + totals["score"].sum(), deaths + (~totals["censored"]).sum()
    return Examples(*steps.examples(), int(points), int(deaths))
