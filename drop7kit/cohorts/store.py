"""One policy's file of games: loaded with checks, extended a game at a time, never overwritten."""

import os
import shutil
import stat
import threading
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import replace
from itertools import count
from pathlib import Path

import numpy as np
from filelock import FileLock

from drop7kit.cohorts import asking
from drop7kit.cohorts.file_format import (
    Contents,
    Header,
    StoreError,
    read_contents,
    rows_text,
    settings_text,
)
from drop7kit.cohorts.fingerprint import disagreement, fingerprint, former_fingerprint
from drop7kit.cohorts.playing import COUNTS, Row, replay_totals
from drop7kit.files import decoded, write_atomically
from drop7kit.notices import checking, notify
from drop7kit.policies.policy import Policy
from drop7kit.threads import worker_count

Key = tuple[int, int]  # seed and move cap
_HEADER_BYTES = 1 << 17

# Games that a failed write left in hand. The next load in this process keeps them.
_unsaved: dict[tuple[Path, Header], list[Row]] = {}


def header_of(policy: Policy, name: str | None = None) -> Header:
    """`name` is that of a policy with a user's code in it."""
    settings = settings_text(policy.settings() | ({"name": name} if name else {}))
    return Header(settings, fingerprint(policy), policy.counters)


class GameFile:
    def __init__(self, path: Path, policy: Policy, header: Header) -> None:
        self.path, self.policy, self.header = path, policy, header
        self.complaint = ""  # why some games could not be used
        self._current = header
        self._writing = threading.Lock()

    def load(self, may_mend: bool = True) -> dict[Key, Row]:
        """Every game that passes the checks. The file is mended if it may be written."""
        games, is_clean = self._read()
        kept = ""
        if not is_clean and may_mend and not checking() and os.access(self.path, os.W_OK):
            with suppress(StoreError), self._locked():  # with no lock, its good games still load
                games, is_clean = self._read()  # another process may have been writing a line
                kept = f" The old file is kept as {self._set_aside()}." if self.complaint else ""
                if not is_clean:
                    self._rewrite(games)
        if self.complaint:
            notify(f"{self.path.name}: {self.complaint}.{kept}")
        if rescued := _unsaved.pop((self.path, self.header), []):
            self.add(rescued)
        return games | {_key(row): row for row in rescued}

    def require_writable(self) -> None:
        """Fail before any game is played, not after."""
        with self._locked():
            if not self.path.exists():
                self._rewrite({})
                self.path.chmod(self._shared_mode)
            elif not os.access(self.path, os.W_OK) and self.path.stat().st_mode & stat.S_IWUSR:
                write_atomically(self.path, self.path.read_bytes())  # it was another user's
                self.path.chmod(self._shared_mode)
            self.path.open("a").close()

    def add(self, rows: list[Row]) -> None:
        with self._writing:
            try:
                with self._locked(), self.path.open("a+b") as file:
                    lead = self.header.text()
                    if file.tell():
                        file.seek(-1, os.SEEK_END)
                        lead = "" if file.read(1) == b"\n" else "\n"  # after a torn line
                    file.write((lead + rows_text(rows, self.header)).encode())
            except StoreError:
                _unsaved.setdefault((self.path, self.header), []).extend(rows)
                raise

    def tidy(self) -> None:
        """Sort by seed and drop repeats, so that the same games always give the same file."""
        with self._locked():
            text, heading = _read_text(self.path), self.header.text()
            if text.startswith(heading) and text.endswith("\n"):
                lines = sorted(set(text.removeprefix(heading).splitlines(keepends=True)))
                if (tidied := heading + "".join(lines)) != text:
                    write_atomically(self.path, tidied.encode())

    def _read(self) -> tuple[dict[Key, Row], bool]:
        """The good games, and whether the file is as this code would have written it."""
        data = self.path.read_bytes() if self.path.exists() else b""
        contents = read_contents(decoded(data), self.path.name)
        self.header, self.complaint = self._current, ""
        if contents.fingerprints and (reason := self._adopt_fingerprint(contents)):
            self.complaint = f"the stored games of {self.policy.label} are stale, because {reason}"
            return {}, False
        games, lost = sound_games(contents, self.header)
        if lost:
            self.complaint = f"{lost:,} damaged or stale line{'s' * (lost > 1)} left out"
        return games, not data or (not lost and data.startswith(self.header.text().encode()))

    def _adopt_fingerprint(self, contents: Contents) -> str | None:
        """The rows' checks were made with the recorded digits. Returns why none can be adopted."""
        for recorded in contents.fingerprints:
            header = replace(self._current, fingerprint=recorded)
            reason = disagreement(recorded, self._current.fingerprint)
            former = reason and former_fingerprint(self.policy)
            if former and not disagreement(recorded, former):
                games = list(sound_games(contents, header)[0].values())
                answers = asking.ask_again(self.policy, games, asking.SECONDS, worker_count(None))
                reason = None if answers.agree else "it no longer picks their columns"
                if answers.agree and not answers.are_proof:
                    notify(f"{self.policy.label} agrees with its stored games on {answers}")
            if reason is None:
                self.header = header
                break
        return reason

    def _rewrite(self, games: dict[Key, Row]) -> None:
        rows = (games[key] for key in sorted(games))
        write_atomically(self.path, (self.header.text() + rows_text(rows, self.header)).encode())

    def _set_aside(self) -> str:
        folder = self.path.parent / "set-aside"
        if not folder.exists():
            folder.mkdir()
            shutil.copymode(self.path.parent, folder)
        places = (folder / f"{self.path.stem}.{number}.csv" for number in count(1))
        place = next(place for place in places if not place.exists())
        shutil.copyfile(self.path, place)
        return f"{folder.name}/{place.name}"

    @property
    def _shared_mode(self) -> int:
        """Whoever may write in the folder may add to its files."""
        return self.path.parent.stat().st_mode & 0o666

    @contextmanager
    def _locked(self) -> Iterator[None]:
        try:
            self.path.parent.mkdir(parents=True, exist_ok=True)
            with FileLock(self.path.parent / "store.lock", mode=self._shared_mode):
                yield
        except (OSError, NotImplementedError) as error:
            raise StoreError(
                f"Cannot write {self.path}: {getattr(error, 'strerror', None) or error}. The "
                "folder needs room, permission to write and file locks. Mend that and run again: "
                "finished games are not played twice. Or give store another folder, or False."
            ) from error


