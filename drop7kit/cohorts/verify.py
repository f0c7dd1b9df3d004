"""The proof that the store is right: play its games again and compare."""

import json
from collections.abc import Iterable
from typing import Any

import pandas as pd

from drop7kit.arguments import seed_number, whole_number
from drop7kit.cohorts.cohort import as_frame, play_in_threads
from drop7kit.cohorts.file_format import settings_text
from drop7kit.cohorts.listing import StoredPolicy, find_stored, stored_policies
from drop7kit.cohorts.playing import PolicyError, Row
from drop7kit.cohorts.seeds import MOST_GAMES
from drop7kit.cohorts.workspace import StoreChoice
from drop7kit.notices import notify
from drop7kit.policies.function import as_policy
from drop7kit.policies.policy import Policy
from drop7kit.threads import worker_count

_NOT_PLAYED = "not played, since it needs a policy that was not given"
_MOST_FAULTS = 5


def verify(
    policies: Iterable[Any] = (),
    only: Iterable[str] = (),
    sample: int | None = 2,
    seed: int = 0,
    workers: int | None = None,
    store: StoreChoice = True,
) -> pd.DataFrame:
    """Play stored games afresh. Returns a row for each file: policy, played, passed and faults.

    `sample` games of each are played, picked by `seed`, or all of them if it is None. Games of your
    own code or trained leaf pass only if one of `policies` plays them. `only` keeps to the files
    with these labels, as `list_games` shows them. Nothing is written.
    """
    given = [as_policy(each) for each in ([policies] if callable(policies) else policies)]
    size = None if sample is None else whole_number("sample", sample, 1, MOST_GAMES)
    chooser, threads = seed_number("seed", seed), worker_count(workers)
    labels = [only] if isinstance(only, str) else list(only)
    rows = []
    for stored in [find_stored(label, store) for label in labels] or stored_policies(store):
        notify(f"verifying {stored.label}")
        played, faults = _verify_file(stored, given, size, chooser, threads)
        rows.append((stored.label, played, not faults, "; ".join(faults[:_MOST_FAULTS])))
    return pd.DataFrame(rows, columns=["policy", "played", "passed", "faults"])


def _verify_file(
    stored: StoredPolicy, given: list[Policy], sample: int | None, seed: int, workers: int
) -> tuple[int, list[str]]:
    sound, complaint = stored.read()
    games, faults = pd.DataFrame(sound, copy=False), [complaint] if complaint else []
    if sample is not None and sample < len(games):
        games = games.sample(sample, random_state=seed)
    players = [stored.policy] if stored.policy else [p for p in given if _could_be(stored, p)]
    if not players:
        return 0, [*faults, _NOT_PLAYED]
    differences: list[list[str]] = []
    while players and [] not in differences:
        differences.append(_differences(players.pop(), games, workers))
    closest = min(differences, key=len)
    hint = ["no policy that was given plays it: if it is an earlier version, delete its file"]
    return len(games), faults + hint * bool(closest and not stored.policy) + closest


def _could_be(stored: StoredPolicy, policy: Policy) -> bool:
    recorded = {name: value for name, value in stored.settings.items() if name != "name"}
    return recorded == json.loads(settings_text(policy.settings()))


def _differences(policy: Policy, games: pd.DataFrame, workers: int) -> list[str]:
    faults = []
    for cap in games["max_moves"].unique().tolist():
        kept = games[games["max_moves"] == cap].set_index("seed").sort_index()
        rows: list[Row] = []
        try:
            play_in_threads(policy, kept.index.tolist(), cap, workers, rows.extend)
        except PolicyError as error:
            return [str(error)]
        fresh = as_frame(rows, policy.counters).set_index("seed").sort_index()
        differs = kept != fresh
        for game, fields in differs[differs.any(axis=1)].iterrows():
            faults.append(f"seed {game:#010x} differs in {', '.join(fields.index[fields])}")
    return faults
