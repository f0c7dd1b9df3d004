"""Reading a position from text, as people paste it."""

import re

from drop7kit.engine.constants import SIZE

EXAMPLE = "0000000000000000000000000000000000000009003588488 next 6 rise 3"
LONGEST_TEXT = 10_000

_CELLS = SIZE * SIZE
_FIELDS = {"next": r"next(?:[ _]?disc)?", "rise": r"(?:moves[ _]until[ _])?rise(?: in)?"}
_PREFIX = re.compile(r"^(?:position\b(?:\.parse)?[\s:=(]*)?(?:board\b[\s:=]*)?")
_SEPARATORS = re.compile(r"""[\s/|,;'"`()\[\]\ufeff\u200b]+""")


def read_notation(text: str) -> tuple[bytes, int, int]:
    """The 49 codes, the next disc and the moves until the rise. The board is not checked."""
    if not isinstance(text, str):
        raise TypeError(f"A position must be text such as {EXAMPLE!r}, not {type(text).__name__}")
    if len(text) > LONGEST_TEXT:
        raise ValueError(f"A position is at most {LONGEST_TEXT:,} characters, not {len(text):,}")
    rest, numbers = text.lower().replace("\ufeff", "").strip(), []
    for name, spelling in _FIELDS.items():
        field = re.compile(rf"{spelling}[\s:=]*(-?[0-9]{{1,9}})(?![0-9])(?:\.$)?")
        found = field.findall(rest)
        if len(found) != 1:
            problem = "has no" if not found else "has more than one"
            raise ValueError(f"{_quote(text)} {problem} '{name} N'. A position reads {EXAMPLE!r}.")
        numbers.append(int(found[0]))
        rest = field.sub(" ", rest)
    return _read_cells(_PREFIX.sub("", rest.lstrip("'\"`( ")), text), numbers[0], numbers[1]


def _read_cells(board: str, text: str) -> bytes:
    groups = [group for group in _SEPARATORS.split(board) if group]
    cells = "".join(groups).replace(".", "0")
    if stray := re.search("[^0-9]", cells):
        raise ValueError(
            f"Cell {stray.start() + 1} of {_quote(text)} is {stray[0]!r}. "
            "A cell is 0 or . (empty), 1 to 7, 8 (solid cover) or 9 (cracked cover)."
        )
    # Rows of 6 and 8 cells add up, but would shift discs into the wrong columns.
    lines = [_SEPARATORS.sub("", line) for line in re.split(r"[\n/]", board)]
    for rows in ([line for line in lines if line], groups):
        for number, row in enumerate(rows, 1):
            if len(rows) == SIZE and len(row) != SIZE:
                raise ValueError(
                    f"Row {number} from the top, {_quote(row)}, has {len(row)} cells, not {SIZE}."
                )
    if len(cells) != _CELLS:
        hint = (
            " Were its leading zeros lost?" if 0 < len(cells) < _CELLS and cells[0] != "0" else ""
        )
        raise ValueError(f"A board has {_CELLS} cells, but {_quote(text)} has {len(cells)}.{hint}")
    return bytes(map(int, cells))


def _quote(text: str) -> str:
    return repr(text if len(text) <= 120 else f"{text[:117]}...")
