"""Finding a policy's file of games. Under a user's name, each version of the code has its own."""

import hashlib
from itertools import count
from pathlib import Path

from drop7kit.cohorts import asking
from drop7kit.cohorts.file_format import Header, file_name, is_file_name
from drop7kit.cohorts.fingerprint import disagreement, marks_differ
from drop7kit.cohorts.playing import Games, some_games
from drop7kit.cohorts.reading import Part, read_header, sound_games
from drop7kit.cohorts.store import GameFile, header_of
from drop7kit.files import visible_files
from drop7kit.notices import notify
from drop7kit.policies.policy import Policy


def open_games(
    folder: Path, policy: Policy, name: str | None, wanted: Part, workers: int
) -> tuple[GameFile, Games]:
    """The file that this policy may add to, and its wanted games. `name` is for a user's code."""
    header = header_of(policy, name)
    found = {
        path: recorded
        for path in visible_files(folder, "*.csv")
        if is_file_name(path.name, header.settings) and (recorded := read_header(path))
    }
    if name is None:
        usual = folder / file_name(policy.label, header.settings)
        # The end of a name finds the file, so the readable part is free to change.
        file = GameFile(usual if usual.exists() else next(iter(found), usual), policy, header)
        return file, file.load(wanted)

    alike = [p for p, old in found.items() if not disagreement(old.fingerprint, header.fingerprint)]
    files = [GameFile(path, policy, header) for path in alike]
    loaded = [(file, file.load(wanted)) for file in files]
    for file, games in sorted(loaded, key=lambda each: -len(each[1]["seed"])):
        looks_changed = marks_differ(file.header.fingerprint, header.fingerprint)
        if _plays_these(file, name, games, wanted, looks_changed, workers):
            return file, games
    file = GameFile(_unused_path(folder, name, header), policy, header)
    games = file.load(wanted)
    if found:
        file.complaint = f"those stored as {name!r} were played by other code"
        notify(
            f"{name!r} has changed, or does not depend on the position alone. Its earlier games "
            f"stay, and its new ones go to {file.path.name}"
        )
    return file, games


def _plays_these(
    file: GameFile, name: str, served: Games, wanted: Part, looks_changed: bool, workers: int
) -> bool:
    """The games to be served are asked about. So are the rest, if new ones are to join them."""
    parts, count = [served], len(served["seed"])
    if count < len(wanted.seeds):
        games, _ = sound_games(file.path, file.header)
        parts.append(some_games(games, ~wanted.holds(games)))
    answers = []
    for part in (part for part in parts if len(part["seed"])):
        answers.append(asking.ask_again(file.policy, part, asking.SECONDS, workers))
        if not answers[-1].agree or (looks_changed and not answers[-1].are_proof):
            return False
    if count and not answers[0].are_proof:
        notify(f"{name!r} agrees with its stored games on {answers[0]}")
    return bool(answers) or not looks_changed


def _unused_path(folder: Path, name: str, header: Header) -> Path:
    """Named by the fingerprint, so that two people's new versions do not collide in git."""
    for attempt in count():
        version = hashlib.sha256(f"{attempt} {header.fingerprint}".encode()).hexdigest()[:6]
        if not (path := folder / file_name(name, header.settings, version)).exists():
            break
    return path
