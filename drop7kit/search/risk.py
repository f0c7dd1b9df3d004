"""The chance of death that the search itself models."""

import numpy as np
from numpy.typing import NDArray

from drop7kit.engine.board import SIZE
from drop7kit.engine.memory import Table
from drop7kit.engine.moves import after_move
from drop7kit.search.expansion import DEAD, NO_MOVE
from drop7kit.search.nodes import root_nodes
from drop7kit.search.tree import Search, best_columns


def death_chances(search: Search, position: Table, clock: int, depth: int) -> NDArray[np.float64]:
    """For each column of one position, the share of lines that die when later moves are best."""
    root, [mirrored] = root_nodes(position)
    level = search.expand(root, clock, depth)
    chances = _follow(search, level.children, level.edges[0], clock, depth)
    chances[level.edges[0, :, 0] == NO_MOVE] = np.nan
    return chances[::-1] if mirrored else chances


def _follow(
    search: Search, children: Table, edges: NDArray[np.int32], clock: int, depth: int
) -> NDArray[np.float64]:
    """The chance of death after each move, a row of edges. Only best columns are opened."""
    chances = (edges == DEAD).astype(float)
    alive = edges >= 0
    if depth > 1 and alive.any():
        reached, index = np.unique(edges[alive], return_inverse=True)
        nodes, clock, depth = children.take(reached, axis=1), after_move(clock), depth - 1
        best = best_columns(search.values(nodes, clock, depth, rows=SIZE))
        level = search.expand(nodes, clock, depth)
        chosen = level.edges[np.arange(len(best)), best]
        chances[alive] = _follow(search, level.children, chosen, clock, depth)[index]
    return chances.mean(axis=1)
