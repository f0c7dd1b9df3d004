"""The chance of death that the search itself models, found in one pass with its values."""

import numpy as np
from numpy.typing import NDArray

from drop7kit.engine.constants import SIZE, after_move
from drop7kit.search.expansion import DEAD, NO_MOVE, back_up
from drop7kit.search.nodes import root_nodes
from drop7kit.search.tree import Search, best_columns, mirrored_back
from drop7kit.simd.memory import Table


def decide_with_risks(
    search: Search, position: Table, clock: int, depth: int
) -> tuple[NDArray[np.intp], NDArray[np.float64], NDArray[np.float64]]:
    """`Search.decide` for one position, and each column's share of lines that die."""
    root, mirrored = root_nodes(position)
    children, edges, points, _ = search.expand(root, clock, depth)
    if depth == 1:
        values, ahead = search.values(root, clock, depth, rows=SIZE), np.empty(0)
    else:
        values, next_clock = np.empty((SIZE, 1)), after_move(clock)
        replies = search.values(children, next_clock, depth - 1, rows=SIZE)
        back_up(edges, points, replies.max(axis=0), search.death_value(depth), values)
        ahead = _after_best_moves(search, children, replies, next_clock, depth - 1)
    chances = np.where(edges[0, :, 0] == NO_MOVE, np.nan, _mean_over_samples(edges[0], ahead))
    return *mirrored_back(values, mirrored), chances[::-1] if mirrored[0] else chances


def _after_best_moves(
    search: Search, nodes: Table, values: NDArray[np.float64], clock: int, depth: int
) -> NDArray[np.float64]:
    """Each node's chance of death, given its columns' values. Only best columns are opened."""
    children, edges, _, _ = search.expand(nodes, clock, depth)
    chosen = edges[np.arange(len(edges)), best_columns(values)]
    reached, ahead = np.unique(chosen[chosen >= 0]), np.zeros(children.shape[1])
    if depth > 1 and len(reached):
        nodes, clock = children.take(reached, axis=1), after_move(clock)
        replies = search.values(nodes, clock, depth - 1, rows=SIZE)
        ahead[reached] = _after_best_moves(search, nodes, replies, clock, depth - 1)
    return _mean_over_samples(chosen, ahead)


def _mean_over_samples(edges: NDArray[np.int32], ahead: NDArray[np.float64]) -> NDArray[np.float64]:
    """A chance for each row of edges. `ahead` has the children's, or is empty at the horizon."""
    chances = (edges == DEAD).astype(float)
    if len(ahead):
        chances[edges >= 0] = ahead[edges[edges >= 0]]
    return chances.mean(axis=1)
