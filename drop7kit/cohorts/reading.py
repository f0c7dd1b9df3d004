"""Reading a file of games a block at a time, so that memory goes only to the games wanted."""

import json
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from drop7kit.arguments import LAST_SEED
from drop7kit.cohorts.file_format import Header, Layout, genuine_rows, read_layout
from drop7kit.cohorts.playing import COUNTS, Games, as_games, replay_totals, some_games
from drop7kit.cohorts.scanning import CELLS, COLUMNS_STOP, START, STOP, scan
from drop7kit.cohorts.seeds import MOST_MOVES
from drop7kit.files import decoded

_BLOCK_BYTES, _HEADER_BYTES = 1 << 21, 1 << 17
_OUTLINED = ("seed", "max_moves", "score", "censored", "check")


class Part(NamedTuple):
    """The games that are wanted. Every line is checked, but only these are replayed."""

    seeds: range = range(LAST_SEED + 1)
    cap: int | None = None
    # An outline has only what a listing shows, and replays only games that may be censored.
    is_outline: bool = False

    def holds(self, games: Games) -> NDArray[np.bool_]:
        is_in = (games["seed"] >= self.seeds.start) & (games["seed"] < self.seeds.stop)
        return is_in if self.cap is None else is_in & (games["max_moves"] == self.cap)


WHOLE, OUTLINE = Part(), Part(is_outline=True)


def sound_games(path: Path, header: Header, part: Part = WHOLE) -> tuple[Games, int]:
    """The games that are unedited and replay to what they say, and how many lines are not.

    They come once each, by seed and then by cap.
    """
    layout, blocks, lost = layout_of(path), [], 0
    for text in _blocks(path):
        games, unreadable = _genuine_games(text, layout, header, part)
        is_sound = _replay(games)
        kept = {name: games[name] for name in (_OUTLINED if part.is_outline else games)}
        blocks.append(some_games(kept, is_sound))
        lost += unreadable + int((~is_sound).sum())
    games = {name: np.concatenate([each.pop(name) for each in blocks]) for name in [*blocks[0]]}
    keys, checks = _keys(games["seed"], games["max_moves"]), games.pop("check")
    if (keys[1:] > keys[:-1]).all():
        return games, lost
    order = _distinct(keys, checks)
    last = order[np.append(np.diff(keys[order]) > 0, True)]  # two games cannot both be a seed's
    return {name: games.pop(name)[last] for name in [*games]}, lost + len(order) - len(last)


def _genuine_games(text: bytes, layout: Layout, header: Header, part: Part) -> tuple[Games, int]:
    """Those of the part that match their checks, and how many lines of any part do not."""
    lines = scan(text, len(header.counters), header.salt)
    seeds, caps = lines[CELLS : CELLS + 2]
    is_read = (lines[COLUMNS_STOP] > 0) & (seeds <= LAST_SEED) & (caps > 0) & (caps <= MOST_MOVES)
    rest = b"".join(text[start:stop] for start, stop in lines[[START, STOP]].T[~is_read].tolist())
    rows, lost = genuine_rows(rest.decode(errors="replace"), layout, header)
    others = as_games(rows, (*header.counters, "check"))
    others = some_games(others, part.holds(others))

    lines = lines.compress(is_read & part.holds({"seed": seeds, "max_moves": caps}), axis=1)
    cells = dict(zip((*header.names, "check"), lines[CELLS:], strict=True))
    needed = (cells["moves"] >= cells["max_moves"]) | (not part.is_outline)
    spans = np.c_[cells["columns"], lines[COLUMNS_STOP]][needed].tolist()
    cells["columns"] = np.full(len(needed), "", object)
    cells["columns"][needed] = [text[start:stop].decode() for start, stop in spans]
    return {
        name: np.concatenate([cells[name], values], dtype=values.dtype, casting="unsafe")
        for name, values in others.items()
    }, lost


