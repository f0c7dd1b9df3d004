import gymnasium
import numpy as np
import pytest
from gymnasium.utils.env_checker import check_env
from gymnasium.vector import AutoresetMode

import drop7kit as d7

NAME = "drop7kit.gym:Drop7-v0"


def lowest(boards):
    return (boards > 0).sum(axis=-2).argmin(axis=-1)


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("mode", [None, "ansi", "rgb_array"])
def test_gymnasiums_own_checker(mode):
    check_env(gymnasium.make(NAME, render_mode=mode).unwrapped)


def test_a_seed_gives_the_game_that_play_gives():
    game, env = d7.play(d7.Expectimax(2), 77), gymnasium.make(NAME, render_mode="ansi")
    observation, info = env.reset(seed=77)
    for move, position in enumerate(game.positions):
        assert d7.Position(**observation) == d7.Position.parse(env.render()) == position
        assert tuple(np.flatnonzero(info["action_mask"])) == position.legal_columns
        observation, reward, over, capped, info = env.step(game.columns[move])
        assert (reward, over, capped) == (game.points[move], move == game.moves - 1, False)
        assert observation in env.observation_space
    with pytest.raises(gymnasium.error.ResetNeeded):
        env.step(0)
    with pytest.raises(ValueError, match="sealed"):
        env.reset(seed=0x7D000000)


def test_a_full_column_plays_the_leftmost_legal_one_and_a_cap_truncates():
    env, game = gymnasium.make(NAME, max_moves=15), d7.play(lambda p: p.legal_columns[0], 3, 15)
    env.reset(seed=3)
    _, rewards, over, capped, infos = zip(*(env.step(0) for _ in range(15)), strict=True)
    assert (rewards, any(over), capped.index(True)) == (game.points, False, 14)
    assert [info["illegal_action"] for info in infos] == [each != 0 for each in game.columns]
    assert any(game.columns)
    for action in (7, -1, 0.5, [1, 2]):
        with pytest.raises(ValueError, match="column from 0 to 6"):
            env.step(action)


@pytest.mark.parametrize("mode", list(AutoresetMode))
def test_the_vector_environment_follows_gymnasiums_own(mode):
    """Each single environment is told the seed that the vector one drew for its next game."""

    class Following(gymnasium.Wrapper):
        def reset(self, *, seed=None, options=None):
            index = theirs.envs.index(self)
            return self.env.reset(seed=int(ours.game_seeds[index]) if seed is None else seed)

    ours = gymnasium.make_vec(NAME, 5, max_moves=31, autoreset_mode=mode)
    theirs = gymnasium.vector.SyncVectorEnv(
        [lambda: Following(gymnasium.make(NAME, max_moves=31))] * 5, autoreset_mode=mode
    )
    observations, _ = first = ours.reset(seed=40)
    np.testing.assert_equal(first, theirs.reset(seed=40))
    endings = np.zeros(2, int)
    for _ in range(150):
        actions = lowest(observations["board"])
        (*outcome, info), (*expected, known) = ours.step(actions), theirs.step(actions)
        np.testing.assert_equal(outcome, expected)
        np.testing.assert_equal(info["action_mask"], known["action_mask"])
        np.testing.assert_equal(list(info.get("final_obs", [])), list(known.get("final_obs", [])))
        observations, _, over, capped = outcome
        assert observations in ours.observation_space
        endings += over.sum(), capped.sum()
        if mode == AutoresetMode.DISABLED and (over | capped).any():
            observations, _ = ours.reset(options={"reset_mask": over | capped})
            theirs.reset(options={"reset_mask": over | capped})
    assert endings.min() > 0


def test_a_vector_run_repeats_from_its_seed_and_works_under_wrappers():
    def returns(seed):
        envs = gymnasium.wrappers.vector.RecordEpisodeStatistics(gymnasium.make_vec(NAME, 300))
        observations, _ = envs.reset(seed=seed)
        for _ in range(200):
            observations, *_ = envs.step(lowest(observations["board"]))
        return list(envs.return_queue)

    assert returns(1) == returns(1) != returns(2)
    envs = gymnasium.make_vec(NAME, 2, render_mode="rgb_array")
    envs.reset(seed=[5, None])
    assert [frame.shape for frame in envs.render()] == [(320, 280, 3)] * 2
