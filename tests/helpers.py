import os
import subprocess
import sys
import textwrap
import time
from pathlib import Path

import numpy as np
import pandas as pd
from hypothesis import strategies as st
from plain import game as plain

import drop7kit as d7

ROOT = Path(__file__).parents[1]
SHIPPED = ROOT / "data"
HANG = 600  # seconds; only a hang takes this long
# A job that a shell put in the background ignores interrupts, and so would its children.
_PREAMBLE = """import signal
signal.signal(signal.SIGINT, signal.default_int_handler)
import drop7kit as d7
"""

discs, clocks, seeds = st.integers(1, 7), st.integers(1, 5), st.integers(0, 0x70000000)
# Few kinds of disc make the rare patterns common: pairs of 1s, lines of 2s, walls of covers.
_palettes = st.sampled_from([range(1, 10), (1, 2, 8), (2, 2, 2, 9), (5, 6, 7, 8, 9), (3, 4, 9, 9)])
raw_boards = _palettes.flatmap(
    lambda codes: st.tuples(*[st.lists(st.sampled_from(codes), max_size=7).map(tuple)] * 7)
)


@st.composite
def positions(draw):
    """Settled, and with a legal column."""
    move = plain.Move(draw(raw_boards))
    plain.settle(move, lambda _: draw(discs))
    board = move.board if plain.legal(move.board) else ((), *move.board[1:])
    move = plain.Move(board)
    plain.settle(move, lambda _: draw(discs))
    return d7.Position(grid(move.board), draw(discs), draw(clocks))


def grid(board):
    return np.array(plain.reading_order(board), np.uint8).reshape(7, 7)


def as_plain(position):
    return plain.from_grid(position.board), position.next_disc, position.moves_until_rise


def golden(name):
    path = ROOT / "tests" / "golden" / f"{name}.csv"
    return list(pd.read_csv(path, dtype={"board": str, "columns": str}).itertuples())


def position_of(row):
    return d7.Position.parse(f"{row.board} next {row.next_disc} rise {row.rise}")


def start_python(code, **environment):
    return subprocess.Popen(
        [sys.executable, "-c", _PREAMBLE + textwrap.dedent(code)],
        env=os.environ | environment,
        stdout=subprocess.PIPE,
        stderr=subprocess.PIPE,
        text=True,
    )


def run_python(code, **environment):
    process = start_python(code, **environment)
    out, errors = process.communicate(timeout=HANG)
    assert process.returncode == 0, errors
    return out, errors


def run_module(*arguments, cwd=None, **environment):
    return subprocess.run(
        [sys.executable, "-m", *map(str, arguments)],
        cwd=cwd,
        env=os.environ | environment,
        capture_output=True,
        text=True,
        timeout=HANG,
    )


def wait_until(condition):
    deadline = time.monotonic() + HANG / 4
    while not condition():
        assert time.monotonic() < deadline, "waited too long"
        time.sleep(0.02)


def stored_lines(store):
    lines = [line for file in store.glob("*.csv") for line in file.read_text().splitlines()]
    return [line for line in lines if line.startswith("0x")]


# A user's module. Its exception is too rare for the fixed test positions to meet.
EXCEPTIONAL = """
LIMIT = {}
def policy(position, limit=None):
    if max(position.heights) == (limit or LIMIT) and position.next_disc == 1:
        return position.legal_columns[-1]
    return min(position.legal_columns, key=position.heights.__getitem__)
"""
