"""The text of a file of games. `docs/store.md` describes it for readers."""

import csv
import hashlib
import io
import json
import re
import zlib
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import dataclass, field
from typing import Any

from drop7kit.arguments import LAST_SEED
from drop7kit.cohorts.playing import COUNTS, FIELDS, Row
from drop7kit.cohorts.seeds import MOST_MOVES

VERSION = 1
_FORMAT, _POLICY, _FINGERPRINT = "# drop7kit games", "# policy", "# fingerprint"
_HEADING = re.compile(r'"?seed"?([,;\t])"?max_moves.*')
_COLUMNS = re.compile("c[0-6]+")


class StoreError(RuntimeError):
    """Games cannot be read or kept."""


@dataclass(frozen=True)
class Header:
    """Whose games these are, and how that policy played when they were made."""

    settings: str  # JSON
    fingerprint: str  # see fingerprint.py
    counters: tuple[str, ...]

    def text(self) -> str:
        lines = [(_FORMAT, VERSION), (_POLICY, self.settings), (_FINGERPRINT, self.fingerprint)]
        out = io.StringIO()
        csv.writer(out, lineterminator="\n").writerows([*lines, (*self.names, "check")])
        return out.getvalue()

    @property
    def names(self) -> tuple[str, ...]:
        return *FIELDS, *self.counters

    @property
    def salt(self) -> int:
        return zlib.crc32((self.settings + self.fingerprint).encode())


@dataclass
class Layout:
    """What a file says of itself. A merge conflict can leave two of a header line."""

    settings: list[str] = field(default_factory=list)
    fingerprints: list[str] = field(default_factory=list)
    names: tuple[str, ...] = ()  # in its heading, if it has one
    separator: str = ","  # a spreadsheet may have saved it with another

    @property
    def counters(self) -> tuple[str, ...]:
        return tuple(each for each in self.names if each not in (*FIELDS, "check"))


def settings_text(settings: dict[str, Any]) -> str:
    return json.dumps(settings, sort_keys=True)


def file_name(label: str, settings: str, version: str = "") -> str:
    """Readable, safe on any system, and unique even where letter case is ignored."""
    words = re.sub("[^a-z0-9_]+", "-", label.lower().replace("=-", "-minus-")).strip("-")
    return "-".join(filter(None, [words[:60] or "policy", version, _name_ending(settings)]))


def is_file_name(name: str, settings: str) -> bool:
    """Whether `file_name` could have made it. "Copy of ..." and the like it could not."""
    return name.endswith(f"-{_name_ending(settings)}") and bool(re.fullmatch(r"[a-z0-9_.-]+", name))


def _name_ending(settings: str) -> str:
    return f"{hashlib.sha256(settings.encode()).hexdigest()[:10]}.csv"


def _check(row: Row, counters: tuple[str, ...], salt: int) -> str:
    """It ties a row to its policy and shows any edit. The letter keeps spreadsheets off it."""
    facts = [row.get(name) for name in ("seed", "max_moves", *COUNTS, "columns", *counters)]
    return f"k{zlib.crc32(repr(facts).encode(), salt):08x}"


def rows_text(rows: Iterable[Row], header: Header) -> str:
    salt, counters = header.salt, header.counters
    numbers = ",".join(f"{{{name}}}" for name in COUNTS)
    line = f"{{seed:#010x}},{{max_moves}},{numbers},{{occupancy:.4f}},{{censored}},c{{columns}},"
    line += "".join(f"{{{name}}}," for name in counters)
    return "".join(f"{line.format_map(row)}{_check(row, counters, salt)}\n" for row in rows)


def read_layout(texts: Iterable[str], name: str) -> Layout:
    layout = Layout()
    lines = [line for text in texts for line in text.splitlines() if "#" in line or "max_" in line]
    if heading := next(filter(None, map(_HEADING.match, lines)), None):
        layout.names = tuple(filter(None, _split(heading[0], heading[1])))
        layout.separator = heading[1]
    for line in lines:
        key, *values = _split(line, layout.separator)
        if values:
            _read_header_line(key, values[0], layout, name)
    return layout


def genuine_rows(text: str, layout: Layout, header: Header) -> tuple[list[Row], int]:
    """The rows that match their checks, and how many lines do not. A bad one costs only itself."""
    names, rows, lines = layout.names or (*FIELDS, "check"), [], 0
    for line in text.splitlines():
        cells = _split(line, layout.separator)
        if any(cells) and cells[0] != "seed" and not (cells[0].startswith("#") and cells[1:]):
            lines += 1
            with suppress(KeyError, ValueError):
                rows.append(_read_row(dict(zip(names, cells, strict=False)), header))
    return rows, lines - len(rows)


def _split(line: str, separator: str) -> list[str]:
    line = line.strip()
    if '"' not in line or len(line) > csv.field_size_limit():
        return line.split(separator)
    return next(csv.reader([line], delimiter=separator))


def _read_header_line(key: str, value: str, layout: Layout, name: str) -> None:
    if key == _FORMAT and value.isdecimal() and float(value) > VERSION:
        raise StoreError(
            f"{name} has format version {value}, and this drop7kit reads up to {VERSION}. "
            "Upgrade drop7kit, or use another store. The file was left as it is."
        )
    if key == _POLICY:
        layout.settings.append(value)
    if key == _FINGERPRINT:
        layout.fingerprints.append(value)


def _read_row(cells: dict[str, str], header: Header) -> Row:
    row: Row = {name: int(cells[name]) for name in ("max_moves", *COUNTS, *header.counters)}
    row["seed"], row["columns"] = int(cells["seed"], 0), cells["columns"][1:]
    is_in_range = 0 <= row["seed"] <= LAST_SEED and 0 < row["max_moves"] <= MOST_MOVES
    is_game = is_in_range and _COLUMNS.fullmatch(cells["columns"])
    if not is_game or cells["check"] != _check(row, header.counters, header.salt):
        raise ValueError("not a game of this policy")
    row["check"] = int(cells["check"][1:], 16)
    # These two follow from the columns. A spreadsheet rounds and translates them.
    row["occupancy"], row["censored"] = float("nan"), False
    return row
