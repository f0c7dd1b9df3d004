"""Reading and checking the lines of a file of games in compiled code, since there may be a million.

It knows a line only as `rows_text` writes it. Its slow twin, `genuine_rows`, is given the rest.
"""

import zlib

import numpy as np
from numpy.typing import NDArray

from drop7kit.cohorts.playing import FIELDS
from drop7kit.engine.constants import SIZE
from drop7kit.simd.compiler import helper, kernel
from drop7kit.simd.memory import Integers

# A scan has these rows, and from CELLS one for each cell of a line: its number, or where its
# columns begin. COLUMNS_STOP is 0 unless the line matches its check.
START, STOP, COLUMNS_STOP, CELLS = range(4)
_OCCUPANCY, _CENSORED, _COLUMNS = map(FIELDS.index, ("occupancy", "censored", "columns"))
_NEWLINE, _RETURN, _COMMA, _SPACE, _QUOTE, _OPEN, _CLOSE, _ZERO, _A, _C, _K, _X = b"\n\r, '[]0ackx"
_MOST_DIGITS = 15  # so that no number overflows
_ALL_BITS = 0xFFFFFFFF
_CRC = np.array([zlib.crc32(bytes([byte]), _ALL_BITS) ^ _ALL_BITS for byte in range(256)])


def scan(text: bytes, counters: int, salt: int) -> NDArray[np.int64]:
    """A column for each line of the text."""
    characters = np.append(np.frombuffer(text, np.uint8), np.uint8(_NEWLINE))  # it ends any loop
    stops = np.flatnonzero(characters == _NEWLINE) + 1
    lines = np.zeros((CELLS + len(FIELDS) + counters + 1, len(stops)), np.int64)
    lines[START, 1:], lines[STOP] = stops[:-1], np.minimum(stops, len(text))
    _scan_lines(characters, salt, lines)
    return lines[:, : -1 if text.endswith(b"\n") else None]


@kernel("void(uint8[::1], int64, int64[:, ::1])")
def _scan_lines(text: Integers, salt: int, lines: Integers) -> None:
    for line in range(lines.shape[1]):
        lines[COLUMNS_STOP, line] = _scan_line(text, lines[START, line], salt, lines[CELLS:, line])


@helper
def _scan_line(text: Integers, at: int, salt: int, cells: Integers) -> int:
    """The check is of a list as Python prints it: [seed, cap, counts..., 'columns', counters...]"""
    if text[at] != _ZERO or text[at + 1] != _X:
        return 0
    cells[0], at = _number(text, at + 2, 16)
    crc, columns_stop = _with_number(_with(salt ^ _ALL_BITS, _OPEN), cells[0]), 0
    for cell in range(1, len(cells) - 1):
        if text[at] != _COMMA or cells[cell - 1] < 0:
            return 0
        at += 1
        if cell in (_OCCUPANCY, _CENSORED):
            while text[at] != _COMMA and text[at] != _NEWLINE:
                at += 1
            continue
        crc = _with(_with(crc, _COMMA), _SPACE)
        if cell != _COLUMNS:
            cells[cell], at = _number(text, at, 10)
            crc = _with_number(crc, cells[cell])
            continue
        if text[at] != _C:
            return 0
        crc, cells[cell], at = _with(crc, _QUOTE), at + 1, at + 1
        while _ZERO <= text[at] < _ZERO + SIZE:
            crc, at = _with(crc, text[at]), at + 1
        crc, columns_stop = _with(crc, _QUOTE), at * (at > cells[cell])
    if text[at] != _COMMA or text[at + 1] != _K or cells[-2] < 0:
        return 0
    cells[-1], at = _number(text, at + 2, 16)
    is_whole = text[at + (text[at] == _RETURN)] == _NEWLINE
    return columns_stop * (is_whole and cells[-1] == _with(crc, _CLOSE) ^ _ALL_BITS)


@helper
def _number(text: Integers, start: int, base: int) -> tuple[int, int]:
    """The number that begins here, or -1, and where it stops."""
    number, at = 0, start
    while at < start + _MOST_DIGITS:
        digit = text[at] - _ZERO if text[at] < _A else text[at] - _A + 10
        if not 0 <= digit < (10 if text[at] < _A else base):
            break
        number, at = number * base + digit, at + 1
    return number if at > start else -1, at


@helper
def _with(crc: int, character: int) -> int:
    return _CRC[(crc ^ character) & 0xFF] ^ crc >> 8


@helper
def _with_number(crc: int, number: int) -> int:
    digits, count = 0, 0  # four bits each, with the first one lowest
    while number > 0 or not count:
        digits, count, number = digits << 4 | number % 10, count + 1, number // 10
    for _ in range(count):
        crc, digits = _with(crc, _ZERO + (digits & 15)), digits >> 4
    return crc
