"""Reading a parameter's value, however papermill or a person delivered it.

`-p` and `-y` disagree about what is a number, so every reader takes both text and values.
"""

import re
from collections.abc import Callable, Iterable, Mapping
from typing import Any

from drop7kit.arguments import finite_number, seed_number, whole_number

Reader = Callable[[str, Any], Any]

MOST_VALUES = 1000
_THOUSANDS = re.compile(r"[-+]?[1-9]\d{0,2}(,\d{3})+(\.\d*)?")
_TRUTHS = {
    "true": True,
    "yes": True,
    "on": True,
    "1": True,
    "false": False,
    "no": False,
    "off": False,
    "0": False,
}


def _plain(text: str) -> str:
    return text.replace("−", "-").strip().strip("'\"")


def number(name: str, value: Any) -> float:
    if isinstance(value, str):
        text = _plain(value)
        try:
            value = float(text.replace(",", "") if _THOUSANDS.fullmatch(text) else text)
        except ValueError:
            raise ValueError(
                f"{name} must be a number such as -1e6 or -1_000_000, not {value!r}"
            ) from None
    return finite_number(name, value)


def count(name: str, value: Any) -> int:
    """The library checks the range when the value is used."""
    return whole_number(name, number(name, value), 0, 10**12)


def seed(name: str, value: Any) -> int:
    return seed_number(name, _plain(value) if isinstance(value, str) else value)


def text(name: str, value: Any) -> str:
    if not isinstance(value, str):
        raise TypeError(f"{name} must be text, not {value!r}")
    return value.strip()


def store(name: str, value: Any) -> bool | str:
    """True, false, or a folder."""
    word = str(value).strip().lower()
    return _TRUTHS[word] if word in _TRUTHS else text(name, value)


def optional(reader: Reader) -> Reader:
    def read(name: str, value: Any) -> Any:
        is_nothing = str(value).strip().lower() in {"", "none", "null", "false"}
        return None if is_nothing else reader(name, value)

    return read


def one_of(*choices: str) -> Reader:
    def read(name: str, value: Any) -> str:
        if (word := text(name, value).lower()) not in choices:
            raise ValueError(f"{name} must be one of {', '.join(choices)}, not {value!r}")
        return word

    return read


def several(reader: Reader) -> Reader:
    """One value or a list, without repeats."""

    def read(name: str, value: Any) -> list[Any]:
        if isinstance(value, str):
            value = _split(name, value)
        elif isinstance(value, Mapping) or not isinstance(value, Iterable):
            value = [value]
        values = [
            reader(name, item) for _, item in zip(range(MOST_VALUES + 1), value, strict=False)
        ]
        if not 0 < len(values) <= MOST_VALUES:
            raise ValueError(f"{name} must have from 1 to {MOST_VALUES:,} values")
        if values.count(0) > 1:  # YAML reads [-100,000, -300,000] as [-100, 0, -300, 0]
            raise ValueError(f"{name} arrived as {values}. Write thousands with _ or nothing.")
        return list(dict.fromkeys(values))

    return read


def _split(name: str, listed: str) -> list[str]:
    """A comma may part two values or group thousands. Where it could be either, ask."""
    items = []
    for word in filter(None, re.split(r",?[\s;]+|,(?=[-+'\"])|,$", _plain(listed).strip("[]()"))):
        parts = word.split(",")
        has_padding = any(re.match(r"0\d", part) for part in parts[1:])
        if re.fullmatch(r"0\d+,?", word):  # as in "100 000"
            raise ValueError(f"{name} has a stray {word!r}. Write thousands with _ or nothing.")
        if _THOUSANDS.fullmatch(word) and has_padding:
            items.append(word)
        elif _THOUSANDS.fullmatch(word) or has_padding:
            raise ValueError(
                f"{name} has {word!r}, which could be one number or several. Write thousands with "
                "_ or nothing, and put a space after each comma of a list."
            )
        else:
            items += parts
    return items


def weights(name: str, value: Any) -> dict[str, float]:
    """A mapping, or text such as "solid_exposure=1250, roughness=-10"."""
    if isinstance(value, str):
        pieces = re.split(r"""["']?\b([A-Za-z_]\w*)["']?\s*[=:]""", value.strip().strip("{}"))
        if len(set(pieces[1::2])) < len(pieces[1::2]):
            raise ValueError(f"{name} names a feature twice: {value!r}")
        if pieces[0].strip():
            raise ValueError(
                f"{name} must read like 'solid_exposure=1250, roughness=-10', not {value!r}"
            )
        value = dict(
            zip(pieces[1::2], (each.strip().rstrip(",;") for each in pieces[2::2]), strict=True)
        )
    if not isinstance(value, Mapping | None):
        raise TypeError(f"{name} must map feature names to weights, not {value!r}")
    return {
        str(feature): number(f"{name}: {feature}", weight)
        for feature, weight in (value or {}).items()
    }
