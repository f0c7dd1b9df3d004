"""The tripwire that stops stored games from outliving the code that played them."""

import numpy as np

from drop7kit.policies.policy import Policy

_TOLERANCE = 1e-6
_OURS = "built-in"


def fingerprint(policy: Policy) -> str:
    numbers = (f"{round(number, 8) + 0.0!r}".removesuffix(".0") for number in policy.fingerprint())
    return " ".join([f"code:{policy.user_code}" if policy.user_code else _OURS, *numbers])


def disagreement(recorded: str, current: str) -> str | None:
    """Why two fingerprints are not of one policy, or None if they are."""
    (old_code, *old), (new_code, *new) = recorded.split(" "), current.split(" ")
    if old_code != new_code:
        return "its code has changed"
    try:
        agree = len(old) == len(new) and np.allclose(
            np.array(old, float), np.array(new, float), rtol=0, atol=_TOLERANCE
        )
    except ValueError:
        return "its recorded fingerprint is damaged"
    return None if agree else "its values on the fixed test positions have changed"