def _replay(games: Games) -> NDArray[np.bool_]:
    """Which are sound. Those that have their columns get their occupancy and `censored` too."""
    is_sound = games["columns"] == ""
    if len(places := np.flatnonzero(~is_sound)):
        columns, caps = games["columns"][places].tolist(), games["max_moves"][places]
        replayed = replay_totals(games["seed"][places].tolist(), columns)
        moves, censored = replayed["moves"], replayed["censored"]
        agrees = replayed["legal"] & np.where(censored, moves == caps, moves <= caps)
        agrees &= moves == [len(each) for each in columns]
        for name in COUNTS:
            agrees &= replayed[name] == games[name][places]
        is_sound[places] = agrees
        games["occupancy"][places], games["censored"][places] = replayed["occupancy"], censored
    return is_sound


def tidied(path: Path, header: Header) -> Iterator[bytes] | None:
    """The file's lines, by seed and with no repeats. None if they are so, or it needs mending."""
    if not begins_with(path, heading := header.text().encode()):
        return None
    keys, checks, starts, size = [], [], [], 0
    for text in _blocks(path):
        if text and not text.endswith(b"\n"):
            return None
        lines = scan(text, len(header.counters), header.salt)
        is_read, at = lines[COLUMNS_STOP] > 0, lines[START] + size
        # Any other line stays, before the games and in its order. So the heading does.
        keys.append(np.where(is_read, _keys(*lines[CELLS : CELLS + 2]), at - 2**62))
        checks.append(lines[-1].astype(np.uint32))
        starts.append(at)
        size += len(text)
    order = _distinct(np.concatenate(keys), np.concatenate(checks))
    bounds = np.concatenate([*starts, [size]])
    if size == len(heading) or np.array_equal(order, np.arange(len(bounds) - 1)):
        return None
    return _lines_at(path, bounds, order)


def _lines_at(path: Path, bounds: NDArray[np.int64], order: NDArray[np.intp]) -> Iterator[bytes]:
    with path.open("rb", buffering=0) as file:
        for line in order:
            file.seek(start := bounds.item(line))
            yield file.read(bounds.item(line + 1) - start)


def _keys(seeds: NDArray[np.int64], caps: NDArray[np.int64]) -> NDArray[np.int64]:
    return seeds * (MOST_MOVES + 1) + caps


def _distinct(keys: NDArray[np.int64], checks: NDArray[np.integer]) -> NDArray[np.intp]:
    """The places of the lines that differ, in the order of their keys."""
    order = np.lexsort((checks, keys))
    is_new = (np.diff(keys[order]) != 0) | (np.diff(checks[order]) != 0)
    return order[np.append(True, is_new)]


def begins_with(path: Path, text: bytes) -> bool:
    with path.open("rb") as file:
        return file.read(len(text)) == text


def layout_of(path: Path) -> Layout:
    """A merge conflict can leave header lines anywhere. A game's line has no # and no m."""
    marked = (text for text in _blocks(path) if b"#" in text or b"m" in text)
    return read_layout((text.decode(errors="replace") for text in marked), path.name)


def read_header(path: Path) -> Header | None:
    """As recorded at the top of a file, or None if it is not a file of games."""
    with path.open("rb") as file:
        top = read_layout([decoded(file.read(_HEADER_BYTES))], path.name)
    if not (top.settings and top.fingerprints):
        return None
    return Header(top.settings[0], top.fingerprints[0], top.counters)


def _blocks(path: Path) -> Iterator[bytes]:
    """Whole lines of UTF-8. There is always a block, even if there is no file."""
    if not path.exists():
        yield b""
        return
    with path.open("rb") as file:
        text = file.read(_BLOCK_BYTES) + file.readline()
        is_plain = json.detect_encoding(text) == "utf-8"
        yield text if is_plain else decoded(text + file.read()).encode()
        while text := file.read(_BLOCK_BYTES):
            yield text + file.readline()
