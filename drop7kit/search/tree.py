"""The search as a whole: expand a level, value its children, back the values up."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from drop7kit.engine.constants import COLUMN_ORDER, SIZE, after_move
from drop7kit.engine.move_lists import thread_lists
from drop7kit.leaves.leaf import Leaf, LeafError
from drop7kit.search.expansion import Expansion, back_up, expand
from drop7kit.search.last_ply import search_last_ply
from drop7kit.search.merging import MOST_EDGES
from drop7kit.search.nodes import mirror_column, root_nodes, salt
from drop7kit.simd.memory import Table
from drop7kit.threads import run_in_threads, stop_if_asked

# A level is expanded in pieces of this many edges. That bounds the memory of a search of any
# depth, and the time between two chances of an interrupt.
_EDGES_AT_ONCE = MOST_EDGES
_LEAVES_AT_ONCE = 1 << 18
_ORDER = np.array(COLUMN_ORDER)


@dataclass(frozen=True)
class Search:
    """Values nodes that share a rise clock. An illegal column is worth minus infinity."""

    leaf: Leaf
    strata: int
    terminal_utility: float  # at the horizon
    policy_seed: int
    death_delay: float = 0.0  # death costs this much more for each move that it comes sooner
    workers: int = 1
    reveal_samples: int = 1

    @property
    def samples(self) -> int:
        """Of each move."""
        return self.strata * self.reveal_samples

    def decide(
        self, positions: Table, clock: int, depth: int
    ) -> tuple[NDArray[np.intp], NDArray[np.float64]]:
        """Each position's column and its values [column, position], both on the real board."""
        return on_real_boards(positions, lambda nodes: self.values(nodes, clock, depth, rows=SIZE))

    def values(self, nodes: Table, clock: int, depth: int, rows: int = 1) -> NDArray[np.float64]:
        """One row of node values, or with `rows=7` a row for each column."""
        count, step = nodes.shape[1], self.nodes_at_once
        if depth > 1 and count > step:
            pieces = (nodes[:, start : start + step] for start in range(0, count, step))
            return np.hstack([self.values(piece, clock, depth, rows) for piece in pieces])
        out = np.empty((rows, count))
        if depth == 1:
            self.last_ply(nodes, clock, out)
        elif count:
            children, edges, points, _ = self.expand(nodes, clock, depth)
            futures = self.values(children, after_move(clock), depth - 1)[0]
            back_up(edges, points, futures, self.death_value(depth), out)
        return out

    def death_value(self, depth: int) -> float:
        """The value of dying on the first move of the `depth` that remain."""
        return self.terminal_utility - self.death_delay * depth

    @property
    def nodes_at_once(self) -> int:
        return _EDGES_AT_ONCE // (SIZE * self.samples)

    def expand(self, nodes: Table, clock: int, depth: int) -> Expansion:
        stop_if_asked()
        level_salt = salt(self.policy_seed, depth, clock)
        return expand(np.ascontiguousarray(nodes), clock, level_salt, self.samples, self.strata)

    def last_ply(self, nodes: Table, clock: int, out: NDArray[np.float64]) -> None:
        compiled, count = self.leaf.compiled(), nodes.shape[1]
        # Smaller pieces let several threads finish together. Each is a whole number of lanes.
        leaves = _LEAVES_AT_ONCE // self.leaf.cost // (1 if self.workers == 1 else 4)
        step = max(leaves // (SIZE * self.samples) // 128 * 128, 16)
        level = (
            clock,
            after_move(clock),
            salt(self.policy_seed, 1, clock),
            self.samples,
            self.strata,
        )

        def search(start: int) -> None:
            stop = min(start + step, count)
            if compiled is None:
                out[:, start:stop] = self._ask_from_python(nodes[:, start:stop], clock, len(out))
                return
            ending = self.death_value(1), compiled.address, compiled.parameters.ctypes.data, out
            if not search_last_ply(thread_lists(), nodes, start, stop, *level, *ending):
                self._ask_from_python(nodes[:, start:stop], clock, 1)  # there, a leaf can say why
                raise LeafError(f"{self.leaf!r} returned a value that is not a finite number")

        starts = range(0, count, step)
        run_in_threads(search, starts, self.workers if len(starts) > 1 else 1)

    def _ask_from_python(self, nodes: Table, clock: int, rows: int) -> NDArray[np.float64]:
        """The last ply as an inner one, so that the leaf gets each distinct position once."""
        children, edges, points, _ = self.expand(nodes, clock, 1)
        out, futures = np.empty((rows, nodes.shape[1])), np.empty(0)
        if children.size:
            futures = self.leaf.table_values(children, after_move(clock))
        back_up(edges, points, futures, self.death_value(1), out)
        return out


def on_real_boards(
    positions: Table, column_values: Callable[[Table], NDArray[np.float64]]
) -> tuple[NDArray[np.intp], NDArray[np.float64]]:
    """Value the canonical positions and pick their columns, then mirror both back."""
    nodes, mirrored = root_nodes(positions)
    return mirrored_back(column_values(nodes), mirrored)


def mirrored_back(
    values: NDArray[np.float64], mirrored: NDArray[np.bool_]
) -> tuple[NDArray[np.intp], NDArray[np.float64]]:
    columns = best_columns(values)
    return mirror_column(columns, mirrored), np.where(mirrored, values[::-1], values)


def best_columns(values: NDArray[np.float64]) -> NDArray[np.intp]:
    """The best column of each node; of equals, the earliest in column order."""
    return _ORDER[values[_ORDER].argmax(axis=0)]
