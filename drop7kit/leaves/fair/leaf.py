"""The study's hand-made leaf: a weighted sum of features."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike, NDArray

from drop7kit.arguments import finite_number, suggestion
from drop7kit.leaves.fair.ceiling import fair_ceiling, has_ceiling
from drop7kit.leaves.fair.kernel import fair_leaf
from drop7kit.leaves.fair.weights import DEFAULT_WEIGHTS, FEATURES
from drop7kit.leaves.leaf import USUAL_TERMINAL_UTILITY, CompiledLeaf, Leaf
from drop7kit.positions.batch import as_batch
from drop7kit.positions.position import Position, require_position


@dataclass(frozen=True, init=False, repr=False)
class FairLeaf(Leaf):
    """The fair leaf. Set any of the 30 weights by name: `FairLeaf(solid_exposure=1250)`."""

    _weights: tuple[float, ...]

    def __init__(self, **weights: float) -> None:
        for name in weights.keys() - DEFAULT_WEIGHTS.keys():
            raise ValueError(f"The fair leaf has no feature {name!r}. {suggestion(name, FEATURES)}")
        checked = {name: finite_number(name, weight) for name, weight in weights.items()}
        object.__setattr__(self, "_weights", tuple((DEFAULT_WEIGHTS | checked).values()))

    @property
    def weights(self) -> dict[str, float]:
        """Every feature's weight, by name."""
        return dict(zip(FEATURES, self._weights, strict=True))

    @property
    def changes(self) -> dict[str, float]:
        """The weights that are not the study's."""
        return {name: w for name, w in self.weights.items() if w != DEFAULT_WEIGHTS[name]}

    def terms(self, position: Position) -> pd.DataFrame:
        """Each feature's value, weight and contribution. The contributions add up to the leaf."""
        values = self.features([require_position(position)]).iloc[0]
        terms = pd.DataFrame({"value": values, "weight": self._weights}).rename_axis("feature")
        return terms.assign(contribution=terms["value"] * terms["weight"] + 0.0)

    @staticmethod
    def features(
        boards: Any, next_discs: ArrayLike | None = None, moves_until_rise: ArrayLike | None = None
    ) -> pd.DataFrame:
        """A row for each board and a column for each feature. The arguments are as in `values`."""
        return pd.DataFrame(fair_features(boards, next_discs, moves_until_rise), columns=FEATURES)

    @property
    def own_terminal_utility(self) -> float:
        return USUAL_TERMINAL_UTILITY

    def adjustable(self) -> dict[str, Any]:
        return self.weights

    def _changed(self, setting: str, value: Any) -> FairLeaf:
        return FairLeaf(**self.weights | {setting: value})

    @property
    def name(self) -> str:
        return "fair"

    @cached_property
    def _weight_vector(self) -> NDArray[np.float64]:
        return np.array(self._weights)

    @cached_property
    def _has_ceiling(self) -> bool:
        return has_ceiling(self.weights)

    def compiled(self) -> CompiledLeaf:
        ceiling = fair_ceiling().address if self._has_ceiling else 0
        return CompiledLeaf(fair_leaf().address, self._weight_vector, ceiling)

    def settings(self) -> dict[str, Any]:
        return {"kind": "FairLeaf", **self.changes}

    @property
    def label(self) -> str:
        if len(self.changes) > 2:
            return f"{len(self.changes)} changed weights"
        return " ".join(f"{name}={weight:.12g}" for name, weight in self.changes.items())

    def __repr__(self) -> str:
        return f"FairLeaf({', '.join(f'{name}={w!r}' for name, w in self.changes.items())})"


def fair_features(
    boards: Any, next_discs: ArrayLike | None = None, moves_until_rise: ArrayLike | None = None
) -> NDArray[np.float64]:
    """The fair leaf's features as an array of shape (n, 30), in the order of `FEATURES`.

    Give a list of positions, or boards of shape (n, 7, 7) with their next discs and rise clocks.
    """
    batch = as_batch(boards, next_discs, moves_until_rise)
    features = np.empty((len(batch), len(FEATURES)))
    for clock, rows, table in batch.by_rise_clock(at_most=8192):
        # A feature is the leaf that weighs it alone, so the search's own kernel gives them all.
        features[rows] = np.array([leaf.table_values(table, clock) for leaf in _ALONE]).T
    return features


_ALONE = [FairLeaf(**dict.fromkeys(FEATURES, 0.0) | {name: 1.0}) for name in FEATURES]
