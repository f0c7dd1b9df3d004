"""Checks of users' arguments. Each returns the plain value, or says what is allowed."""

from collections import Counter
from collections.abc import Iterable
from difflib import get_close_matches
from numbers import Integral, Real

LAST_SEED = 0xFFFFFFFF
# Far beyond any score, and small enough that no sum in a search can overflow.
LARGEST_NUMBER = 1e100


def whole_number(name: str, value: object, lowest: int, highest: int) -> int:
    allowed = f"{name} must be a whole number from {lowest:,} to {highest:,}, not {value!r}"
    if isinstance(value, bool) or not isinstance(value, Real):
        raise TypeError(allowed)
    # A row of a DataFrame turns its integers into floats, so 4.0 is as good as 4.
    if not (isinstance(value, Integral) or float(value).is_integer()):
        raise ValueError(allowed)
    number = int(value)  # type: ignore[call-overload]
    if not lowest <= number <= highest:
        raise ValueError(allowed)
    return number


def finite_number(name: str, value: object) -> float:
    allowed = f"{name} must be a finite number, within ±{LARGEST_NUMBER:g}, not {value!r}"
    if isinstance(value, bool) or not isinstance(value, Real):
        raise TypeError(allowed)
    if not abs(value if isinstance(value, int) else float(value)) <= LARGEST_NUMBER:
        raise ValueError(allowed)
    return float(value) + 0.0  # -0.0 and 0.0 are one setting


def seed_number(name: str, value: object) -> int:
    """A 32-bit seed, from a number or from text as tables show it ("0xa51d1000")."""
    if isinstance(value, str):
        try:
            value = int(value, 0)
        except ValueError:
            raise ValueError(
                f"{name} must be a seed such as 0xa51d1000 or 12345, not {value!r}"
            ) from None
    return whole_number(name, value, 0, LAST_SEED)


def suggestion(name: str, known: Iterable[str]) -> str:
    """The sentence that follows the news that `name` is unknown."""
    names = list(known)
    close = get_close_matches(name, names, n=1)
    return f"Did you mean {close[0]!r}?" if close else f"Choose from: {', '.join(names)}."


def distinct_names(names: Iterable[str]) -> list[str]:
    """The names, with a number after each repeat: tall, tall #2."""
    uses, distinct = Counter[str](), []
    for name in names:
        uses[name] += 1
        distinct.append(name if uses[name] == 1 else f"{name} #{uses[name]}")
    return distinct
