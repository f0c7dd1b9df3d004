"""Reading a parameter's value, however papermill or a person delivered it.

`-p` and `-y` disagree about what is a number, so every reader takes both text and values. A reader
takes the parameter's name, for its errors, and the value. It returns the value in its plain form.
"""

import re
from collections.abc import Callable, Iterable, Mapping
from itertools import islice
from typing import Any

import yaml

from drop7kit.arguments import finite_number, seed_number, whole_number

Reader = Callable[[str, Any], Any]

MOST_VALUES = 1000
_THOUSANDS = re.compile(r"[-+]?[1-9]\d{0,2}(,\d{3})+(\.\d*)?")
_WITH_COMMAS = re.compile(r"[\w.]+(?:(?<=e)[-+]\d+)?(?:,[\d.][\w.]*(?:(?<=e)[-+]\d+)?)+")
# What was "100,000", anywhere in a list; or a whole list that was like "1,250, 2,500".
_SPLIT_THOUSANDS = re.compile(r"(^| )-?[1-9]\d{0,2} 0( |$)|^(-?[1-9]\d? \d{3}( |$)){2,}$")
_NO_COMMAS = "Write thousands with _ or nothing"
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


def _plain(text: str, around: str = "'\"") -> str:
    return text.replace("−", "-").strip().strip(around)


def number(name: str, value: Any) -> float:
    """A finite float, from a number or from text such as "-1e6", "-1_000_000" or "-1,000,000"."""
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
    """A whole number from 0 up. The library checks its range when the value is used."""
    return whole_number(name, number(name, value), 0, 10**12)


def seed(name: str, value: Any) -> int:
    """A 32-bit seed, from a number or from text such as "0xa51d1000"."""
    return seed_number(name, _plain(value) if isinstance(value, str) else value)


def text(name: str, value: Any) -> str:
    """The text, without the spaces around it."""
    if not isinstance(value, str):
        raise TypeError(f"{name} must be text, not {value!r}")
    return value.strip()


def store(name: str, value: Any) -> bool | str:
    """True or False, from any usual word for them; or else the text, as a folder's path."""
    word = str(value).strip().lower()
    return _TRUTHS[word] if word in _TRUTHS else text(name, value)


def optional(reader: Reader) -> Reader:
    """A reader that gives None for None, "none", "null", false or "", and else asks `reader`."""

    def read(name: str, value: Any) -> Any:
        is_nothing = str(value).strip().lower() in {"", "none", "null", "false"}
        return None if is_nothing else reader(name, value)

    return read


def one_of(*choices: str) -> Reader:
    """A reader that gives one of these lower-case words, and refuses any other."""

    def read(name: str, value: Any) -> str:
        if (word := text(name, value).lower()) not in choices:
            raise ValueError(f"{name} must be one of {', '.join(choices)}, not {value!r}")
        return word

    return read


def several(reader: Reader) -> Reader:
    """A reader of one value or a list, which gives a list without repeats."""

    def read(name: str, value: Any) -> list[Any]:
        if isinstance(value, str):
            items = [each.value for each in _parsed(name, value, "[]")]
        elif isinstance(value, Mapping) or not isinstance(value, Iterable):
            items = [value]
        else:
            items = list(islice(value, MOST_VALUES + 1))
            if isinstance(value, list):
                _refuse_split_thousands(name, items)
        if not 0 < len(items) <= MOST_VALUES:
            raise ValueError(f"{name} must have from 1 to {MOST_VALUES:,} values")
        return list(dict.fromkeys(reader(name, item) for item in items))

    return read


def weights(name: str, value: Any) -> dict[str, float]:
    """Weights by name, from a mapping or from text such as "solid_exposure=1250, roughness=-10"."""
    if isinstance(value, str):
        text = re.sub(r"\s*[=:]\s*", ": ", value)
        pairs = [(str(key.value), each.value) for key, each in _parsed(name, text, "{}")]
        if len(value := dict(pairs)) < len(pairs):
            raise ValueError(f"{name} names a feature twice: {text!r}")
    if not isinstance(value, Mapping | None):
        raise TypeError(f"{name} must map feature names to weights, not {value!r}")
    return {
        str(feature): number(f"{name}: {feature}", weight)
        for feature, weight in (value or {}).items()
    }


def _parsed(name: str, text: str, brackets: str) -> list[Any]:
    """YAML's nodes for a list or a mapping, whose own brackets are optional."""
    inside = _WITH_COMMAS.sub(
        lambda match: _ungrouped(name, match[0], is_alone=brackets == "{}"),
        _plain(text, around="[](){}").expandtabs(),
    )
    if stray := re.search(r"\d\s+(0\d+)", inside):  # as in "100 000"
        raise ValueError(f"{name} has a stray {stray[1]!r}. {_NO_COMMAS}.")
    parted = re.sub(r";|(?<=\d)\s+(?=[-+.\w])", ", ", inside)
    try:
        return yaml.compose(f"{brackets[0]}{parted}{brackets[1]}", yaml.BaseLoader).value
    except yaml.YAMLError:
        example = "solid_exposure=1250, roughness=-10" if brackets == "{}" else "-2e5, -5e5"
        raise ValueError(f"{name} must read like {example!r}, not {text!r}") from None


def _ungrouped(name: str, digits: str, is_alone: bool) -> str:
    """A comma may part two values or group thousands. Where it could be either, ask."""
    is_grouped, is_padded = _THOUSANDS.fullmatch(digits), re.search(r",0\d", digits)
    if is_grouped and (is_padded or is_alone):
        return digits.replace(",", "")
    if is_grouped or is_padded:
        raise ValueError(
            f"{name} has {digits!r}, which could be one number or several. {_NO_COMMAS}, "
            "and put a space after each comma of a list."
        )
    return digits


def _refuse_split_thousands(name: str, items: list[Any]) -> None:
    """YAML and Python both read [-100,000] as [-100, 0], and leave no other trace of the comma."""
    text = " ".join(str(item) if type(item) is int else "other" for item in items)
    if _SPLIT_THOUSANDS.search(text):
        raise ValueError(
            f"{name} arrived as {items}, which is what a list becomes when commas group its "
            f"thousands, as in [-100,000]. {_NO_COMMAS}. If these are the values that you meant, "
            "write one of each pair with a decimal point, as in [-100, 0.0]."
        )
