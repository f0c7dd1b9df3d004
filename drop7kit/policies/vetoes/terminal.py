"""The structural terminal veto: the runner-up plays if it wins on two panels of futures."""

import math
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from drop7kit.engine.constants import COLUMN_ORDER
from drop7kit.policies.vetoes.constructive import constructive_columns
from drop7kit.policies.vetoes.futures import Futures, Rollouts, roll_out
from drop7kit.policies.vetoes.veto import Review, Veto, paired
from drop7kit.search.nodes import mirror_column, root_nodes
from drop7kit.simd.memory import Table

SCENARIOS, HORIZON = 127, 200
PANELS = {
    "A": Futures(0x44345041, 0x44345256, 0x44345653, SCENARIOS, HORIZON),
    "B": Futures(0x44345042, 0x44345256, 0x44345653, SCENARIOS, HORIZON),
}
TESTS = ("points", "moves", "losses")
LEAST_POINTS, LEAST_MOVES = 10_000, 2
MOST_LOSSES = 4  # the most whose 99% Wilson bound, of 127, is within 10%
_T_99 = 2.35631
_MATERIAL_POINTS, _MATERIAL_MOVES = -100_000, -25


@dataclass(frozen=True)
class TerminalVeto(Veto):
    """Play d4s5's best two columns out with the constructive continuation, 127 times a panel.

    The second panel is played only if the first passes. The `stopped_by` counters are of the
    panel that failed, and overlap.
    """

    counters = ("opportunities", "second_panels", "vetoes", *(f"stopped_by_{t}" for t in TESTS))

    def _review(
        self, position: Table, clock: int, incumbent: int, values: NDArray[np.float64]
    ) -> Review:
        root, [mirrored] = root_nodes(position)
        order = [int(mirror_column(column, mirrored)) for column in COLUMN_ORDER]
        pair = sorted((c for c in order if values[c] > -np.inf), key=lambda c: -values[c])[:2]
        if len(pair) == 1:
            return Review(incumbent, incumbent, values, {}, [], {})

        tests, outcomes = [], {}
        candidates = [int(mirror_column(column, mirrored)) for column in pair]
        for panel, futures in PANELS.items():
            rollouts = roll_out(root, clock, candidates, futures, constructive_columns)
            tests.append({"column": pair[1], "panel": panel, **panel_test(rollouts)})
            outcomes[f"points {panel}"] = dict(zip(pair, rollouts.points, strict=True))
            outcomes[f"moves {panel}"] = dict(zip(pair, rollouts.moves, strict=True))
            if tests[-1]["stopped_by"]:
                break
        stopped_by = tests[-1]["stopped_by"]
        counts = {
            "opportunities": 1,
            "second_panels": len(tests) - 1,
            "vetoes": int(not stopped_by),
        }
        counts |= {f"stopped_by_{name}": int(name in stopped_by) for name in TESTS}
        return Review(
            incumbent, incumbent if stopped_by else pair[1], values, counts, tests, outcomes
        )

    @property
    def label(self) -> str:
        return "terminal veto"


def panel_test(rollouts: Rollouts) -> dict[str, Any]:
    """The runner-up's 99% lower bounds against the incumbent, and its material losses."""
    points, moves = rollouts.points[1] - rollouts.points[0], rollouts.moves[1] - rollouts.moves[0]
    points_bound, moves_bound = (
        mean - _T_99 * (sd / math.sqrt(SCENARIOS)) for mean, sd in (paired(points), paired(moves))
    )
    losses = int(((points < _MATERIAL_POINTS) | (moves < _MATERIAL_MOVES)).sum())
    passes = points_bound >= LEAST_POINTS, moves_bound >= LEAST_MOVES, losses <= MOST_LOSSES
    return {
        "points_bound": points_bound,
        "moves_bound": moves_bound,
        "losses": losses,
        "stopped_by": ", ".join(name for name, ok in zip(TESTS, passes, strict=True) if not ok),
    }
