"""Reading users' positions from a text file or a CSV. What might be one is never passed over."""

import csv
import io
import os
import re
from collections.abc import Iterator
from pathlib import Path

import numpy as np

from drop7kit.engine.constants import SIZE
from drop7kit.files import decoded
from drop7kit.positions.notation import EXAMPLE, LONGEST_TEXT, read_notation
from drop7kit.positions.position import Position, checked_boards, require_settled

LARGEST_FILE = 50_000_000

Entry = tuple[int, str]  # a line number, and a position's notation

_HEADINGS = {
    **dict.fromkeys(["board", "cells"], "board"),
    **dict.fromkeys(["next", "nextdisc", "disc"], "next"),
    **dict.fromkeys(["rise", "movesuntilrise", "risein"], "rise"),
    "position": "position",
}
_CELLS = re.compile(r"(?:[0-9.]\W{0,2}){14}|\d[eE]\+\d")  # two rows, or a spreadsheet's 9.0E+48
_BOARD = re.compile(r"(?:[0-9.]\W{0,2}){49}")
_NEXT, _RISE = (re.compile(rf"{name}[a-z_ ]*[\s:=,;]*[0-9]", re.I) for name in ("next", "rise"))
_LABEL = re.compile(r"^[a-z ]*#(?:[0-9]{1,6}:?(?=\s)|[a-z][\w-]*:?(?=\s+[0-9.]{7}))", re.I)
_SPREADSHEET_ERROR = re.compile(r"#[A-Z/0]+[!?]|#N/A|###+")
# What a position's lines are made of, even if they are cut short; and titles that look the same.
_NOTATION = re.compile(
    r"(?:[\W\d_]|board|position|parse|moves|until|disc|in|ne?x?t?|ri?s?e?)*+", re.I
)
_DATE_OR_NUMBERING = re.compile(r"\W*(\d{1,4}[-./]\d\d?[-./]\d{2,4}( [\d:]+)?|[1-9]\d?[.)])\W*")


def read_positions(path: str | os.PathLike[str]) -> list[Position]:
    """The list of positions in a file: lines or grids of notation, or a CSV.

    A CSV has the columns board, next_disc and rise, or one column named position. If a position
    cannot be read, the error gives its line.
    """
    file = Path(path).expanduser()
    if not file.is_file():
        raise ValueError(f"There is no file {file}")
    if file.stat().st_size > LARGEST_FILE:
        raise ValueError(f"{file.name} is larger than the limit of {LARGEST_FILE:,} bytes")
    try:
        return parse_positions(decoded(file.read_bytes()))
    except ValueError as error:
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
    for index, line in enumerate(each.strip() for each in lines):
        is_comment = line.startswith("# ")
        if _BOARD.search(line) and not is_comment:
            return None
        for separator in "" if is_comment else ",;\t|":
            if places := _find_columns(lines[index].split(separator)):
                return _rows(lines, index + 1, separator, places)
    return None


def _find_columns(cells: list[str]) -> list[int]:
    names = [_HEADINGS.get(re.sub("[^a-z0-9]", "", cell.lower())) for cell in cells]
    for keys in (("board", "next", "rise"), ("position", "next", "rise"), ("position",)):
        if set(keys) <= set(names):
            for key in (key for key in keys if names.count(key) > 1):
                raise ValueError(f"the heading has more than one column for {key!r}")
            return [names.index(key) for key in keys]
    return []


def _rows(lines: list[str], above: int, separator: str, places: list[int]) -> Iterator[Entry]:
    reader = csv.reader(lines[above:], delimiter=separator, skipinitialspace=True, strict=True)
    line = above + 1
    try:
        for row in reader:
            cells = [cell.strip() for cell in row]
            others = [cell for place, cell in enumerate(cells) if place != places[0]]
            if any("\n" in cell and _CELLS.search(cell) for cell in others):
                raise csv.Error("a cell runs on over a later board")
            board, *numbers = (cells[place] if place < len(cells) else "" for place in places)
            if any(cells) and not _is_comment(cells[0], board) and _find_columns(cells) != places:
                yield line, _notation(line, board, numbers)
            line = above + reader.line_num + 1
    except csv.Error as error:
        raise ValueError(f"line {line}: a quote mark is stray or not closed ({error})") from None


def _is_comment(first: str, board: str) -> bool:
    """A row that has a board is no comment, whatever its label."""
    is_marked = first.startswith(("#", "```")) and not _SPREADSHEET_ERROR.fullmatch(board)
    return is_marked and (first is board or not (_CELLS.search(board) or board.isdigit()))


def _notation(line: int, board: str, numbers: list[str]) -> str:
    board = board.removeprefix("=")  # ="0012" is how a spreadsheet is told to keep zeros
    # Zeros are never put back: a spreadsheet that drops them also rounds away digits.
    if re.fullmatch(r"[1-9][0-9]{0,47}([.,]0)?|[0-9]([.,][0-9]+)?e\+?[0-9]+", board, re.I):
        raise ValueError(
            f"line {line}: the board {board} has lost its leading zeros, and perhaps other digits, "
            "as happens when a spreadsheet takes it for a number. Import that column as text from "
            "the original file, or write boards with / between the rows."
        )
    ending = ""
    for name, text in zip(("next", "rise"), numbers, strict=False):
        if not (digit := re.fullmatch(r"\+?0*(\d{1,9})([.,]0*)?(e\+?0+)?", text, re.I)):
            raise ValueError(
                f"line {line}: the next disc and the rise must be whole numbers, not {text!r}"
            )
        ending += f" {name} {int(digit[1])}"
    return board.removesuffix(ending) + ending  # the cell may hold the whole notation


def _text_entries(lines: list[str]) -> Iterator[Entry]:
    """A position may take several lines. It ends once it has a board, a next disc and a rise."""
    pending, first = "", 0
    for number, whole_line in enumerate(lines, 1):
        line = _LABEL.sub("", whole_line.strip()).partition("#")[0].strip()
        if not (pending or _could_begin_a_position(line)):
            continue  # a title, or an empty row
        if _NEXT.search(pending) and _NEXT.search(line):
            yield first, pending  # too short to be whole, and the parser will say why
            pending = ""
        pending, first = f"{pending}\n{line}".strip(), first if pending else number
        is_whole = _NEXT.search(pending) and _RISE.search(pending) and len(pending) > SIZE * SIZE
        if is_whole or len(pending) > LONGEST_TEXT:
            yield first, pending
            pending = ""
    if pending:
        raise ValueError(
            f"line {first}: {pending[:70]!r} is not a whole position. A position reads "
            f"{EXAMPLE!r}, and a CSV needs the heading board,next_disc,rise above its rows."
        )


def _could_begin_a_position(line: str) -> bool:
    if _DATE_OR_NUMBERING.fullmatch(line):
        return False
    is_notation = _NOTATION.fullmatch(line) and re.match(
        r"\W*([0-9.]|(board|next|rise|moves).*\d)", line, re.I
    )
    return bool(
        is_notation
        or re.search("[0-9]{7}|[0-9.]{14}", line)
        or (_NEXT.search(line) and _RISE.search(line))
    )
