"""Many games at once, on the batch engine."""

from typing import Any

import numpy as np
from gymnasium import spaces
from gymnasium.vector import AutoresetMode, VectorEnv
from gymnasium.vector.utils import batch_space
from numpy.typing import NDArray

from drop7kit.arguments import whole_number
from drop7kit.cohorts.seeds import DEFAULT_MAX_MOVES, MOST_GAMES
from drop7kit.engine.constants import SIZE
from drop7kit.gym.games import METADATA, Arrays, Games, observation_space

Flags = NDArray[np.bool_]


class Drop7VectorEnv(VectorEnv[Arrays, NDArray[np.int64], NDArray[Any]]):
    """`num_envs` of `Drop7Env`. After `reset(seed=s)`, environment i plays seed s + i.

    `seed` may also be a list, and `options={"reset_mask": ...}` resets only some. Games that begin
    by autoreset get training seeds from the environment's generator.
    """

    metadata = METADATA | {"autoreset_mode": AutoresetMode.NEXT_STEP}

    def __init__(
        self,
        num_envs: int = 1,
        render_mode: str | None = None,
        max_moves: int = DEFAULT_MAX_MOVES,
        unseal: bool = False,
        autoreset_mode: AutoresetMode | str = AutoresetMode.NEXT_STEP,
        max_episode_steps: int | None = None,  # Gymnasium's name for max_moves
    ) -> None:
        max_moves = max_moves if max_episode_steps is None else max_episode_steps
        self.num_envs = count = whole_number("num_envs", num_envs, 1, MOST_GAMES)
        self.single_observation_space, self.single_action_space = (
            observation_space(),
            spaces.Discrete(SIZE),
        )
        self.observation_space = batch_space(self.single_observation_space, count)
        self.action_space = batch_space(self.single_action_space, count)
        self.metadata = METADATA | {"autoreset_mode": AutoresetMode(autoreset_mode)}
        self.render_mode, self._games = render_mode, Games(count, render_mode, max_moves, unseal)
        self._ended = np.zeros(count, bool)

    def reset(
        self, *, seed: Any = None, options: dict[str, Any] | None = None
    ) -> tuple[Arrays, dict[str, Any]]:
        count = self.num_envs
        if isinstance(seed, int | np.integer):
            seed = range(int(seed), int(seed) + count)
        seeds = [None] * count if seed is None else list(seed)
        chosen = np.asarray((options or {}).get("reset_mask", np.ones(count, bool)))
        if len(seeds) != count or chosen.shape != (count,) or chosen.dtype != bool:
            raise ValueError(f"A list of seeds, or a boolean reset_mask, must have {count:,} items")
        games = np.flatnonzero(chosen)
        seeds = [seeds[game] for game in games]
        super().reset(seed=next((int(each) for each in seeds if each is not None), None))
        self._games.begin(games, self.np_random, seeds)
        self._ended[games] = False
        return self._games.observations(), self._info(chosen)

    def step(
        self, actions: Any
    ) -> tuple[Arrays, NDArray[np.float64], Flags, Flags, dict[str, Any]]:
        mode, games = self.metadata["autoreset_mode"], self._games
        restarting = np.flatnonzero(self._ended if mode == AutoresetMode.NEXT_STEP else [])
        points, illegal = games.play(actions, restarting)
        if len(restarting):
            games.begin(restarting, self.np_random)
        over, capped = games.ended()
        self._ended, final = over | capped, {}
        if mode == AutoresetMode.SAME_STEP and self._ended.any():
            final = self._final(illegal)
            games.begin(np.flatnonzero(self._ended), self.np_random)
        info = self._info(np.ones(self.num_envs, bool), illegal_action=illegal)
        return games.observations(), points, over, capped, info | final

    def _info(self, present: Flags, **more: Any) -> dict[str, Any]:
        """By Gymnasium's convention, `_name` says which environments have `name`."""
        info = {"action_mask": self._games.action_masks(), **more}
        return info | {f"_{name}": present.copy() for name in info}

    def _final(self, illegal: Flags) -> dict[str, Any]:
        ended, arrays = self._ended, self._games.observations()
        last = np.full(self.num_envs, None)
        for game in np.flatnonzero(ended):
            last[game] = {name: values[game] for name, values in arrays.items()}
        info = self._info(ended, illegal_action=illegal)
        return {
            "final_obs": last,
            "_final_obs": ended.copy(),
            "final_info": info,
            "_final_info": ended.copy(),
        }

    @property
    def game_seeds(self) -> NDArray[np.int64]:
        """For `drop7kit.replay`. Keep them from the agent."""
        return self._games.seeds

    def render(self) -> tuple[Any, ...] | None:
        return tuple(map(self._games.render, range(self.num_envs))) if self.render_mode else None
