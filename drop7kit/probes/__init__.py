"""The probes of audits 02 and 06 and the boards to run them on, under one name: `d7.probes`."""

from drop7kit.probes.boards import crowded, game_positions, sample, settled, synthetic_boards
from drop7kit.probes.efficiency import census, signature, time_split
from drop7kit.probes.leaf_probes import feature_shares, leaf_cost, leaf_scale
from drop7kit.probes.search_probes import (
    chance_coverage,
    column_spread,
    logical_work,
    risk,
    summarise_risk,
    verified_positives,
)

__all__ = [
    "census",
    "chance_coverage",
    "column_spread",
    "crowded",
    "feature_shares",
    "game_positions",
    "leaf_cost",
    "leaf_scale",
    "logical_work",
    "risk",
    "sample",
    "settled",
    "signature",
    "summarise_risk",
    "synthetic_boards",
    "time_split",
    "verified_positives",
]
