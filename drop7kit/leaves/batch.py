"""Any Python model as a leaf."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from drop7kit.arguments import LARGEST_NUMBER, finite_number
from drop7kit.leaves.leaf import Leaf, LeafError
from drop7kit.positions.batch import Arrays, to_arrays, to_positions
from drop7kit.simd.memory import Table
from drop7kit.user_code import function_name


@dataclass(frozen=True, init=False, repr=False)
class BatchLeaf(Leaf):
    """A leaf made of `values_of(boards, next_discs, moves_until_rise)`, which returns n values.

    It can be any Python, such as a scikit-learn or PyTorch model. It gets up to 65,537 canonical
    boards at once, as uint8 of shape (n, 7, 7) with the top row first. `terminal_utility` is the
    value of death on its scale: give 0 if it estimates the score still to come.
    """

    values_of: Callable[[*Arrays], ArrayLike]
    _terminal_utility: float | None
    cost = 4  # low, so that its batches are large

    def __init__(
        self, values_of: Callable[[*Arrays], ArrayLike], terminal_utility: float | None = None
    ) -> None:
        if not callable(values_of):
            raise TypeError(
                "BatchLeaf takes a function of (boards, next_discs, moves_until_rise), "
                f"not {values_of!r}"
            )
        if terminal_utility is not None:
            terminal_utility = finite_number("terminal_utility", terminal_utility)
        vars(self).update(values_of=values_of, _terminal_utility=terminal_utility)

    @property
    def own_terminal_utility(self) -> float | None:
        return self._terminal_utility

    def compiled(self) -> None:
        return None

    def table_values(self, positions: Table, clock: int) -> NDArray[np.float64]:
        name, count = f"The leaf {self.label}", positions.shape[1]
        arrays = to_arrays(positions, clock, as_canonical=True)
        try:
            answer = np.asarray(self.values_of(*arrays))
            values = answer.astype(float)
        except Exception as error:
            raise LeafError(f"{name} raised {error!r}") from error
        if answer.dtype.kind == "u" and (values >= 2**63).any():
            raise LeafError(
                f"{name} returned numbers that wrapped round below 0. Use boards.astype(int)."
            )
        if values.shape not in {(count,), (count, 1)}:
            raise LeafError(f"{name} returned the shape {values.shape} for {count:,} boards")
        for index in np.flatnonzero(~(np.abs(values) <= LARGEST_NUMBER))[:1]:
            [position] = to_positions(positions[:, [index]], clock)
            raise LeafError(
                f"{name} returned {values.flat[index]} on {position}. It must be finite."
            )
        return values.flatten()

    def settings(self) -> dict[str, Any]:
        return {"kind": "BatchLeaf", "terminal_utility": self._terminal_utility}

    @property
    def user_code(self) -> tuple[Any, ...]:
        return (self.values_of,)

    @property
    def label(self) -> str:
        return function_name(self.values_of)

    def __repr__(self) -> str:
        return f"BatchLeaf({self.label})"
