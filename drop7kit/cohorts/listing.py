"""What a store holds, and loading any of it without spelling out the policy."""

import json
from collections import defaultdict
from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from drop7kit.arguments import LAST_SEED, seed_number, suggestion
from drop7kit.cohorts.file_format import Header, StoreError, is_file_name
from drop7kit.cohorts.playing import Games
from drop7kit.cohorts.reading import OUTLINE, WHOLE, Part, read_header, sound_games
from drop7kit.cohorts.seeds import cohort_seeds, move_cap
from drop7kit.cohorts.store import GameFile, header_of, lines_left_out
from drop7kit.cohorts.workspace import StoreChoice, store_folder
from drop7kit.files import visible_files
from drop7kit.policies.catalogue import rebuild
from drop7kit.policies.policy import Policy
from drop7kit.threads import map_in_threads

_LISTED = ["policy", "seed_start", "games", "max_moves", "mean_score", "censored", "file"]


@dataclass(frozen=True)
class StoredPolicy:
    """A file of games. `policy` is None if it needs a user's own code or weights."""

    path: Path
    label: str
    policy: Policy | None
    settings: dict[str, Any]
    header: Header

    def read(self, part: Part = WHOLE) -> tuple[Games, str]:
        """Its sound games, and why any others cannot be used."""
        if self.policy is None:  # the games can be replayed, but the policy cannot be asked
            games, lost = sound_games(self.path, self.header, part)
            return games, lines_left_out(lost)
        file = GameFile(self.path, self.policy, header_of(self.policy))
        return file.load(part, may_mend=False), file.complaint

    def games(self, part: Part = WHOLE) -> pd.DataFrame:
        return pd.DataFrame(self.read(part)[0], copy=False)


def stored_policies(store: StoreChoice = True) -> list[StoredPolicy]:
    """Each has a label of its own. Other CSV files in the folder are passed over."""
    folder, namesakes = store_folder(store), defaultdict(list)
    for path in visible_files(folder, "*.csv") if folder else []:
        if header := read_header(path):
            settings, policy = {}, None
            with suppress(TypeError, ValueError):  # a user's, damaged, or from a later release
                settings = dict(json.loads(header.settings))
                policy = rebuild(settings)
            policy = policy if isinstance(policy, Policy) else None
            label = policy.label if policy else str(settings.get("name", path.stem))
            namesakes[label].append(StoredPolicy(path, label, policy, settings, header))
    return [_told_apart(each, group) for group in namesakes.values() for each in group]


def _told_apart(stored: StoredPolicy, namesakes: list[StoredPolicy]) -> StoredPolicy:
    """By the settings in which they differ, or else, for versions and copies, by the file."""
    ours = [
        each
        for each in namesakes
        if each.policy and is_file_name(each.path.name, each.header.settings)
    ]
    if [stored] in (namesakes, ours):
        return stored
    own, others = (
        _numbers_in(stored.settings),
        [each for each in namesakes if each not in (stored, *ours)],
    )
    theirs = [_numbers_in(each.settings) for each in others]
    telling = [number for number in own if any(number not in each for each in theirs)]
    is_enough = telling and own not in theirs
    return replace(
        stored, label=f"{stored.label} ({', '.join(telling) if is_enough else stored.path.name})"
    )


def _numbers_in(settings: Any, name: str = "") -> list[str]:
    """Such as ["depth=2", "weight=-50"], however deep they lie."""
    if isinstance(settings, dict | list):
        parts = (
            settings.items()
            if isinstance(settings, dict)
            else (("weight", each) for each in settings)
        )
        return [number for part in parts for number in _numbers_in(part[1], part[0])]
    return [f"{name}={settings:.12g}"] if isinstance(settings, int | float) else []


def list_games(store: StoreChoice = True) -> pd.DataFrame:
    """A row for each unbroken run of seeds that a policy has played. Pass one to `load_games`."""
    files = map_in_threads(_runs, stored_policies(store), None)
    return pd.DataFrame([run for runs in files for run in runs], columns=_LISTED)


def _runs(stored: StoredPolicy) -> list[tuple[Any, ...]]:
    games, runs = stored.read(OUTLINE)[0], []
    for cap in np.unique(games["max_moves"]):
        places = np.flatnonzero(games["max_moves"] == cap)
        for run in np.split(places, np.flatnonzero(np.diff(games["seed"][places]) != 1) + 1):
            first = f"{games['seed'][run[0]]:#010x}"
            summary = games["score"][run].mean(), games["censored"][run].sum()
            runs.append((stored.label, first, len(run), cap, *summary, stored.path.name))
    return runs


def load_games(
    policy: str | pd.Series[str],
    seed_start: int | None = None,
    games: int | None = None,
    max_moves: int | None = None,
    store: StoreChoice = True,
) -> pd.DataFrame:
    """Stored games, by a row of `list_games` or a policy's label or file name. None is played."""
    if isinstance(policy, pd.Series):
        run = {name: policy[name] for name in ("seed_start", "games", "max_moves")}
        return load_games(policy["file"], **run, store=store)  # type: ignore[arg-type]
    stored = find_stored(policy, store)
    cap = None if max_moves is None else move_cap(max_moves)
    if seed_start is None and games is not None:
        firsts = stored.read(Part(cap=cap, is_outline=True))[0]["seed"][:1]
        seed_start = int(firsts[0]) if len(firsts) else None
    first = seed_number("seed_start", 0 if seed_start is None else seed_start)
    seeds = range(first, LAST_SEED + 1) if games is None else cohort_seeds(first, games, True)
    rows, wanted = stored.games(Part(seeds, cap)), 1 if games is None else len(seeds)
    if rows["max_moves"].nunique() > 1:
        caps = ", ".join(map(str, rows["max_moves"].unique()))
        raise ValueError(f"These seeds were played under several caps. Give max_moves: {caps}")
    if (found := rows["seed"].nunique()) < wanted:
        raise StoreError(
            f"The store has {found:,} usable games of {stored.label} for these seeds and this cap. "
            "list_games() shows what it has, and run_cohort plays the rest."
        )
    return rows


def find_stored(label: str, store: StoreChoice) -> StoredPolicy:
    if not isinstance(label, str):
        raise TypeError(f"policy must be a label or a row of list_games(), not {label!r}")
    everything = stored_policies(store)
    matches = [each for each in everything if label in (each.label, each.path.name)]
    matches = matches or [each for each in everything if each.label.startswith(f"{label} (")]
    if not matches:
        advice = (
            suggestion(label, [each.label for each in everything]) if everything else "It is empty."
        )
        raise ValueError(f"The store has no policy {label!r}. {advice}")
    if len(matches) > 1:
        files = ", ".join(each.path.name for each in matches)
        raise ValueError(
            f"Several versions or settings are stored as {label!r}. Give one's file name, or let "
            f"run_cohort find the games of your present code: {files}"
        )
    return matches[0]
