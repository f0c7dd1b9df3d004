"""The proof that the store is right: play its games again and compare."""

from collections.abc import Iterator
from typing import NamedTuple

from drop7kit.cohorts.cohort import as_frame, play_in_threads
from drop7kit.cohorts.listing import StoredPolicy, stored_policies
from drop7kit.cohorts.playing import Row
from drop7kit.cohorts.store import read_file
from drop7kit.cohorts.workspace import StoreChoice
from drop7kit.threads import worker_count


class Verdict(NamedTuple):
    label: str
    played: int  # none for a user's own policy, whose games are only replayed
    faults: list[str]


def verify(
    store: StoreChoice = True, sample: int | None = 2, seed: int = 0, workers: int | None = None
) -> Iterator[Verdict]:
    """Check a seeded sample of each policy's games, or with `sample=None` all. Writes nothing."""
    for stored in stored_policies(store):
        yield _verify_policy(stored, sample, seed, worker_count(workers))


def _verify_policy(stored: StoredPolicy, sample: int | None, seed: int, workers: int) -> Verdict:
    contents, games = read_file(stored.path), stored.games()
    distinct = len({(repr(row), check) for row, check in contents.rows})
    unusable = contents.unreadable + distinct - len(games)
    faults = [f"{unusable:,} lines are damaged or stale"] if unusable else []
    if stored.policy is None:
        return Verdict(stored.label, 0, faults)
    if sample is not None and sample < len(games):
        games = games.sample(sample, random_state=seed)
    for cap in games["max_moves"].unique().tolist():
        kept = games[games["max_moves"] == cap].set_index("seed").sort_index()
        rows: list[Row] = []
        play_in_threads(stored.policy, kept.index.tolist(), cap, workers, rows.extend)
        fresh = as_frame(rows, stored.policy.counters).set_index("seed").sort_index()
        differs = kept != fresh
        for game, fields in differs[differs.any(axis=1)].iterrows():
            faults.append(f"seed {game:#010x} differs in {', '.join(fields.index[fields])}")
    return Verdict(stored.label, len(games), faults)
