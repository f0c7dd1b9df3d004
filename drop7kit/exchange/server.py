"""Answering the study's D7P protocol with one of our policies."""

import re
from collections.abc import Iterable, Iterator

import numpy as np

from drop7kit.engine.board import OPENING
from drop7kit.engine.cells import unpack
from drop7kit.engine.constants import SIZE
from drop7kit.policies.policy import Policy
from drop7kit.positions.position import Position

_PARTS = {"board": "[0-9]{49}", "next": "[1-7]", "rise": "[1-5]"}
_ALLOWED = {"board": "49 digits", "next": "from 1 to 7", "rise": "from 1 to 5"}


def answers(policy: Policy, commands: Iterable[str]) -> Iterator[str]:
    """The lines to send, as each command comes. No error ends it."""
    position = None
    for words in filter(None, map(str.split, commands)):
        try:
            match words[0]:
                case "d7p":
                    yield f"id name {_one_line(policy.label)}"
                    yield from ("id family drop7kit", "id public-information true", "d7pok")
                case "isready":
                    yield "readyok"
                case "quit":
                    return
                case "position":
                    position = None  # a `go` after a bad one must not answer for the one before
                    position = read_position(words[1:])
                case "go" if position is None:
                    raise ValueError("there is no position")
                case "go" if position:
                    yield f"bestmove {policy(position) if position.legal_columns else 'none'}"
                case unknown:
                    yield f"info unknown command {unknown}"
        except ValueError as error:
            yield f"info error {_one_line(str(error))}"


def read_position(words: list[str]) -> Position:
    """As in the study, the board need not be settled. Floating discs are let fall."""
    parts = {}
    if words[:1] == ["startpos"]:
        parts["board"], words = "".join(map(str, unpack(OPENING).flat)), words[1:]
    for name, value in zip(words[::2], [*words[1::2], ""], strict=False):
        if name not in _PARTS:
            raise ValueError(f"{name!r:.60} is not board, next or rise")
        if not re.fullmatch(_PARTS[name], value):
            raise ValueError(f"{name} must be {_ALLOWED[name]}, not {value!r:.60}")
        parts[name] = value
    for name in (name for name in _PARTS if name not in parts):
        raise ValueError(f"the position has no {name}")
    board = np.array(list(parts["board"]), np.uint8).reshape(SIZE, SIZE)
    fallen = np.take_along_axis(board, (board != 0).argsort(axis=0, kind="stable"), axis=0)
    return Position.from_engine(fallen.tobytes(), int(parts["next"]), int(parts["rise"]))


def _one_line(text: str) -> str:
    return " ".join(text.split())
