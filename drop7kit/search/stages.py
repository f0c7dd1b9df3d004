"""How a selective search shares out its samples: by dropping columns, and by repeating nodes."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from drop7kit.engine.constants import SIZE
from drop7kit.engine.draws import SAMPLE_STEP
from drop7kit.search.nodes import BOARD_HASH
from drop7kit.simd.memory import Table

Values = NDArray[np.float64]

_NODES_AT_ONCE = 8192


class Stage(NamedTuple):
    repeats: int
    # A column this far behind the best is dropped before the stage. The first stage drops none, but
    # there the margin says which of a guide's columns get a second opinion.
    margin: float = np.inf
    most_columns: int = SIZE
    trust: float = 1.0  # the share of its change that counts. From few samples, much of it is noise


def still_running(values: Values, stage: Stage) -> Values:
    ordered = np.sort(values, axis=0)
    least = np.maximum(ordered[-1] - stage.margin, ordered[-stage.most_columns])
    return np.where(values >= least, values, -np.inf)


def repeated(
    nodes: Table,
    repeats: int | NDArray[np.intp],
    measure: Callable[[Table, NDArray[np.intp]], Values],
) -> Values:
    """The mean of `measure` over copies of each node that differ only in their seeds."""
    originals = np.arange(nodes.shape[1]).repeat(repeats)
    copies, is_repeated = nodes.take(originals, axis=1), len(originals) > nodes.shape[1]
    if is_repeated:
        counts = np.bincount(originals)
        firsts = counts.cumsum() - counts
        copy_numbers = np.arange(len(originals)) - firsts[originals]
        copies[BOARD_HASH] += copy_numbers.view(np.uint64) * SAMPLE_STEP
    pieces = [slice(at, at + _NODES_AT_ONCE) for at in range(0, len(originals), _NODES_AT_ONCE)]
    found = [measure(np.ascontiguousarray(copies[:, each]), originals[each]) for each in pieces]
    measured = np.concatenate(found, axis=-1)
    return np.add.reduceat(measured, firsts, axis=-1) / counts if is_repeated else measured
