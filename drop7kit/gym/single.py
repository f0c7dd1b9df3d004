"""One game at a time."""

from typing import Any

import gymnasium
import numpy as np
from numpy.typing import NDArray

from drop7kit.cohorts.seeds import DEFAULT_MAX_MOVES
from drop7kit.engine.constants import SIZE
from drop7kit.gym.games import METADATA, Arrays, Games, observation_space


class Drop7Env(gymnasium.Env[Any, Any]):
    """An action is a column, and the reward is the move's points.

    `reset(seed=s)` begins the game that `drop7kit.play` plays on that seed. A full column is
    replaced by the leftmost legal one, and `info["illegal_action"]` says so. `info["action_mask"]`
    marks the legal columns. A game that is alive after `max_moves` is truncated.
    """

    metadata = METADATA

    def __init__(
        self,
        render_mode: str | None = None,
        max_moves: int = DEFAULT_MAX_MOVES,
        unseal: bool = False,
    ) -> None:
        self.observation_space, self.action_space = (
            observation_space(),
            gymnasium.spaces.Discrete(SIZE),
        )
        self.render_mode, self._games = render_mode, Games(1, render_mode, max_moves, unseal)

    def reset(
        self, *, seed: int | None = None, options: dict[str, Any] | None = None
    ) -> tuple[Arrays, dict[str, Any]]:
        seed = int(seed) if isinstance(seed, np.integer) else seed  # as a cohort's rows hold it
        super().reset(seed=seed)
        self._games.begin(np.arange(1), self.np_random, [seed])
        return self._observation(), {"action_mask": self._games.action_masks()[0]}

    def step(self, action: int) -> tuple[Arrays, float, bool, bool, dict[str, Any]]:
        [points], [illegal] = self._games.play(np.reshape(action, -1))
        [over], [capped] = self._games.ended()
        info = {"action_mask": self._games.action_masks()[0], "illegal_action": bool(illegal)}
        return self._observation(), float(points), bool(over), bool(capped), info

    @property
    def game_seed(self) -> int:
        """For `drop7kit.replay`. Keep it from the agent."""
        return int(self._games.seeds[0])

    def action_masks(self) -> NDArray[np.bool_]:
        """The legal columns, under the name that maskable agents look for."""
        return self._games.action_masks()[0].astype(bool)

    def render(self) -> Any:
        return self._games.render(0)

    def _observation(self) -> Arrays:
        return {name: values[0] for name, values in self._games.observations().items()}
