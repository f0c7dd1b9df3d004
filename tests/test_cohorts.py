import signal

import numpy as np
import pandas as pd
import pytest
from helpers import HANG, run_python, start_python, stored_lines, wait_until

import drop7kit as d7
from drop7kit.cohorts.workspace import store_folder

QUICK = d7.Expectimax(2, 3)


def test_rows_are_the_games_that_play_gives():
    games = d7.run_cohort(QUICK, 10, 5, max_moves=40, store=False)
    assert list(games) == [
        "seed",
        "max_moves",
        "score",
        "moves",
        "rises",
        "board_clears",
        "wave_points",
        "clears",
        "reveals",
        "longest_chain",
        "occupancy",
        "censored",
        "columns",
    ]
    for _, row in games.iterrows():
        game = d7.play(QUICK, row["seed"], 40)
        assert (game.policy, d7.replay(row["seed"], row["columns"])) == (QUICK, game)
        assert all(
            getattr(game, name) == row[name] for name in row.index.drop(["max_moves", "columns"])
        )


def test_threads_and_batches_change_nothing():
    one = d7.run_cohort(QUICK, 0, 37, workers=1, store=False)
    pd.testing.assert_frame_equal(
        d7.run_cohort(QUICK, np.uint32(0), np.int64(37), workers=5, store=False), one
    )
    pd.testing.assert_frame_equal(
        d7.run_cohort(lambda position: QUICK.decide(position), 0, 37), one
    )


@pytest.mark.parametrize(
    ("policy", "message"),
    [
        (lambda position: 3, "chose 3, but the legal columns are 0, 1, 2, 4, 5, 6"),
        (lambda position: -1, "chose -1"),
        (lambda position: None, "chose None"),
        (lambda position: 1 // (position.moves_until_rise - 2) % 7, "raised ZeroDivisionError"),
    ],
)
def test_a_failing_policy_is_located(policy, message):
    with pytest.raises(
        d7.PolicyError,
        match=rf"seed 0x0000001\w, move \d+, in the position \d{{49}} next.*{message}",
    ):
        d7.run_cohort(policy, 16, 16, name="broken")


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"games": 0}, "games must be"),
        ({"games": -3}, "games must be"),
        ({"games": 10**12}, "games must be a whole number from 1 to 1,000,000"),
        ({"games": np.nan}, "games must be"),
        ({"max_moves": 0}, "max_moves"),
        ({"workers": 0}, "workers"),
        ({"seed_start": -1}, "seed_start"),
        ({"seed_start": "a51d"}, "seed_start must be a seed such as"),
        ({"seed_start": 2**32 - 3}, "pass the last seed"),
        ({"seed_start": 0x7D000000 - 3}, "is sealed"),
        ({"seed_start": 0xD7FFFFFF}, "is sealed"),
        ({"seed_start": 0xD7000000, "unseal": "false"}, "unseal"),
        ({"store": "false"}, "store is the text"),
        ({"store": None}, "store must be"),
        ({"name": " "}, "name must be"),
        ({"scheduler": 8786}, "scheduler must be"),
        ({"policy": d7.FairLeaf()}, "Put it in a search"),
        ({"policy": d7.Expectimax}, "with the brackets"),
        ({"policy": "d4s5"}, "policy must be"),
    ],
)
def test_bad_arguments_are_named_and_write_nothing(store, arguments, message):
    with pytest.raises((TypeError, ValueError), match=message):
        d7.run_cohort(**{"policy": QUICK, "games": 8} | arguments)
    assert not store.exists()


def test_sealed_seeds_are_refused_by_play_too_and_can_be_unsealed():
    with pytest.raises(ValueError, match="sealed"):
        d7.play(QUICK, 0x7DFFFFFF)
    # Sealed by its first byte, but outside the seeds that the study has set aside.
    assert d7.play(QUICK, 0x7DFFFFFF, 1, unseal=True).moves == 1


def test_the_last_seed_can_be_played():
    assert d7.run_cohort(QUICK, 2**32 - 1, 1)["seed"].tolist() == [2**32 - 1]


@pytest.mark.parametrize("how", ["interrupt", "kill"])
def test_a_stopped_cohort_keeps_its_games_and_resumes(store, how, played):
    process = start_python("d7.run_cohort(d7.Expectimax(3, 7), 0, 100_000, workers=2)")
    wait_until(lambda: len(stored_lines(store)) >= 3)
    process.kill() if how == "kill" else process.send_signal(signal.SIGINT)
    errors = process.communicate(timeout=HANG)[1]
    assert ("games are finished and were kept" in errors) == (how == "interrupt")
    kept = {int(line[:10], 0) for line in stored_lines(store)}
    games = d7.run_cohort(d7.Expectimax(3, 7), 0, max(kept) + 2)
    assert set(played) == set(games["seed"]) - kept
    assert games.equals(d7.run_cohort(d7.Expectimax(3, 7), 0, len(games), store=False))


def test_the_workspace_is_found_upward_or_else_the_cache_is_used(tmp_path, monkeypatch):
    monkeypatch.delenv("DROP7KIT_HOME")
    (deep := tmp_path / "notebooks" / "drafts").mkdir(parents=True)
    monkeypatch.chdir(deep)
    assert store_folder(True).parts[-2:] == ("drop7kit", "data")
    (tmp_path / "data").mkdir()
    assert store_folder(True) == tmp_path / "data"


def test_the_thread_limit_and_the_progress_bar_can_be_set():
    code = """
        import time
        from drop7kit.threads import worker_count
        slow = lambda position: time.sleep(0.7) or 3
        d7.run_cohort(slow, 0, 1, 1, progress={})
        print(worker_count(None))
    """
    out, errors = run_python(code.format(True), NUMBA_NUM_THREADS="1")
    assert (out, "1/1" in errors) == ("1\n", True)
    assert "1/1" not in run_python(code.format(False))[1]
    assert "1/1" not in run_python(code.format(True), TQDM_DISABLE="1")[1]
