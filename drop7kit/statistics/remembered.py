"""Figures of games that are slow to work out, kept in the user's cache folder.

A cache that is damaged, full or read-only costs only the time to work them out again.
"""

import hashlib
import sqlite3
import zlib
from collections.abc import Callable
from contextlib import closing, suppress
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from platformdirs import user_cache_path

FOLDER = user_cache_path("drop7kit") / "figures"
_TABLE = "CREATE TABLE IF NOT EXISTS games (key PRIMARY KEY, figures, crc) WITHOUT ROWID"


def remembered(
    method: str, work_out: Callable[[pd.DataFrame], NDArray[np.float64]], games: pd.DataFrame
) -> NDArray[np.float64]:
    """A row of `work_out` for each game. `method` must name all else that the row depends on."""
    facts = games[["seed", "max_moves", "score", "columns"]].itertuples(index=False, name=None)
    keys = [hashlib.sha256(repr((method, each)).encode()).digest()[:16] for each in facts]
    path = FOLDER / f"{method}.sqlite"
    found = _execute(path, "SELECT * FROM games WHERE key = ?", [(key,) for key in keys])
    known = {key: figures for key, figures, crc in found if crc == _crc(key, figures)}
    if missing := [place for place, key in enumerate(keys) if key not in known]:
        rows = zip(missing, work_out(games.iloc[missing]), strict=True)
        fresh = {keys[place]: row.tobytes() for place, row in rows}
        kept = [(*each, _crc(*each)) for each in fresh.items()]
        _execute(path, "REPLACE INTO games VALUES (?, ?, ?)", kept)
        known |= fresh
    return np.frombuffer(b"".join(known[key] for key in keys)).reshape(len(keys), -1)


def _crc(*cells: object) -> int:
    """SQLite does not notice damage within a value."""
    return zlib.crc32(repr(cells).encode())


def _execute(path: Path, statement: str, each: list[tuple[Any, ...]]) -> list[Any]:
    """The rows that a statement gives for each set of values, or none if the cache fails."""
    with suppress(OSError, UnicodeError):
        try:
            path.parent.mkdir(parents=True, exist_ok=True)
            with closing(sqlite3.connect(path)) as database, database:
                database.execute("PRAGMA synchronous = OFF")
                database.execute(_TABLE)
                return [row for values in each for row in database.execute(statement, values)]
        except sqlite3.DatabaseError as error:
            if getattr(error, "sqlite_errorcode", None) != sqlite3.SQLITE_BUSY:
                path.unlink()
    return []
