"""A cohort: one policy on a run of consecutive seeds."""

import threading
from array import array
from collections.abc import Callable, Sequence

import numpy as np
import pandas as pd

from drop7kit.cohorts.cluster import play_on_cluster
from drop7kit.cohorts.file_format import StoreError
from drop7kit.cohorts.playing import (
    USUAL_OPENING,
    Games,
    Opening,
    Row,
    as_games,
    in_batches,
    play_rows,
)
from drop7kit.cohorts.reading import Part
from drop7kit.cohorts.seeds import COHORT_B, DEFAULT_MAX_MOVES, cohort_seeds, move_cap
from drop7kit.cohorts.store import GameFile
from drop7kit.cohorts.versions import open_games
from drop7kit.cohorts.workspace import StoreChoice, store_folder
from drop7kit.notices import brief_interrupt, checking, progress_bar
from drop7kit.policies.function import PolicyFunction, as_policy
from drop7kit.policies.policy import Policy
from drop7kit.threads import run_in_threads, worker_count

LONGEST_NAME = 200


def run_cohort(
    policy: Policy | PolicyFunction,
    seed_start: int = COHORT_B,
    games: int = 64,
    max_moves: int = DEFAULT_MAX_MOVES,
    workers: int | None = None,
    scheduler: str | None = None,
    name: str | None = None,
    unseal: bool = False,
    store: StoreChoice = True,
    progress: bool = True,
) -> pd.DataFrame:
    """Play `games` seeds from `seed_start`, and return a DataFrame with a row for each game.

    Stored games are loaded, and the rest are played and kept, under a bar unless `progress` is off.

    `workers` is a number of threads, by default every core; `scheduler` is the address of a dask
    cluster to use in their place. `store` is True for the workspace's data, a folder, or False. A
    policy with a user's own function or leaf is kept only if it has a `name`.
    """
    player, threads = as_policy(policy), worker_count(workers)
    seeds, cap = cohort_seeds(seed_start, games, unseal), move_cap(max_moves)
    if not (scheduler is None or isinstance(scheduler, str)):
        raise TypeError(
            f"scheduler must be an address such as 'tcp://host:8786', not {scheduler!r}"
        )
    file, stored = None, as_games([], player.counters)
    folder, own_name = store_folder(store), _name_in_store(player, name)
    if folder and (own_name or not player.user_code):
        file, stored = open_games(folder, player, own_name, Part(seeds, cap), threads)
    if len(stored["seed"]) == len(seeds):
        return pd.DataFrame(stored, copy=False)

    cohort = {field: np.zeros(len(seeds), values.dtype) for field, values in stored.items()}
    _place(stored, cohort, seeds)
    missing = array("q", (np.flatnonzero(cohort["moves"] == 0) + seeds.start).tobytes())
    if file:
        _require_room(file, player, missing)
    bar = progress_bar(progress, total=len(missing), desc=name or player.label, unit="game")
    with bar, brief_interrupt(lambda: _what_was_kept(cohort, bool(file))):
        counting = threading.Lock()

        def keep(finished: list[Row]) -> None:
            if file:
                file.add(finished)
            with counting:
                _place(as_games(finished, player.counters), cohort, seeds)
                bar.update(len(finished))

        if scheduler is None:
            play_in_threads(player, missing, cap, threads, keep)
        else:
            play_on_cluster(player, missing, cap, scheduler, threads, keep)
    if file:
        file.tidy()
    return pd.DataFrame(cohort, copy=False)


def _place(games: Games, cohort: Games, seeds: range) -> None:
    places = games["seed"] - seeds.start
    for field, values in games.items():
        cohort[field][places] = values


def as_frame(rows: list[Row], counters: tuple[str, ...]) -> pd.DataFrame:
    return pd.DataFrame(as_games(rows, counters))


def play_in_threads(
    policy: Policy,
    seeds: Sequence[int],
    max_moves: int,
    workers: int,
    keep: Callable[[list[Row]], None],
    opening: Opening = USUAL_OPENING,
) -> None:
    def play_batch(batch: Sequence[int]) -> None:
        for finished in play_rows(policy, batch, max_moves, opening):
            keep(finished)

    batches = in_batches(seeds, policy.games_at_once, workers)
    run_in_threads(play_batch, batches, min(workers, len(batches)))


def _name_in_store(policy: Policy, name: str | None) -> str | None:
    if name is not None and not (isinstance(name, str) and 0 < len(name.strip()) <= LONGEST_NAME):
        raise ValueError(f"name must be text of 1 to {LONGEST_NAME} characters, not {name!r}")
    return name.strip() if name and policy.user_code else None


def _require_room(file: GameFile, policy: Policy, missing: Sequence[int]) -> None:
    if checking():
        why = f" ({file.complaint})" if file.complaint else ""
        raise StoreError(
            f"{len(missing):,} games of {policy!r} from seed {missing[0]:#010x} are not in the "
            f"store{why}, which is read-only under nbval. "
            "Run `drop7kit refresh` to play them and update the notebooks."
        )
    file.require_writable()


def _what_was_kept(cohort: Games, is_stored: bool) -> str:
    finished, games = np.count_nonzero(cohort["moves"]), len(cohort["moves"])
    if not is_stored:
        return "This cohort is not stored, so none of its games was kept."
    return (
        f"{finished:,} of {games:,} games are finished and were kept. Run again to play the rest."
    )
