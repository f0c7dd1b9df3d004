"""Audit 02's probes of a leaf. `boards` are positions, or raw boards from `synthetic_boards`."""

import timeit
from typing import Any

import numpy as np
import pandas as pd

from drop7kit.leaves.fair.leaf import FairLeaf
from drop7kit.leaves.leaf import Leaf
from drop7kit.leaves.user import as_leaf
from drop7kit.leaves.user_kernel import LeafFunction
from drop7kit.probes.boards import some_boards
from drop7kit.statistics.estimates import Estimate, estimates_frame, normal_estimate, ratio_estimate

_FAIR = FairLeaf()
_TIMED_ALONE = 200


def leaf_scale(boards: Any, leaf: Leaf | LeafFunction = _FAIR) -> pd.DataFrame:
    """A table of a leaf's values on some boards or positions: their mean and their range."""
    values = as_leaf(leaf).values(some_boards(boards))
    shares = {
        "minimum": 0,
        "5th percentile": 0.05,
        "median": 0.5,
        "95th percentile": 0.95,
        "maximum": 1,
    }
    facts = zip(shares, np.quantile(values, list(shares.values())), strict=True)
    return estimates_frame(
        {"mean": normal_estimate(values)} | {k: Estimate.exact(x) for k, x in facts}
    )


def feature_shares(boards: Any, leaf: FairLeaf = _FAIR) -> pd.DataFrame:
    """Each weighted feature's share of the leaf's magnitude, the sum of absolute contributions."""
    if not isinstance(leaf, FairLeaf):
        raise TypeError(f"leaf must be a FairLeaf, since only that has features, not {leaf!r}")
    weights = pd.Series(
        {name: weight for name, weight in leaf.weights.items() if weight}, dtype=float
    )
    sizes = (leaf.features(some_boards(boards))[weights.index] * weights).abs()
    whole = sizes.sum(axis=1)
    rows = {name: ratio_estimate(size, whole).within(0, 1) for name, size in sizes.items()}
    shares = estimates_frame(rows).assign(mean_magnitude=sizes.mean()).rename_axis("feature")
    return shares.sort_values("value", ascending=False, kind="stable")


def leaf_cost(boards: Any, leaf: Leaf | LeafFunction = _FAIR) -> pd.DataFrame:
    """Nanoseconds a board, the best of five runs: in a batch, and one at a time from Python."""
    batch, valuer = some_boards(boards), as_leaf(leaf)
    alone = batch.take(range(min(len(batch), _TIMED_ALONE))).positions()
    ways = {
        "in a batch": (lambda: valuer.values(batch), len(batch)),
        "one at a time": (lambda: [valuer(position) for position in alone], len(alone)),
    }
    costs = {
        way: min(timeit.repeat(run, number=1, repeat=5)) / count * 1e9
        for way, (run, count) in ways.items()
    }
    return pd.DataFrame({"nanoseconds": costs})
