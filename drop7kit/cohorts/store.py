"""One policy's file of games: loaded with checks, extended a game at a time, never overwritten."""

import os
import shutil
import threading
from collections.abc import Iterator
from contextlib import contextmanager, nullcontext
from dataclasses import replace
from itertools import count
from pathlib import Path

import numpy as np
from filelock import FileLock

from drop7kit.cohorts.file_format import (
    Contents,
    Header,
    StoreError,
    file_name,
    read_contents,
    rows_text,
    settings_digest,
    settings_text,
)
from drop7kit.cohorts.fingerprint import disagreement, fingerprint
from drop7kit.cohorts.playing import COUNTS, Row, replay_totals
from drop7kit.notices import checking, notify
from drop7kit.policies.policy import Policy

Key = tuple[int, int]  # seed and move cap
_HEADER_CHARACTERS = 32_768

# Games that a failed write left in hand. The next load in this process keeps them.
_unsaved: dict[tuple[Path, Header], list[Row]] = {}


class GameFile:
    def __init__(
        self, folder: Path, policy: Policy, name: str | None, path: Path | None = None
    ) -> None:
        """`name` is that of a policy with a user's code in it."""
        self.label = name or policy.label
        settings = settings_text(policy.settings() | ({"name": name} if name else {}))
        # The digest finds the file, so the readable part of its name is free to change.
        found = sorted(folder.glob(f"*-{settings_digest(settings)}.csv"))
        self.path = path or (found[0] if found else folder / file_name(self.label, settings))
        self.header = Header(settings, fingerprint(policy), policy.counters)
        self.complaint = ""  # why some games could not be used
        self._writing = threading.Lock()

    def load(self, may_mend: bool = True) -> dict[Key, Row]:
        """Every game that passes the checks. The file is mended if it may be written."""
        may_write = may_mend and not checking() and _is_writable(self.path)
        with self._locked() if may_write else nullcontext():
            games, is_clean = self._read()
            if self.complaint:
                kept = f" The old file is kept as {self._set_aside()}." if may_write else ""
                notify(f"{self.path.name}: {self.complaint}.{kept}")
            if may_write and not is_clean:
                self._rewrite(games)
        if rescued := _unsaved.pop((self.path, self.header), []):
            self.add(rescued)
        return games | {_key(row): row for row in rescued}

    def require_writable(self) -> None:
        """Fail before any game is played, not after."""
        with self._locked(), self.path.open("a"):
            pass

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
                    self._replace(tidied)

    def _read(self) -> tuple[dict[Key, Row], bool]:
        """The good games, and whether the file is as this code would have written it."""
        text = _read_text(self.path)
        contents = read_contents(text, self.path.name)
        reasons = {old: disagreement(old, self.header.fingerprint) for old in contents.fingerprints}
        agreeing = [old for old, reason in reasons.items() if reason is None]
        if reasons and not agreeing:
            reason = next(iter(reasons.values()))
            self.complaint = f"the stored games of {self.label} are stale, because {reason}"
            return {}, False
        if agreeing:  # the rows' checks were made with the recorded digits
            self.header = replace(self.header, fingerprint=agreeing[0])
        games, lost = sound_games(contents, self.header)
        if lost:
            self.complaint = f"{lost:,} damaged or stale line{'s' * (lost > 1)} left out"
        return games, not text or (not lost and text.startswith(self.header.text()))

    def _rewrite(self, games: dict[Key, Row]) -> None:
        rows = (games[key] for key in sorted(games))
        self._replace(self.header.text() + rows_text(rows, self.header))

    def _replace(self, text: str) -> None:
        """All or nothing, whenever the process dies."""
        partial = self.path.with_suffix(".partial")
        with partial.open("wb") as file:
            file.write(text.encode())
            file.flush()
            os.fsync(file.fileno())
        partial.replace(self.path)

    def _set_aside(self) -> str:
        folder = self.path.parent / "set-aside"
        folder.mkdir(exist_ok=True)
        places = (folder / f"{self.path.stem}.{number}.csv" for number in count(1))
        place = next(place for place in places if not place.exists())
        shutil.copyfile(self.path, place)
        return f"{folder.name}/{place.name}"

    @contextmanager
    def _locked(self) -> Iterator[None]:
        try:
            self.path.parent.mkdir(parents=True, exist_ok=True)
            with FileLock(self.path.parent / "store.lock"):
                yield
        except OSError as error:
            raise StoreError(
                f"Cannot write {self.path}: {error.strerror or error}. Make room or allow writing "
                "and run again: finished games are not played twice. Or give store another "
                "folder, or False."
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
    with path.open(encoding="utf-8-sig", errors="replace") as file:
        top = read_contents(file.read(_HEADER_CHARACTERS), path.name)
    if not (top.settings and top.fingerprints):
        return None
    return Header(top.settings[0], top.fingerprints[0], top.counters)


def _key(row: Row) -> Key:
    return row["seed"], row["max_moves"]


def _read_text(path: Path) -> str:
    return path.read_bytes().decode("utf-8-sig", errors="replace") if path.exists() else ""


def _is_writable(path: Path) -> bool:
    return os.access(path, os.W_OK) and os.access(path.parent, os.W_OK)
