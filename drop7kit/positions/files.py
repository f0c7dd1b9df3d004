"""Reading users' positions from a text file or a CSV."""

import csv
import io
import os
import re
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

import numpy as np

from drop7kit.engine.constants import SIZE
from drop7kit.positions.notation import EXAMPLE, LONGEST_TEXT, read_notation
from drop7kit.positions.position import Position, checked_boards, require_settled

LARGEST_FILE = 50_000_000

_HEADINGS = {
    "board": {"board", "cells"},
    "next": {"next", "nextdisc", "disc"},
    "rise": {"rise", "movesuntilrise", "risein"},
    "position": {"position"},
}
_COMMENT = re.compile(r"#(?:\s|[0-9.]{7}|[a-z]{2}|$)")  # not "#1" or "#NUM!", which may begin a row
_LABEL = re.compile(r"^[A-Za-z ]*#[0-9]{1,6}:?(?=\s)")  # such as "Game #1:"
_ONE_FIELD = re.compile(r"(next|rise|moves)[a-z_ ]*[\s:=]*[0-9]\W*", re.IGNORECASE)
_SEPARATORS = ",;\t|"
_NOT_A_DATE = r"(?<![0-9.])(?!\d\d?\.\d\d?\.\d{2,4}\b)"
_BOARD_LIKE = re.compile(_NOT_A_DATE + r"[0-9.]{6}|(?:[0-9.][ \t,;]){6}|\d[eE]\+\d")
_FIELD = {
    name: re.compile(rf"{name}[a-z_ ]*[\s:=,;]*[0-9]", re.IGNORECASE) for name in ("next", "rise")
}

Entry = tuple[int, str]  # a line number, and a position's notation


def read_positions(path: str | os.PathLike[str]) -> list[Position]:
    """Every position in a UTF-8 file: lines or grids of notation, or a CSV.

    A CSV has the columns board, next_disc and rise, or one column named position. Nothing that
    might be a position is passed over: if one cannot be read, the error gives its line.
    """
    file = Path(path).expanduser()
    if not file.is_file():
        raise ValueError(f"There is no file {file}")
    if file.stat().st_size > LARGEST_FILE:
        raise ValueError(f"{file.name} is larger than the limit of {LARGEST_FILE:,} bytes")
    try:
        return parse_positions(file.read_text(encoding="utf-8-sig"))
    except UnicodeDecodeError:
        raise ValueError(f"{file.name} is not UTF-8 text. Save it as 'CSV UTF-8'.") from None
    except (ValueError, csv.Error) as error:
        raise ValueError(f"{file.name}: {error}") from None


def parse_positions(text: str) -> list[Position]:
    lines = list(io.StringIO(text, newline=None))
    entries = list(_table_entries(lines) or _text_entries(lines))
    if not entries:
        raise ValueError(
            f"no positions were found. Write lines such as {EXAMPLE!r}, or a CSV with the heading "
            "board,next_disc,rise."
        )
    try:  # all at once, which is far quicker
        positions = [Position.from_engine(*read_notation(notation)) for _, notation in entries]
        cells = np.frombuffer(b"".join(position.cells for position in positions), np.uint8)
        require_settled(checked_boards(cells.reshape(-1, SIZE, SIZE)))
        for disc_and_clock in {(each.next_disc, each.moves_until_rise) for each in positions}:
            Position(np.zeros((SIZE, SIZE)), *disc_and_clock)
    except ValueError:
        return [_parse_entry(*entry) for entry in entries]  # again, to find the line
    return positions


def _parse_entry(line: int, notation: str) -> Position:
    try:
        return Position.parse(notation)
    except ValueError as error:
        raise ValueError(f"line {line}: {error}") from None


