"""The study's files of per-game results, as frames that pair with ours."""

import json
import os
from typing import Any

import numpy as np
import pandas as pd

from drop7kit.arguments import finite_number, seed_number, whole_number
from drop7kit.cohorts.playing import FIELDS
from drop7kit.cohorts.seeds import move_cap
from drop7kit.engine.constants import BOARD_CLEAR_POINTS, MOVES_PER_RISE, RISE_POINTS, SIZE
from drop7kit.exchange.fields import field, matching, reading

Games = dict[str, pd.DataFrame]

_COHORT, _POPULATION = "drop7-lifetime-cohort-v1", "drop7-leaf-evolution-population-v1"
_ROW = "drop7-game-result-v1"
# Our names for each layout's counts.
_COMMON = {"score": "score", "moves": "moves"}
_SCREEN_COUNTS = _COMMON | {
    "numberedCleared": "clears",
    "coversRevealed": "reveals",
    "maxChainDepth": "longest_chain",
}
_COHORT_COUNTS = _SCREEN_COUNTS | {"rises": "rises", "chainPoints": "wave_points"}
_ROW_COUNTS = _COMMON | {
    "numberedClears": "clears",
    "coveredReveals": "reveals",
    "maximumChainDepth": "longest_chain",
}
_VOIDING = ("illegalDecisions", "incompleteDecisions", "runnerFailures")
# The rest of what a row must have.
_ROW_TEXTS = {
    "experimentId": (r"EX-\d{8}(-[a-z0-9]+)+-[0-9a-f]{8}", "EX-20260902-name-c1fd8987"),
    "runId": (r"RUN-\d{8}T\d{6}Z-[0-9a-f]{8}", "RUN-20260902T035644Z-c1fd8987"),
    **dict.fromkeys(("policyId", "cohortId", "seedLeaseId", "trajectoryChecksum"), (".+", "a")),
}
_ROW_NUMBERS = ("cohortOrdinal", "meanChainDepth", *_VOIDING)
_ROW_OPTIONAL_NUMBERS = ("logicalWork", "nodesOrTransitions", "modelInferences", "wallSeconds")
_ROW_FIELDS = {
    "format",
    "seedHex",
    "censored",
    *_ROW_COUNTS,
    *_ROW_TEXTS,
    *_ROW_NUMBERS,
    *_ROW_OPTIONAL_NUMBERS,
}


def read_games(path: str | os.PathLike[str]) -> Games:
    """Read one of the study's screens, cohorts or files of rows. Returns {policy: its games}.

    Each frame has those of `run_cohort`'s columns that the file can give, with our meanings, so it
    goes into `compare`, `gate` and `summary`. A void or malformed file is refused with the reason.
    """
    with reading(path) as text:
        lines = [line for line in text.splitlines() if line.strip()]
        is_a_row_a_line = len(lines) > 1 and all(_ROW in line and "{" in line for line in lines)
        record: Any = list(map(json.loads, lines)) if is_a_row_a_line else json.loads(text)
        kind = record.get("format") if isinstance(record, dict) else _ROW
        if kind == _ROW:
            return _read_rows(record if isinstance(record, list) else [record])
        if kind == _COHORT:
            _refuse_void(field(record, "config", dict))
            rows, cap = field(record, "gamesDetail", list), field(record, "maximumMoves")
            return {field(record, "policy", str): _cohort_frame(rows, cap)}
        if kind not in (None, _POPULATION):
            raise ValueError(f"its format, {kind!r:.60}, is not one of per-game results")
        return _read_arms(record, is_screen=kind is None)


def _read_arms(record: Any, is_screen: bool) -> Games:
    arms = {}
    for arm in field(record, "individuals", list):
        name, rows = field(arm, "name", str), field(arm, "games", list)
        _refuse_void(arm)
        if name in arms:
            raise ValueError(f"two of its arms are named {name!r}")
        if is_screen:
            arms[name] = _screen_frame(rows, field(field(record, "config"), "moveCap"))
        else:
            arms[name] = _cohort_frame(rows, field(record, "maximumMoves"))
    if not arms:
        raise ValueError("it has no games")
    return arms


