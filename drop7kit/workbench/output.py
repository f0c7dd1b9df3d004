"""A notebook's `output`, which replaces no file but an earlier output that nobody has edited.

A CSV file has no room for a mark that every reader would skip. So a hidden file beside it lists
the digests of the tables that were written under its name.
"""

import hashlib
import os
from collections.abc import Mapping
from pathlib import Path

import pandas as pd

from drop7kit.files import write_atomically
from drop7kit.notices import notify


def check_output(output: str, other_parameters: Mapping[str, object]) -> None:
    """Raise ValueError unless a table can be written to `output` with nothing lost."""
    path = _resolved(output)
    folder = next(parent for parent in (*path.parents, path) if parent.exists())
    if not (folder.is_dir() and os.access(folder, os.W_OK)):
        raise ValueError(f"output cannot be written: {folder} is not a folder that you may change")
    if not path.exists():
        return
    if not path.is_file():
        kind = "a folder" if path.is_dir() else "a device"
        raise ValueError(f"output must name a CSV file, but {output} is {kind}")
    for name, value in other_parameters.items():
        if isinstance(value, str) and _resolved(value) == path:
            raise ValueError(f"output would replace {output}, which is also {name}")
    written = _record(path).read_bytes() if _record(path).exists() else b""
    if (contents := path.read_bytes()) and _digest(contents) not in written:
        raise ValueError(
            f"output would replace {output}, which is not a table as a notebook left it. "
            "Choose another name, or delete that file yourself."
        )


def write_output(output: str, table: pd.DataFrame) -> None:
    """Write the table as CSV, with its index if that has a name."""
    check_output(output, {})  # again, since the games may have taken hours
    path = _resolved(output)
    contents = table.to_csv(index=any(table.index.names), lineterminator="\n").encode()
    path.parent.mkdir(parents=True, exist_ok=True)
    # Appended, and first, so that neither a crash nor a second run leaves a table unlisted.
    with _record(path).open("ab") as record:
        record.write(_digest(contents) + b"\n")
    write_atomically(path, contents)
    notify(f"the main table is in {path}")


def _resolved(path: str) -> Path:
    return Path(os.path.expanduser(path)).resolve()  # noqa: PTH111  # Path's raises on "~text"


def _record(path: Path) -> Path:
    return path.with_name(f".{path.name}.written")


def _digest(contents: bytes) -> bytes:
    return hashlib.sha256(contents.replace(b"\r\n", b"\n")).hexdigest().encode()  # git adds \r
