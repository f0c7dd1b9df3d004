"""The search as a whole: expand a level, value its children, back the values up."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property, partial

import numpy as np
from numpy.typing import NDArray

from drop7kit.engine.constants import COLUMN_ORDER, SIZE, after_move
from drop7kit.engine.move_lists import thread_lists
from drop7kit.leaves.leaf import CompiledLeaf, Leaf, LeafError
from drop7kit.search.expansion import Expansion, back_up, expand
from drop7kit.search.last_ply import search_last_ply, settle_last_ply
from drop7kit.search.merging import MOST_EDGES
from drop7kit.search.nodes import mirror_column, root_nodes, salt
from drop7kit.search.pruning import BEST, OPENED, WANTED, Level, settle_inner
from drop7kit.simd.compiler import helper, kernel
from drop7kit.simd.memory import Floats, Integers, Table, keep_freed_memory
from drop7kit.threads import run_in_threads, stop_if_asked

# A level is expanded in pieces of this many edges. That bounds the memory of a search of any
# depth, and the time between two chances of an interrupt.
_EDGES_AT_ONCE = MOST_EDGES
_LEAVES_AT_ONCE = 1 << 18
_FEWEST_LINES_TO_PRUNE = 20_000  # in a smaller tree, the extra calls cost more than they save
_mirror_column = helper(mirror_column)

keep_freed_memory()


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

    def values(
        self, nodes: Table, clock: int, depth: int, rows: int = 1, of_ceiling: bool = False
    ) -> NDArray[np.float64]:
        """One row of node values, or with `rows=7` a row for each column.

        `of_ceiling` puts the leaf's ceiling in its place.
        """
        count, step = nodes.shape[1], self.nodes_at_once
        if depth > 1 and count > step:
            pieces = (nodes[:, start : start + step] for start in range(0, count, step))
            return np.hstack([self.values(each, clock, depth, rows, of_ceiling) for each in pieces])
        if rows == 1 and not of_ceiling and self._is_worth_pruning(count, depth):
            level = self._ceilings(nodes, clock, depth)
            level.marks[WANTED] = 1
            level.settle()
            return level.best[None]
        out = np.empty((rows, count))
        if depth == 1:
            self.last_ply(nodes, clock, out, of_ceiling)
        elif count:
            children, edges, points, _ = self.expand(nodes, clock, depth)
            futures = self.values(children, after_move(clock), depth - 1, 1, of_ceiling)[0]
            back_up(edges, points, futures, self.death_value(depth), out)
        return out

    def _is_worth_pruning(self, count: int, depth: int) -> bool:
        is_large = depth > 1 and count * (SIZE * self.samples) ** depth > _FEWEST_LINES_TO_PRUNE
        return is_large and bool(self._compiled and self._compiled.ceiling)

    def _ceilings(self, nodes: Table, clock: int, depth: int) -> Level:
        """The first pass of `pruning.py`. Each level keeps what it needs to settle its nodes."""
        count = nodes.shape[1]
        marks = np.zeros((2, count), np.uint8)
        if not 0 < count <= self.nodes_at_once:
            [best] = self.values(nodes, clock, depth, of_ceiling=True)
            return Level(best, marks, partial(self._search_again, nodes, clock, depth, best, marks))
        values = np.empty((BEST + 1, count))
        if depth == 1:
            self.last_ply(nodes, clock, values, of_ceiling=True)
            settle = partial(self.last_ply, nodes, clock, values, marks=marks)
        else:
            expansion, death = self.expand(nodes, clock, depth), self.death_value(depth)
            below = self._ceilings(expansion.children, after_move(clock), depth - 1)
            back_up(expansion.edges, expansion.points, below.best, death, values)
            settle = partial(settle_inner, values, marks, expansion, death, below)
        return Level(values[BEST], marks, settle)

    def _search_again(
        self, nodes: Table, clock: int, depth: int, best: Floats, marks: Table
    ) -> None:
        """Settle a level that was too large to keep more than its `best`."""
        wanted = np.flatnonzero(marks[WANTED] > marks[OPENED])
        best[wanted] = self.values(nodes.take(wanted, axis=1), clock, depth)[0]
        marks[OPENED, wanted] = 1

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

    def last_ply(
        self,
        nodes: Table,
        clock: int,
        out: Floats,
        of_ceiling: bool = False,
        marks: Table | None = None,
    ) -> None:
        """Fill `out`. Or, given a level's marks, settle the ceilings that are there."""
        compiled, count, samples = self._compiled, nodes.shape[1], self.samples
        # Smaller pieces let several threads finish together. Each is a whole number of lanes.
        leaves = _LEAVES_AT_ONCE // self.leaf.cost // (1 if self.workers == 1 else 4)
        step = max(leaves // (SIZE * samples) // 128 * 128, 16)
        level = clock, after_move(clock), salt(self.policy_seed, 1, clock), samples, self.strata

        def search(start: int) -> None:
            stop = min(start + step, count)
            if compiled is None:
                out[:, start:stop] = self._ask_from_python(nodes[:, start:stop], clock, len(out))
                return
            leaf = compiled.ceiling if of_ceiling else compiled.address
            ply = *level, leaf, compiled.parameters.ctypes.data
            piece = thread_lists(), nodes, start, stop, ply, self.death_value(1), out
            if not (search_last_ply(*piece) if marks is None else settle_last_ply(*piece, marks)):
                self._ask_from_python(nodes[:, start:stop], clock, 1)  # there, a leaf can say why
                raise LeafError(f"{self.leaf!r} returned a value that is not a finite number")

        run_in_threads(search, range(0, count, step), self.workers if count > step else 1)

    @cached_property
    def _compiled(self) -> CompiledLeaf | None:
        return self.leaf.compiled()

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
    columns, real = np.empty(len(mirrored), np.intp), np.empty(values.shape)
    _mirror_back(values, mirrored, columns, real)
    return columns, real


def best_columns(values: NDArray[np.float64]) -> NDArray[np.intp]:
    """The best column of each node; of equals, the earliest in column order."""
    return mirrored_back(values, np.zeros(values.shape[1], bool))[0]


@kernel("void(float64[:, :], boolean[:], intp[::1], float64[:, ::1])")
def _mirror_back(
    values: Floats, mirrored: NDArray[np.bool_], columns: Integers, real: Floats
) -> None:
    for node, is_mirrored in enumerate(mirrored):
        best = COLUMN_ORDER[0]
        for column in COLUMN_ORDER:
            real[_mirror_column(column, is_mirrored), node] = values[column, node]
            best = column if values[column, node] > values[best, node] else best
        columns[node] = _mirror_column(best, is_mirrored)
