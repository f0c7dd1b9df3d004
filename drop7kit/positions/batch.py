"""Many positions in the engine's own form, so that no Python object stands between kernels."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike, NDArray

from drop7kit.engine.board import PLANES
from drop7kit.engine.cells import pack, unpack
from drop7kit.engine.constants import MOVES_PER_RISE, SIZE
from drop7kit.engine.moves import DISC_ROW, POSITION_ROWS
from drop7kit.positions.position import Position, checked_boards, require_position
from drop7kit.simd.memory import Table

# Positions as users' batch functions take them: boards, next discs and moves until the rise.
Arrays = tuple[NDArray[np.uint8], NDArray[np.int64], NDArray[np.int64]]


@dataclass(frozen=True, eq=False)
class Batch:
    """A table of positions and their rise clocks. Kernels take one rise clock at a time."""

    table: Table
    clocks: NDArray[np.int64]

    @classmethod
    def of(cls, positions: Iterable[Position]) -> Self:
        listed = [require_position(position) for position in positions]
        cells = np.frombuffer(b"".join([position.cells for position in listed]), np.uint8)
        return cls.of_boards(
            cells.reshape(-1, SIZE, SIZE),
            [position.next_disc for position in listed],
            [position.moves_until_rise for position in listed],
        )

    @classmethod
    def of_boards(cls, boards: NDArray[np.uint8], next_discs: ArrayLike, clocks: ArrayLike) -> Self:
        table = np.empty((POSITION_ROWS, len(boards)), np.uint64)
        table[:PLANES], table[DISC_ROW] = pack(boards), next_discs
        return cls(table, np.full(len(boards), clocks, np.int64))

    @classmethod
    def joined(cls, turns: list[tuple[Table, int]]) -> Self:
        """From tables of positions, each with its one rise clock."""
        clocks = [np.full(table.shape[1], clock) for table, clock in turns]
        return cls(np.hstack([table for table, _ in turns]), np.concatenate(clocks))

    def __len__(self) -> int:
        return len(self.clocks)

    def by_rise_clock(self, at_most: int) -> Iterator[tuple[int, NDArray[np.intp], Table]]:
        """Pieces that share a rise clock: the clock, their indexes and a copy of their table."""
        for clock in np.bincount(self.clocks).nonzero()[0].tolist():
            indexes = (self.clocks == clock).nonzero()[0]
            for start in range(0, len(indexes), at_most):
                piece = indexes[start : start + at_most]
                yield clock, piece, self.table.take(piece, axis=1)

    def take(self, indexes: ArrayLike) -> Self:
        return type(self)(self.table.take(indexes, axis=1), self.clocks.take(indexes))  # type: ignore[arg-type]

    def positions(self) -> list[Position]:
        """Each as a `Position`."""
        return to_positions(self.table, self.clocks)

    def arrays(self) -> Arrays:
        """The boards, of shape (n, 7, 7), the next discs and the moves until the rise."""
        return to_arrays(self.table, self.clocks)


def to_arrays(table: Table, clocks: ArrayLike, as_canonical: bool = False) -> Arrays:
    discs = table[DISC_ROW].astype(np.int64)
    return unpack(table, as_canonical), discs, np.full(len(discs), clocks, np.int64)


def to_positions(table: Table, clocks: ArrayLike) -> list[Position]:
    cells, area = unpack(table).tobytes(), SIZE * SIZE
    pairs = zip(table[DISC_ROW].tolist(), np.full(table.shape[1], clocks).tolist(), strict=True)
    return [
        Position.from_engine(cells[i * area : (i + 1) * area], disc, clock)
        for i, (disc, clock) in enumerate(pairs)
    ]


def as_batch(boards: Any, next_discs: ArrayLike | None, clocks: ArrayLike | None) -> Batch:
    """A user's positions, or raw boards with their discs and clocks, checked for the kernels."""
    if isinstance(boards, Batch):
        return boards
    if next_discs is None and clocks is None:
        return Batch.of([boards] if isinstance(boards, Position) else boards)
    cells = checked_boards(boards)
    return Batch.of_boards(
        cells,
        _one_each("next_discs", next_discs, len(cells), SIZE),
        _one_each("moves_until_rise", clocks, len(cells), MOVES_PER_RISE),
    )


def _one_each(name: str, numbers: Any, count: int, highest: int) -> NDArray[Any]:
    given = np.asarray(numbers)
    if given.shape not in {(), (count,)} or not np.isin(given, range(1, highest + 1)).all():
        raise ValueError(f"{name} must be a number from 1 to {highest}, or one for each board")
    return given


def column_heights(table: Table) -> NDArray[np.uint8]:
    """[position, column]: a plane has a byte for each column."""
    discs = np.bitwise_or.reduce(table[:PLANES])
    return np.bitwise_count(discs.view(np.uint8)).reshape(-1, 8)[:, :SIZE]
