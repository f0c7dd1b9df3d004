"""What the library tells a waiting user. It all goes to stderr and is never part of a result."""

import os
import sys

CHECKING = "DROP7KIT_CHECKING"


def checking() -> bool:
    """Whether nbval is comparing outputs. Notices are then silent and the store is read-only."""
    return os.environ.get(CHECKING) == "1"


def notify(message: str) -> None:
    if not checking():
        sys.stderr.write(f"drop7kit: {message}\n")
        sys.stderr.flush()
