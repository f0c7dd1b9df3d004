"""Logical work: the study's measure of what a decision costs in its own, plain search."""

import numpy as np

from drop7kit.engine.constants import SIZE, after_move
from drop7kit.search.expansion import NO_MOVE
from drop7kit.search.tree import Search
from drop7kit.simd.memory import Table


def worst_case_work(depth: int, samples: int) -> int:
    """The work when every column is legal and no two lines meet."""
    branches = SIZE * samples
    return sum(
        sum(branches**level for level in range(1, passed + 1)) + branches**passed
        for passed in range(1, depth + 1)
    )


def logical_work(search: Search, root: Table, clock: int, depth: int) -> int:
    """The study deepens from depth 1, and counts each pass afresh."""
    return sum(_work_of_pass(search, root, clock, passed) for passed in range(1, depth + 1))


def _work_of_pass(search: Search, nodes: Table, clock: int, depth: int) -> int:
    work = 0
    for remaining in range(depth, 0, -1):
        children = [nodes[:, :0]]
        for start in range(0, nodes.shape[1], search.nodes_at_once):
            level = search.expand(nodes[:, start : start + search.nodes_at_once], clock, remaining)
            work += int(np.count_nonzero(level.edges != NO_MOVE))
            if remaining == 1:
                work += int(np.count_nonzero(level.edges >= 0))
            else:
                children.append(level.children)
        nodes, clock = np.hstack(children), after_move(clock)
        if len(children) > 2:  # pieces may share children
            nodes = np.unique(nodes, axis=1)
    return work
