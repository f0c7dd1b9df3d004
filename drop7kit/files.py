"""Writing, reading and finding files in folders that other people and programs use too."""

import json
import os
import shutil
import uuid
from collections.abc import Iterable
from pathlib import Path


def write_atomically(path: Path, data: bytes | Iterable[bytes]) -> None:
    """All or nothing, whenever the process dies. A file keeps its permissions and its links."""
    target = path.resolve()
    partial = target.with_name(f".{uuid.uuid4().hex}.partial")
    try:
        with partial.open("xb") as file:
            file.writelines([data] if isinstance(data, bytes) else data)
            file.flush()
            os.fsync(file.fileno())
        if target.exists():
            shutil.copymode(target, partial)
        partial.replace(target)
    finally:
        partial.unlink(missing_ok=True)


def decoded(data: bytes) -> str:
    """UTF-8, -16 or -32. What matters in our files is ASCII, so any other text may be mangled."""
    return data.decode(json.detect_encoding(data), "replace")


def visible_files(folder: Path, pattern: str) -> list[Path]:
    """In order of name, without what macOS, editors and office programs leave beside a file."""
    found = (path for path in folder.glob(pattern) if not path.name.startswith((".", "~", "#")))
    return sorted(filter(Path.is_file, found))