def _screen_frame(rows: list[Any], cap: Any) -> pd.DataFrame:
    """A screen counts the discs after each move, and we count them before."""
    games = _frame(rows, _SCREEN_COUNTS, cap)
    moves, rises = games["moves"], games["moves"] // MOVES_PER_RISE
    discs_at_end = SIZE + moves + SIZE * rises - games["clears"]
    may_have_failed = ~games["censored"] & (moves % MOVES_PER_RISE == 0)
    # The last rise failed, unless it may instead have filled the board.
    is_unknown = may_have_failed & (discs_at_end == SIZE * SIZE)
    games["rises"] = rises - may_have_failed
    games["occupancy"] -= (discs_at_end - SIZE * may_have_failed - SIZE) / moves
    if is_unknown.any():
        games.loc[:, "occupancy"] = games["occupancy"].mask(is_unknown)
        games["rises"] = games["rises"].mask(is_unknown)
    return _in_order(games)


def _cohort_frame(rows: list[Any], cap: Any) -> pd.DataFrame:
    """The study's own count of board clears takes two in one move for one, so it is not read."""
    games = _frame(rows, _COHORT_COUNTS, cap)
    bonus = games["score"] - RISE_POINTS * games["rises"] - games["wave_points"]
    stated = [row.get("clearPoints", points) for row, points in zip(rows, bonus, strict=True)]
    _refuse(
        games,
        (bonus < 0) | (bonus % BOARD_CLEAR_POINTS != 0) | (bonus != stated),
        "its points do not add up",
    )
    return _in_order(games.assign(board_clears=bonus // BOARD_CLEAR_POINTS))


def _read_rows(rows: list[Any]) -> Games:
    policies: dict[str, list[Any]] = {}
    for row in rows:
        matching("format", field(row, "format"), _ROW, _ROW)
        for name in row.keys() - _ROW_FIELDS:
            raise ValueError(f"a row has the unknown field {name!r:.60}")
        for name, (pattern, example) in _ROW_TEXTS.items():
            matching(name, field(row, name), pattern, example)
        for name in (*_ROW_NUMBERS, *_ROW_OPTIONAL_NUMBERS):
            is_absent = field(row, name) is None and name in _ROW_OPTIONAL_NUMBERS
            if not is_absent and finite_number(name, row[name]) < 0:
                raise ValueError(f"{name} must not be negative")
        policies.setdefault(row["policyId"], []).append(row)
    if not policies:
        raise ValueError("it has no games")
    return {name: _in_order(_frame(own, _ROW_COUNTS, None)) for name, own in policies.items()}


def _frame(rows: list[Any], counts: dict[str, str], cap: Any) -> pd.DataFrame:
    """What every layout has. Only rows of the last kind lack a cap and an occupancy."""
    if not rows:
        raise ValueError("a policy in it has no games")
    has_cap, records = counts is not _ROW_COUNTS, []
    for row in rows:
        game: dict[str, Any] = {
            ours: whole_number(name, field(row, name), 0, 2**53) for name, ours in counts.items()
        }
        _refuse_void(row)
        game["censored"], seed = field(row, "censored", bool), field(row, "seedHex")
        if has_cap or seed is not None:
            game["seed"] = seed_number(
                "seedHex", matching("seedHex", seed, "0[xX].+", "0xa51d1000")
            )
        if has_cap:
            game["occupancy"] = finite_number("meanOccupiedCells", field(row, "meanOccupiedCells"))
            game["max_moves"] = move_cap(cap)
        records.append(game)
    games = pd.DataFrame(records).dropna(axis="columns")  # one protected seed hides them all
    _refuse(games, games["moves"] == 0, "it has no moves")
    least = RISE_POINTS * ((games["moves"] - 1) // MOVES_PER_RISE)
    _refuse(
        games,
        games["score"] < least,
        f"it scores less than {RISE_POINTS:,} a rise, as the study's early runs did",
    )
    if "seed" in games:
        _refuse(games, games["seed"].duplicated(), "its seed comes twice")
    if has_cap:
        is_cut_short = games["censored"] & (games["moves"] != games["max_moves"])
        _refuse(
            games,
            is_cut_short | (games["moves"] > games["max_moves"]),
            "its moves do not suit the cap",
        )
    return games


def _refuse_void(record: dict[str, Any]) -> None:
    for name in _VOIDING:
        if record.get(name, 0) != 0:
            raise ValueError(f"it is void, because {name} is {record[name]!r:.60}")


def _refuse(games: pd.DataFrame, faulty: Any, reason: str) -> None:
    for index in np.flatnonzero(faulty)[:1]:
        game = f"seed {games['seed'][index]:#010x}" if "seed" in games else f"game {index + 1}"
        raise ValueError(f"{game} cannot be used: {reason}")


def _in_order(games: pd.DataFrame) -> pd.DataFrame:
    games = games[[name for name in FIELDS if name in games]]
    return games.sort_values("seed", ignore_index=True) if "seed" in games else games