def _table_entries(lines: list[str]) -> Iterator[Entry] | None:
    """None unless a heading comes before the first board."""
    for index, line in enumerate(lines):
        if _COMMENT.match(line.strip()):
            continue
        if _BOARD_LIKE.search(line) and _FIELD["next"].search(line):
            return None
        for separator in _SEPARATORS if not _BOARD_LIKE.search(line) else "":
            if places := _find_columns(next(csv.reader([line], delimiter=separator), [])):
                if any(re.search("[0-9.]{14}", earlier) for earlier in lines[:index]):
                    raise ValueError(
                        f"there are boards above the heading, which is on line {index + 1}"
                    )
                return _rows(lines, index, separator, places)
    return None


def _find_columns(cells: list[str]) -> list[int]:
    names = [re.sub("[^a-z0-9]", "", cell.lower()) for cell in cells]
    found = {
        key: [i for i, name in enumerate(names) if name in _HEADINGS[key]] for key in _HEADINGS
    }
    for keys in (("board", "next", "rise"), ("position", "next", "rise"), ("position",)):
        if all(found[key] for key in keys):
            for key in (key for key in keys if len(found[key]) > 1):
                raise ValueError(f"the heading has more than one column for {key!r}")
            return [found[key][0] for key in keys]
    return []


def _rows(lines: list[str], heading: int, separator: str, places: list[int]) -> Iterator[Entry]:
    reader = csv.reader(
        lines[heading + 1 :], delimiter=separator, skipinitialspace=True, strict=True
    )
    for row in reader:
        line, cells = heading + 1 + reader.line_num, [cell.strip() for cell in row]
        if not any(cells) or _COMMENT.match(cells[0]) or _find_columns(cells) == places:
            continue
        board, *numbers = (cells[place] if place < len(cells) else "" for place in places)
        board = board.removeprefix("=")  # ="0012" is how a spreadsheet is told to keep zeros
        _refuse_number(line, board)
        if numbers:
            disc, clock = (_whole_number(line, number) for number in numbers)
            ending = f" next {disc} rise {clock}"
            board = board.removesuffix(ending) + ending  # the cell may hold the whole notation
        yield line, board


def _whole_number(line: int, text: str) -> int:
    with suppress(ValueError):
        if (number := float(text.replace(",", "."))).is_integer():
            return int(number)
    raise ValueError(f"line {line}: the next disc and the rise must be whole numbers, not {text!r}")


def _refuse_number(line: int, board: str) -> None:
    """Zeros are never put back: a spreadsheet that drops them also rounds away digits."""
    if re.fullmatch(r"[1-9][0-9]{0,47}([.,]0)?|[0-9]([.,][0-9]+)?e\+?[0-9]+", board, re.IGNORECASE):
        raise ValueError(
            f"line {line}: the board {board} has lost its leading zeros, and perhaps other digits, "
            "as happens when a spreadsheet takes it for a number. Import that column as text from "
            "the original file, or write boards with / between the rows."
        )


def _text_entries(lines: list[str]) -> Iterator[Entry]:
    """A position may take several lines. It ends once it has a board, a next disc and a rise."""
    pending, first = "", 0
    for number, line in enumerate(lines, 1):
        line = _LABEL.sub("", _COMMENT.split(line)[0]).strip()
        has_both = all(field.search(line) for field in _FIELD.values())
        if not (_BOARD_LIKE.search(line) or has_both or _ONE_FIELD.fullmatch(line) or pending):
            continue  # a title, or an empty row
        if _FIELD["next"].search(pending) and _FIELD["next"].search(line):
            yield first, pending  # too short to be whole, and the parser will say why
            pending = ""
        pending, first = f"{pending}\n{line}".strip(), first if pending else number
        is_whole = (
            all(field.search(pending) for field in _FIELD.values()) and len(pending) > SIZE * SIZE
        )
        if is_whole or len(pending) > LONGEST_TEXT:
            yield first, pending
            pending = ""
    if pending:
        raise ValueError(
            f"line {first}: {pending[:70]!r} is not a whole position. "
            f"A position reads {EXAMPLE!r}, "
            "and a CSV needs the heading board,next_disc,rise."
        )
