"""Seeded games that each go at their own pace: what both environments are made of."""

from typing import Any

import numpy as np
from gymnasium import spaces
from gymnasium.error import ResetNeeded
from numpy.typing import NDArray

from drop7kit.arguments import LAST_SEED
from drop7kit.cohorts.seeds import TRAINING_SEEDS, cohort_seeds, move_cap
from drop7kit.engine import steps
from drop7kit.engine.board import OPENING
from drop7kit.engine.cells import unpack
from drop7kit.engine.constants import CRACKED, MOVES_PER_RISE, SIZE
from drop7kit.engine.draws import first_discs
from drop7kit.gym.image import board_image
from drop7kit.positions.position import Position
from drop7kit.positions.step import play_in_place

Arrays = dict[str, NDArray[Any]]

METADATA: dict[str, Any] = {"render_modes": ["ansi", "rgb_array"], "render_fps": 2}
_NONE = np.arange(0)


def observation_space() -> spaces.Dict:
    """The numbers count from 0, which never occurs, since many agents cannot start from 1."""
    return spaces.Dict(
        board=spaces.Box(0, CRACKED, (SIZE, SIZE), np.uint8),
        next_disc=spaces.Discrete(SIZE + 1),
        moves_until_rise=spaces.Discrete(MOVES_PER_RISE + 1),
    )


class Games:
    """The seeds stay in here, since an agent that saw its game's could foresee every disc."""

    def __init__(self, count: int, render_mode: str | None, max_moves: int, unseal: bool) -> None:
        if render_mode not in (None, *METADATA["render_modes"]):
            raise ValueError(
                f"render_mode must be 'ansi', 'rgb_array' or None, not {render_mode!r}"
            )
        self._render_mode, self._cap, self._unseal = render_mode, move_cap(max_moves), unseal
        self._opening, self._rows = unpack(OPENING), np.arange(count)
        self._boards = self._opening.repeat(count, axis=0)
        self._ledger = np.zeros((steps.LEDGER_ROWS, count), np.int64)

    @property
    def seeds(self) -> NDArray[np.int64]:
        return self._ledger[steps.SEED].copy()

    def begin(
        self, games: NDArray[np.intp], random: np.random.Generator, seeds: Any = None
    ) -> None:
        """Each game's seed is the given one, if that can be a game's, or else a training seed."""
        chosen = random.integers(TRAINING_SEEDS.start, TRAINING_SEEDS.stop, len(games))
        for index, seed in enumerate(seeds or ()):
            if seed is not None and seed <= LAST_SEED:
                [chosen[index]] = cohort_seeds(seed, 1, self._unseal)
        fresh = np.zeros((steps.LEDGER_ROWS, len(games)), np.int64)
        fresh[steps.SEED], fresh[steps.NEXT_DISC] = chosen, first_discs(chosen)
        fresh[steps.CLOCK] = MOVES_PER_RISE
        self._boards[games], self._ledger[:, games] = self._opening, fresh

    def ended(self) -> tuple[NDArray[np.bool_], NDArray[np.bool_]]:
        """Which are over, and which are alive at their cap."""
        over = self._ledger[steps.OVER] != 0
        return over, (self._ledger[steps.MOVE] >= self._cap) & ~over

    def play(
        self, actions: Any, idle: Any = _NONE
    ) -> tuple[NDArray[np.float64], NDArray[np.bool_]]:
        """Returns the points, and which actions were illegal. `idle` games will begin anew."""
        ledger, columns = self._ledger, np.asarray(actions)
        is_whole = columns.dtype.kind in "iu" and columns.shape == self._rows.shape
        if not (is_whole and columns.min() >= 0 and columns.max() < SIZE):
            raise ValueError(f"Each game's action must be a column from 0 to 6, not {actions!r}")
        if len(idle):  # their move is thrown away, but it must be one that can be played
            self._boards[idle], ledger[steps.OVER, idle], ledger[steps.MOVE, idle] = (
                self._opening,
                0,
                0,
            )
        if (
            not ledger[steps.CLOCK].all()
            or ledger[steps.OVER].any()
            or ledger[steps.MOVE].max() >= self._cap
        ):
            raise ResetNeeded("A game has ended, or has not begun. Call reset before step.")
        ledger[steps.COLUMN], illegal = columns, self._boards[self._rows, 0, columns] != 0
        if illegal.any():
            ledger[steps.COLUMN, illegal] = self._boards[illegal, 0].argmin(axis=1)
        play_in_place(self._boards, ledger)
        ledger[steps.MOVE] += 1
        ledger[steps.POINTS][idle] = 0
        return ledger[steps.POINTS].astype(float), illegal

    def observations(self) -> Arrays:
        return {
            "board": self._boards.copy(),
            "next_disc": self._ledger[steps.NEXT_DISC].copy(),
            "moves_until_rise": self._ledger[steps.CLOCK].copy(),
        }

    def action_masks(self) -> NDArray[np.int8]:
        return (self._boards[:, 0] == 0).view(np.int8)

    def render(self, game: int) -> Any:
        disc, clock = self._ledger[[steps.NEXT_DISC, steps.CLOCK], game].tolist()
        position = Position.from_engine(self._boards[game].tobytes(), disc, clock)
        if self._render_mode == "rgb_array":
            return board_image(position)
        return position.grid() if self._render_mode else None