def sound_games(contents: Contents, header: Header) -> tuple[dict[Key, Row], int]:
    """The rows that are unedited and that replay to what they say, and how many lines are not."""
    rows = contents.genuine_rows(header)
    good = []
    if rows:
        replayed = replay_totals([row["seed"] for row in rows], [row["columns"] for row in rows])
        caps = np.array([row["max_moves"] for row in rows])
        moves, censored = replayed["moves"], replayed["censored"]
        agrees = replayed["legal"] & np.where(censored, moves == caps, moves <= caps)
        agrees &= moves == [len(row["columns"]) for row in rows]
        for name in COUNTS:
            agrees &= replayed[name] == [row[name] for row in rows]
        details = zip(rows, agrees, replayed["occupancy"].tolist(), censored.tolist(), strict=True)
        good = [row | {"occupancy": o, "censored": c} for row, ok, o, c in details if ok]
    return {_key(row): row for row in good}, contents.unreadable + len(contents.rows) - len(good)


def read_file(path: Path) -> Contents:
    return read_contents(_read_text(path), path.name)


def read_header(path: Path) -> Header | None:
    """As recorded at the top of a file, or None if it is not a file of games."""
    with path.open("rb") as file:
        top = read_contents(decoded(file.read(_HEADER_BYTES)), path.name)
    if not (top.settings and top.fingerprints):
        return None
    return Header(top.settings[0], top.fingerprints[0], top.counters)


def _key(row: Row) -> Key:
    return row["seed"], row["max_moves"]


def _read_text(path: Path) -> str:
    return decoded(path.read_bytes()) if path.exists() else ""
