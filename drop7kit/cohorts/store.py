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

from filelock import FileLock

from drop7kit.cohorts import asking
from drop7kit.cohorts.file_format import Header, StoreError, rows_text, settings_text
from drop7kit.cohorts.fingerprint import disagreement, fingerprint, former_fingerprint
from drop7kit.cohorts.playing import Games, Row, as_games, as_rows, some_games
from drop7kit.cohorts.reading import WHOLE, Part, begins_with, layout_of, sound_games, tidied
from drop7kit.files import write_atomically
from drop7kit.notices import checking, notify
from drop7kit.policies.policy import Policy
from drop7kit.threads import worker_count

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

    def load(self, part: Part = WHOLE, may_mend: bool = True) -> Games:
        """The part's games that pass the checks. The file is mended if it may be written."""
        games, is_clean = self._read(part)
        kept = ""
        if not is_clean and may_mend and not checking() and os.access(self.path, os.W_OK):
            with suppress(StoreError), self._locked():  # with no lock, its good games still load
                whole, is_clean = self._read(WHOLE)  # another process may have been writing a line
                games = some_games(whole, part.holds(whole))
                kept = f" The old file is kept as {self._set_aside()}." if self.complaint else ""
                if not is_clean:
                    self._rewrite(whole)
        if self.complaint:
            notify(f"{self.path.name}: {self.complaint}.{kept}")
        if rescued := _unsaved.pop((self.path, self.header), []):
            self.add(rescued)
            games, _ = sound_games(self.path, self.header, part)
        return games

    def require_writable(self) -> None:
        """Fail before any game is played, not after."""
        with self._locked():
            if not self.path.exists():
                self._rewrite(as_games([]))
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
            if self.path.exists() and (lines := tidied(self.path, self.header)):
                write_atomically(self.path, lines)

    def _read(self, part: Part) -> tuple[Games, bool]:
        """The good games, and whether the file is as this code would have written it."""
        self.header, self.complaint = self._current, ""
        if not (self.path.exists() and self.path.stat().st_size):
            return as_games([], self.header.counters), True
        if reason := self._adopt_fingerprint(layout_of(self.path).fingerprints):
            self.complaint = f"the stored games of {self.policy.label} are stale, because {reason}"
            return as_games([], self.header.counters), False
        games, lost = sound_games(self.path, self.header, part)
        self.complaint = lines_left_out(lost)
        return games, not lost and begins_with(self.path, self.header.text().encode())

    def _adopt_fingerprint(self, fingerprints: list[str]) -> str | None:
        """The rows' checks were made with the recorded digits. Returns why none can be adopted."""
        reason = None
        for recorded in fingerprints:
            header = replace(self._current, fingerprint=recorded)
            reason = disagreement(recorded, self._current.fingerprint)
            former = reason and former_fingerprint(self.policy)
            if former and not disagreement(recorded, former):
                games, _ = sound_games(self.path, header)
                answers = asking.ask_again(self.policy, games, asking.SECONDS, worker_count(None))
                reason = None if answers.agree else "it no longer picks their columns"
                if answers.agree and not answers.are_proof:
                    notify(f"{self.policy.label} agrees with its stored games on {answers}")
            if reason is None:
                self.header = header
                break
        return reason

    def _rewrite(self, games: Games) -> None:
        rows = as_rows({name: values.tolist() for name, values in games.items()})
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


def lines_left_out(lost: int) -> str:
    return f"{lost:,} damaged or stale line{'s' * (lost > 1)} left out" if lost else ""
