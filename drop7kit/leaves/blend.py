"""A weighted sum of leaves, which is what `+` and `*` make of them."""

import threading
from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property
from typing import Any, Self

import numpy as np
import pandas as pd
from numba import carray
from numpy.typing import NDArray

from drop7kit.arguments import distinct_names, finite_number, whole_number
from drop7kit.leaves.leaf import LEAF_SIGNATURE, CompiledLeaf, Leaf
from drop7kit.leaves.user import as_leaf
from drop7kit.positions.position import Position
from drop7kit.simd.calling import call_address
from drop7kit.simd.compiler import callback
from drop7kit.simd.memory import Table, pointer_to

# A blend's parameters have a row like this for each term, and then a row of zeros.
_ADDRESS, _PARAMETERS, _WEIGHT, _TERM_WORDS = range(4)
_MOST_TERMS = 1000
_MAKING = threading.Lock()


@dataclass(frozen=True, init=False, repr=False)
class Blend(Leaf):
    """`parts` are pairs of a weight and a leaf. Its terminal utility is the same sum of theirs."""

    parts: tuple[tuple[float, Leaf], ...]

    def __init__(self, parts: Iterable[tuple[float, Any]]) -> None:
        flat = []
        for given, each in parts:
            weight, leaf = finite_number("A leaf's weight", given), as_leaf(each)
            inner = leaf.parts if isinstance(leaf, Blend) else [(1.0, leaf)]
            flat += [(finite_number("A leaf's weight", weight * w), part) for w, part in inner]
        whole_number("The number of a blend's terms", len(flat), 1, _MOST_TERMS)
        vars(self).update(parts=tuple(flat), cost=sum(leaf.cost for _, leaf in flat))

    def terms(self, position: Position) -> pd.DataFrame:
        """Each term's value, weight and contribution. The contributions add up to the leaf."""
        rows = [(value := leaf(position), w, w * value + 0.0) for w, leaf in self.parts]
        names = pd.Index(self._names, name="term")
        return pd.DataFrame(rows, names, ["value", "weight", "contribution"])

    @property
    def own_terminal_utility(self) -> float | None:
        own = [(weight, leaf.own_terminal_utility) for weight, leaf in self.parts]
        weighed = [weight * utility for weight, utility in own if utility is not None]
        return sum(weighed) + 0.0 if weighed else None

    @cached_property
    def _compiled(self) -> tuple[CompiledLeaf | None, object]:
        """With the terms' own parameters, which must live as long as their addresses are used."""
        terms = [leaf.compiled() for _, leaf in self.parts]
        rows = np.zeros((len(terms) + 1, _TERM_WORDS), np.int64)
        for row, term, (weight, _) in zip(rows, terms, self.parts, strict=False):
            if term is None:
                return None, None
            row[_ADDRESS], row[_PARAMETERS] = term.address, term.parameters.ctypes.data
            row.view(np.float64)[_WEIGHT] = weight
        return CompiledLeaf(_blended_leaf().address, rows), terms

    def compiled(self) -> CompiledLeaf | None:
        with _MAKING:  # a second thread's copy would free the first's parameters while in use
            return self._compiled[0]

    def table_values(self, positions: Table, clock: int) -> NDArray[np.float64]:
        """Term by term, so that one that fails can say why."""
        values = (weight * leaf.table_values(positions, clock) for weight, leaf in self.parts)
        return sum(values, np.zeros(positions.shape[1]))

    @property
    def _names(self) -> list[str]:
        return distinct_names(leaf.name for _, leaf in self.parts)

    def _owners(self) -> dict[str, tuple[int, str | None]]:
        """Each setting's term, and its name there: None for the term's weight."""
        own = [(at, each) for at, (_, leaf) in enumerate(self.parts) for each in leaf.adjustable()]
        names, uses = self._names, Counter(setting for _, setting in own)
        return {
            **{setting: (at, setting) for at, setting in own if uses[setting] == 1},
            **{f"{names[at]}.{setting}": (at, setting) for at, setting in own},
            **{name: (at, None) for at, name in enumerate(names)},
        }

    def adjustable(self) -> dict[str, Any]:
        """Each term's weight, by its name, and settings: `term.setting`, or bare if unique."""
        return {
            name: self.parts[at][1].adjustable()[setting] if setting else self.parts[at][0]
            for name, (at, setting) in self._owners().items()
        }

    def _changed(self, setting: str, value: Any) -> Self:
        at, own = self._owners()[setting]
        weight, leaf = self.parts[at]
        changed = (weight, leaf.with_setting(own, value)) if own else (value, leaf)
        return type(self)([*self.parts[:at], changed, *self.parts[at + 1 :]])

    def settings(self) -> dict[str, Any]:
        return {"kind": "Blend", "parts": [[w, leaf.settings()] for w, leaf in self.parts]}

    @property
    def user_code(self) -> tuple[Any, ...]:
        return tuple(code for _, leaf in self.parts for code in leaf.user_code)

    @property
    def label(self) -> str:
        def named(leaf: Leaf) -> str:
            if leaf.label.startswith(leaf.name):
                return leaf.label
            return f"{leaf.name}({leaf.label})" if leaf.label else leaf.name

        return self._written([named(leaf) for _, leaf in self.parts], "×")

    def __repr__(self) -> str:
        return self._written([repr(leaf) for _, leaf in self.parts], "*")

    def _written(self, terms: list[str], times: str) -> str:
        words = []
        for (weight, _), term in zip(self.parts, terms, strict=True):
            factor = "" if abs(weight) == 1 else f"{abs(weight):.12g} {times} "
            words.append(f"{'-' if weight < 0 else '+'} {factor}{term}")
        return " ".join(words).removeprefix("+ ")

    def __reduce__(self) -> tuple[Any, ...]:
        return Blend, (self.parts,)  # addresses mean nothing in another process


@callback(LEAF_SIGNATURE)
def _blended_leaf(
    table_at: int, width: int, count: int, clock: int, terms_at: int, out: int
) -> None:
    table, values, own = (
        carray(table_at, 1, np.uint64),
        carray(out, count, np.float64),
        np.empty(width),
    )
    values[:] = 0
    terms = carray(pointer_to(terms_at), (_MOST_TERMS + 1, _TERM_WORDS), np.int64)
    weights = carray(pointer_to(terms_at), terms.shape, np.float64)
    for term in range(_MOST_TERMS):
        if not terms[term, _ADDRESS]:
            break
        parameters, weight = terms[term, _PARAMETERS], weights[term, _WEIGHT]
        arguments = table.ctypes.data, width, count, clock, parameters, own.ctypes.data
        call_address(terms[term, _ADDRESS], arguments)
        for board in range(count):
            values[board] += weight * own[board]
