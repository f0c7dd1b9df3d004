"""Reading the study's JSON, with errors that name the file and the field."""

import json
import os
import re
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from drop7kit.files import decoded

LARGEST_FILE = 200_000_000
SLUG = r"[a-z0-9][a-z0-9-]*"


@contextmanager
def reading(path: str | os.PathLike[str]) -> Iterator[str]:
    """Gives the file's text. Whatever is found wrong with it is reported under its name."""
    file = Path(path).expanduser()
    if not file.is_file():
        raise ValueError(f"There is no file {file}")
    if file.stat().st_size > LARGEST_FILE:
        raise ValueError(f"{file.name} is larger than the limit of {LARGEST_FILE:,} bytes")
    try:
        yield decoded(file.read_bytes())
    except (json.JSONDecodeError, RecursionError) as error:
        raise ValueError(f"{file.name} is not JSON: {error}") from None
    except (TypeError, ValueError) as error:
        raise ValueError(f"{file.name}: {error}") from None


def field(record: Any, name: str, kind: type = object) -> Any:
    if not isinstance(record, dict) or name not in record:
        raise ValueError(f"{name} is missing")
    if not isinstance(record[name], kind):
        raise ValueError(f"{name} must be a {kind.__name__}, not {record[name]!r:.60}")
    return record[name]


def matching(name: str, text: object, pattern: str, such_as: str) -> str:
    if not (isinstance(text, str) and re.fullmatch(pattern, text, re.DOTALL)):
        raise ValueError(f"{name} must be text such as {such_as!r}, not {text!r:.60}")
    return text
