"""What the library tells a waiting user. It all goes to stderr and is never part of a result."""

import os
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any

from tqdm import tqdm

CHECKING = "DROP7KIT_CHECKING"


def checking() -> bool:
    """Whether nbval is comparing outputs. Notices are then silent and the store is read-only."""
    return os.environ.get(CHECKING) == "1"


def notify(message: str) -> None:
    if not checking():
        sys.stderr.write(f"drop7kit: {message}\n")
        sys.stderr.flush()


def progress_bar(is_wanted: bool, **options: Any) -> tqdm:
    """Plain text, which a papermill log shows too. tqdm itself obeys TQDM_DISABLE=1."""
    hidden = {} if is_wanted and not checking() else {"disable": True}
    return tqdm(
        file=sys.stderr, delay=0.5, mininterval=0.5, miniters=1, smoothing=0, **hidden, **options
    )


@contextmanager
def brief_interrupt(message: Callable[[], str]) -> Iterator[None]:
    """An interrupt then says this, and in a notebook nothing more."""
    try:
        yield
    except KeyboardInterrupt as interrupt:
        interrupt.args = (said := message(),)
        # IPython shows these lines in place of the traceback.
        vars(interrupt)["_render_traceback_"] = lambda: [f"Interrupted. {said}"]
        raise
