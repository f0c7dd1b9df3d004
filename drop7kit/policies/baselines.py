"""The study's three baselines. They read the real board, never its mirror image."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from drop7kit.arguments import seed_number
from drop7kit.engine.constants import COLUMN_ORDER, SIZE
from drop7kit.policies.policy import DEFAULT_POLICY_SEED, Choices, Policy
from drop7kit.positions.batch import column_heights
from drop7kit.search.nodes import position_seeds, root_nodes, salt
from drop7kit.simd.memory import Table

_ORDER = np.array(COLUMN_ORDER)


class _Baseline(Policy):
    @property
    def games_at_once(self) -> int:
        return 4096

    @staticmethod
    def _heights(positions: Table) -> NDArray[np.uint8]:
        """[position, column], with the columns in column order."""
        return column_heights(positions)[:, _ORDER]


@dataclass(frozen=True)
class FirstLegal(_Baseline):
    """The first legal column in the order 3, 2, 4, 1, 5, 0, 6."""

    def choose(self, positions: Table, clock: int) -> Choices:
        return Choices(_ORDER[(self._heights(positions) < SIZE).argmax(axis=1)])

    @property
    def label(self) -> str:
        return "first legal"


@dataclass(frozen=True)
class LowestColumn(_Baseline):
    """The lowest column; of equals, the earliest in column order."""

    def choose(self, positions: Table, clock: int) -> Choices:
        return Choices(_ORDER[self._heights(positions).argmin(axis=1)])

    @property
    def label(self) -> str:
        return "lowest column"


@dataclass(frozen=True)
class RandomColumn(_Baseline):
    """A legal column picked by a hash of the position and the policy seed."""

    policy_seed: int = DEFAULT_POLICY_SEED

    def __post_init__(self) -> None:
        self._set(policy_seed=seed_number("policy_seed", self.policy_seed))

    def choose(self, positions: Table, clock: int) -> Choices:
        bits = position_seeds(root_nodes(positions)[0], salt(self.policy_seed, 0, clock))
        legal_so_far = (self._heights(positions) < SIZE).cumsum(axis=1)
        pick = bits.astype(np.int64) * legal_so_far[:, -1] >> 32
        return Choices(_ORDER[(legal_so_far > pick[:, None]).argmax(axis=1)])

    @property
    def label(self) -> str:
        return "random column" + (f" seed {self.policy_seed:#x}" if self.changes() else "")
