"""The tripwire that stops stored games from outliving the code that played them.

A fingerprint is a *mark* and then the policy's answers on a few fixed positions:

    built-in 3 -1982.78125 ...
    user:<its leaf's values>:<the Python that ran it>:<its code> 3 -1982.78125 ...
"""

import hashlib
import sys
from dataclasses import replace

import numpy as np

from drop7kit.leaves.leaf import LeafError
from drop7kit.policies.policy import Policy
from drop7kit.policies.selective import SelectiveSearch
from drop7kit.policies.typical import typical_positions
from drop7kit.user_code import code_digest

_TOLERANCE = 1e-6
_OURS, _USERS = "built-in", "user"
_LEAF_GAMES = 256  # about 20,000 positions


def fingerprint(policy: Policy) -> str:
    numbers = (f"{round(number, 8) + 0.0!r}".removesuffix(".0") for number in policy.fingerprint())
    return " ".join([mark(policy), *numbers])


def mark(policy: Policy) -> str:
    if not policy.user_code:
        return _OURS
    python = str(sys.implementation.cache_tag)
    return ":".join([_USERS, _leaf_digest(policy), python, code_digest(policy.user_code)])


def former_fingerprint(policy: Policy) -> str | None:
    """Release 0.1.0 recorded a selective search at effort 1, which says too little of another."""
    if isinstance(policy, SelectiveSearch) and policy.effort > 1:
        return fingerprint(replace(policy, effort=1))
    return None


def disagreement(recorded: str, current: str) -> str | None:
    """Why two fingerprints' answers are not of one policy, or None if they are."""
    old, new = recorded.split(" ")[1:], current.split(" ")[1:]
    try:
        agree = len(old) == len(new) and np.allclose(
            np.array(old, float), np.array(new, float), rtol=0, atol=_TOLERANCE
        )
    except ValueError:
        return "its recorded fingerprint is damaged"
    return None if agree else "its values on the fixed test positions have changed"


def marks_differ(recorded: str, current: str) -> bool:
    """Whether they show that a user's code has changed. Bytecode compares only in one Python."""
    old, new = (each.split(" ")[0].split(":") for each in (recorded, current))
    if len(old) != len(new):  # release 0.1.0 recorded a hash of the source
        return False
    return old[1:2] != new[1:2] or (old[2:3] == new[2:3] and old != new)


def _leaf_digest(policy: Policy) -> str:
    """A leaf is far cheaper to ask than its search, so it is asked about many more boards."""
    if (leaf := getattr(policy, "leaf", None)) is None:
        return ""
    try:
        values = leaf.values(typical_positions(_LEAF_GAMES))
    except LeafError:
        return "fails"
    return hashlib.sha256(values.astype(np.float32).tobytes()).hexdigest()[:16]
