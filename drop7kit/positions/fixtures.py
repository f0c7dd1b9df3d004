"""Positions that the study and this project keep coming back to."""

from drop7kit.positions.notation import read_notation
from drop7kit.positions.position import Position

_LINES = {
    # The three that audit 02 quotes.
    "initial": "0000000000000000000000000000000000000000008888888 next 4 rise 5",
    "manual": "0000000000000000000000000000000000000009003588488 next 6 rise 3",
    "walked": "0000000000000000000006107166886898888888888888888 next 3 rise 5",
    # The first decision that the rollout veto routes on seed 0xa51e3f30.
    "routed": "0000000000000000000000006000057109799989888888888 next 3 rise 5",
    "about to rise": "0000000000000000000000050076016006602914589889988 next 6 rise 1",
    "crowded": "0000000030000097200008816000889506188860488888988 next 1 rise 1",
    "near death": "9000000840000295070188702098889998888888888888888 next 3 rise 3",
    "last chance": "9000000840000295070188702098889998888888888888888 next 4 rise 1",
}

# Made without the checks, which would compile a kernel on import. A test runs them.
FIXTURES = {name: Position.from_engine(*read_notation(line)) for name, line in _LINES.items()}

# Stored games record their policy's values on these. To change them makes every store stale.
TRIPWIRE = tuple(FIXTURES.values())[:8]
