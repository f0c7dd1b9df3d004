"""An outside program that speaks D7P, as a policy."""

import io
import os
import shlex
import subprocess
import threading
import time
import weakref
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import partial
from queue import Empty, SimpleQueue
from typing import Any

from drop7kit.arguments import finite_number
from drop7kit.policies.function import FunctionPolicy, ProgramError
from drop7kit.positions.position import Position
from drop7kit.threads import stop_if_asked

_LONGEST_LINE, _POLL_SECONDS = 10_000, 0.1


@dataclass(frozen=True, init=False, repr=False)
class D7PProgram(FunctionPolicy):
    """The policy of a program that speaks D7P, such as `D7PProgram("./engine --depth 4")`.

    `command` is text or a list of words, and no shell runs it. Each thread that plays starts its
    own process, and keeps it for as long as this policy exists, so make the policy again after you
    rebuild the program. An answer that takes over `timeout` seconds is an error.
    """

    def __init__(
        self, command: str | Sequence[str | os.PathLike[str]], timeout: float = 60
    ) -> None:
        words = (
            shlex.split(command, posix=os.name == "posix") if isinstance(command, str) else command
        )
        if not (isinstance(words, Sequence) and words and finite_number("timeout", timeout) > 0):
            raise ValueError(
                f"command {command!r} must name a program, and timeout {timeout!r} be positive"
            )
        self._set(function=_Processes(tuple(map(str, words)), float(timeout)))

    @property
    def games_at_once(self) -> int:
        return 1

    def fingerprint(self) -> list[float]:
        return []  # its stored games are asked about anyway, and a hang should cost one timeout

    def settings(self) -> dict[str, Any]:
        return {"kind": "D7PProgram"}


class _Processes:
    """A function from a position to a column, which borrows an idle process or starts one."""

    def __init__(self, command: tuple[str, ...], timeout: float) -> None:
        self.command, self.timeout, self.__name__ = command, timeout, shlex.join(command)
        self._idle: SimpleQueue[_Process] = SimpleQueue()

    def __call__(self, position: Position) -> int | None:
        try:
            process = self._idle.get_nowait()
        except Empty:
            process = _Process(self.command, self.timeout)
        try:
            answer = process.best_move(position)
        except BaseException:  # a late answer would be taken for the next position's
            process.end()
            raise
        self._idle.put(process)
        return answer

    def __reduce__(self) -> tuple[Any, ...]:
        return _Processes, (self.command, self.timeout)


class _Process:
    def __init__(self, command: tuple[str, ...], timeout: float) -> None:
        pipe = subprocess.PIPE
        try:
            self._child = subprocess.Popen(command, stdin=pipe, stdout=pipe, bufsize=0)
        except OSError as error:
            raise ProgramError(f"it could not be started: {error}") from None
        self._lines: SimpleQueue[str | None] = SimpleQueue()
        self._timeout, self._has_greeted = timeout, False
        self.end = weakref.finalize(self, _kill, self._child)
        threading.Thread(target=_listen, args=(self._child, self._lines), daemon=True).start()

    def best_move(self, position: Position) -> int | None:
        if not self._has_greeted:
            self._ask("d7p", "d7pok")
            self._has_greeted = True
        answer = self._ask(f"position board {position}\ngo", "bestmove")
        if not answer or answer[0] not in (*"0123456", "none"):
            raise ProgramError(f"it answered 'bestmove {' '.join(answer):.60}', which is no column")
        return None if answer[0] == "none" else int(answer[0])

    def _ask(self, commands: str, awaited: str) -> list[str]:
        """The words after `awaited`. Lines that are not known are skipped."""
        with suppress(OSError):  # if it has died, the end of its output says so
            self._child.stdin.write(f"{commands}\n".encode())  # type: ignore[union-attr]
        deadline, last = time.monotonic() + self._timeout, ""
        while time.monotonic() < deadline:
            stop_if_asked()
            try:
                line = self._lines.get(timeout=_POLL_SECONDS)
            except Empty:
                continue
            if line is None:
                with suppress(subprocess.TimeoutExpired):
                    self._child.wait(1)
                raise ProgramError(
                    f"it ended, with status {self._child.returncode}, before {awaited}{last}"
                )
            words, last = line.split(), f". Its last line was {line.strip()!r:.200}"
            if words[:2] == ["info", "error"]:
                raise ProgramError(f"it reported an error: {' '.join(words[2:]):.500}")
            if words[:1] == [awaited]:
                return words[1:]
        raise ProgramError(f"it did not say {awaited} within {self._timeout:g} s{last}")


def _listen(child: Any, lines: SimpleQueue[str | None]) -> None:
    with io.BufferedReader(child.stdout) as output:
        for line in iter(partial(output.readline, _LONGEST_LINE), b""):
            lines.put(line.decode(errors="replace"))
    lines.put(None)


def _kill(child: Any) -> None:
    """The end of its input asks it to quit, which also reaches a program behind a launcher."""
    child.stdin.close()
    with suppress(subprocess.TimeoutExpired):
        child.wait(_POLL_SECONDS)
    child.kill()
    child.wait()
