"""Tables and prose whose every number nbval compares."""

import hashlib
import math
from collections.abc import Mapping
from dataclasses import dataclass
from numbers import Real
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from drop7kit.statistics.estimates import Estimate

_LONGEST_CELL = 200


def digest(text: str) -> str:
    """Eight characters that change with the text."""
    return hashlib.sha256(text.encode()).hexdigest()[:8]


def shown(value: Any, spec: str | None = None) -> str:
    """A value as tables show it: thousands separated, and with the decimals that its size needs."""
    if value is None or value is pd.NA or (isinstance(value, float) and math.isnan(value)):
        return ""
    if isinstance(value, bool | np.bool_):
        return "yes" if value else "no"
    if isinstance(value, Estimate):
        return (
            shown(value.value, spec)
            if math.isnan(value.low)
            else format(value, spec or _spec_for(value))
        )
    if isinstance(value, Real):
        return format(value, spec or _spec_for([float(value)]))
    return str(value)


def _spec_for(numbers: ArrayLike) -> str:
    """One format for these numbers, from their typical size."""
    sizes = np.abs(np.asarray(numbers, float))
    sizes = sizes[np.isfinite(sizes)]
    if np.allclose(sizes, sizes.round(), rtol=0, atol=1e-9):
        return ",.0f"
    size = np.median(sizes)
    return ",.0f" if size >= 1000 else ",.2f" if size >= 10 else ",.3f"


@dataclass(frozen=True, eq=False)
class Shown:
    """A table of text. Its plain form ends in a digest of every cell, hidden rows included."""

    cells: pd.DataFrame
    most_rows: int

    def __repr__(self) -> str:
        text = self.cells.to_string(max_rows=self.most_rows, max_colwidth=_LONGEST_CELL)
        every_cell = digest(self.cells.to_csv(lineterminator=" "))
        return f"{text}\n[{len(self.cells):,} rows, digest {every_cell}]"

    def _repr_html_(self) -> str:
        cells = self.cells.head(self.most_rows).map(lambda cell: cell[:_LONGEST_CELL])
        # One row of headings: pandas would give the index's name a row of its own.
        cells.index = pd.Index([_joined(key) for key in cells.index])
        corner = _joined(tuple(filter(None, self.cells.index.names))).replace("_", " ")
        more = f"<p>The first {len(cells)} of {len(self.cells):,} rows.</p>"
        # The class keeps MathJax away from a $ in a user's text.
        markup = cells.rename_axis(columns=corner).to_html(classes="tex2jax_ignore", border=0)
        return markup + more * (len(cells) < len(self.cells))


def _joined(key: object) -> str:
    return ", ".join(map(str, key)) if isinstance(key, tuple) else str(key)


def table(
    data: pd.DataFrame | Mapping[Any, Mapping[str, Any]],
    formats: str | Mapping[str, str] = "",
    most_rows: int = 64,
) -> Shown:
    """A frame, or a dict of rows, as a table to end a cell with. Its `.cells` hold the text.

    `formats` is a format spec, or one for each named column. Seeds show in hex, and x, x_low and
    x_high (or value, low and high) become one estimate. Only `most_rows` rows are drawn.
    """
    frame = data if isinstance(data, pd.DataFrame) else _frame_of_rows(data)
    columns = {name: frame[name].tolist() for name in frame.columns}
    for name in list(columns):
        ends = ("low", "high") if name == "value" else (f"{name}_low", f"{name}_high")
        if all(end in columns for end in ends):
            columns[name] = list(map(Estimate, columns[name], *map(columns.pop, ends), strict=True))
    cells = {}
    for name, values in columns.items():
        spec = formats if isinstance(formats, str) else formats.get(name, "")
        heading = str(name).replace("_", " ")
        if any(isinstance(value, Estimate) for value in values):
            heading += " (95% interval)"
        elif frame[name].dtype.kind == "f":
            spec = spec or _spec_for(values)
        is_seed = name in ("seed", "seed_start") and frame[name].dtype.kind in "iu"
        cells[heading] = [f"{value:#010x}" if is_seed else shown(value, spec) for value in values]
    return Shown(pd.DataFrame(cells, index=frame.index, dtype=object), most_rows)


def _frame_of_rows(rows: Mapping[Any, Mapping[str, Any]]) -> pd.DataFrame:
    index = pd.Index(list(rows))
    return pd.DataFrame([dict(row) for row in rows.values()], index=index, dtype=object)


@dataclass(frozen=True)
class Prose:
    """Markdown that shows itself."""

    text: str

    def __repr__(self) -> str:
        return self.text

    def _repr_markdown_(self) -> str:
        return self.text


def say(*paragraphs: str) -> Prose:
    """Computed paragraphs as Markdown, to end a cell with. Empty ones are left out."""
    return Prose("\n\n".join(" ".join(each.split()) for each in paragraphs if each))
