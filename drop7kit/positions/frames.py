"""One move, stage by stage, as the engine's own wave code played it."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from drop7kit.engine import cascade, moves
from drop7kit.engine.cells import unpack
from drop7kit.engine.constants import SOLID
from drop7kit.engine.draws import UNSTRATIFIED
from drop7kit.engine.moves import POSITION_ROWS
from drop7kit.positions.batch import Batch
from drop7kit.positions.picture import Cell, board_svg
from drop7kit.positions.position import Position, require_legal

_MOST_FRAMES = 200  # three a wave, and each wave pops one of at most 56 discs


class Reveals(NamedTuple):
    """Where one move's reveal values come from: a game's key or script, or a search's sample."""

    key: int
    sample: int = 0
    strata: int = UNSTRATIFIED
    hidden: tuple[int, ...] = (0, 0, 0)


@dataclass(frozen=True, eq=False)
class Frame:
    caption: str
    board: NDArray[np.uint8]
    points: int = 0
    landing: tuple[Cell, ...] = ()
    popping: tuple[Cell, ...] = ()
    changed: tuple[Cell, ...] = ()  # covers that cracked or were revealed
    revealed: tuple[int, ...] = ()  # the values, in reading order

    def _repr_svg_(self) -> str:
        return self.svg()

    def svg(self) -> str:
        return board_svg(
            self.board, landing=self.landing, popping=self.popping, changed=self.changed
        )


def move_frames(position: Position, column: int, reveals: Reveals) -> list[Frame]:
    """The landing, each wave's pops, hits and fall, and the rise. Their points are the move's."""
    table = np.zeros((moves.MOVE_ROWS, 1), np.uint64)
    table[:POSITION_ROWS] = Batch.of([position]).table
    table[moves.KEY_ROW], table[moves.SAMPLE_ROW] = reveals.key, reveals.sample
    table[moves.HIDDEN_ROW :, 0] = reveals.hidden
    table[moves.COLUMN_ROW] = require_legal(position, column)
    log = np.zeros((cascade.STAGE_POINTS + 1, _MOST_FRAMES), np.uint64)
    moves.log_move(table, position.moves_until_rise, reveals.strata, log)

    log = log[:, log[cascade.STAGE] != 0]
    stages = (
        log[cascade.STAGE],
        unpack(log),
        unpack(log[[cascade.MARKED]]),
        log[cascade.STAGE_POINTS],
    )
    frames: list[Frame] = []
    wave = 0
    for stage, board, marked, points in zip(*stages, strict=True):
        if stage == cascade.LANDING:
            caption = f"The {position.next_disc} lands in column {column}"
            frames.append(Frame(caption, board, landing=_cells(marked)))
        elif stage == cascade.POPS:
            wave += 1
            values = ", ".join(map(str, board[marked != 0]))
            caption = f"Wave {wave} pops {values} for {points:,} points"
            frames.append(Frame(caption, board, int(points), popping=_cells(marked)))
        elif stage == cascade.HITS:
            frames += _hits(frames[-1].board, board, marked)
        elif stage == cascade.RISE:
            caption = f"The board rises for {points:,} points" if points else "The rise fails"
            frames.append(Frame(caption, board, int(points)))
        else:
            frames += _fall(frames[-1], board)
    return frames


def _cells(marked: NDArray[np.generic]) -> tuple[Cell, ...]:
    return tuple((row, column) for row, column in np.argwhere(marked).tolist())


def _hits(
    before: NDArray[np.uint8], after: NDArray[np.uint8], popped: NDArray[np.uint8]
) -> list[Frame]:
    changed = before != after
    revealed = tuple(after[changed & (after < SOLID)].tolist())
    cracks = int(changed.sum()) - len(revealed)
    news = [f"{cracks} cracked"] * bool(cracks)
    news += [f"revealed {', '.join(map(str, revealed))}"] * bool(revealed)
    caption, board = f"Covers hit: {'; '.join(news)}", after * (popped == 0)
    return [Frame(caption, board, changed=_cells(changed), revealed=revealed)] if news else []


def _fall(previous: Frame, board: NDArray[np.uint8]) -> list[Frame]:
    if not board.any():
        bonus = cascade.BOARD_CLEAR_POINTS
        return [Frame(f"The board is clear: {bonus:,} points", board, bonus)]
    if (previous.board == board).all():
        return []
    return [
        Frame(
            "Discs fall"
            if (board * (previous.board != board)).any()
            else "The popped discs vanish",
            board,
        )
    ]
