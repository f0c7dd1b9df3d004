"""A notebook's parameters, checked. Papermill alone would run a misspelt one at its default."""

import ast
import re
from types import SimpleNamespace
from typing import Any

import pandas as pd

from drop7kit import values
from drop7kit.arguments import suggestion
from drop7kit.values import Reader
from drop7kit.workbench.output import check_output, write_output
from drop7kit.workbench.reruns import watch_reruns

_INJECTED = "# Parameters\n"
_READERS: dict[str, Reader] = {
    "seed_start": values.seed,
    "games": values.count,
    "max_moves": values.count,
    "workers": values.optional(values.count),
    "store": values.store,
    "scheduler": values.optional(values.text),
    "output": values.optional(values.text),
    "depth": values.count,
    "strata": values.count,
    "reveal_samples": values.count,
    "terminal_utility": values.number,
}
_FOR_COHORTS = ("seed_start", "games", "max_moves", "workers", "store", "scheduler")
SHARED = (*_FOR_COHORTS, "output")


class Parameters(SimpleNamespace):
    """The checked values, as attributes."""

    def cohort(self, **changes: Any) -> dict[str, Any]:
        """The keyword arguments for `run_cohort` or `sweep`, with any `changes` made to them."""
        return {name: value for name, value in vars(self).items() if name in _FOR_COHORTS} | changes

    def are(self, **expected: Any) -> bool:
        """Whether these parameters have these values, such as the study's."""
        return all(getattr(self, name) == value for name, value in expected.items())

    def save(self, main_table: pd.DataFrame) -> None:
        """Write the notebook's main table to `output` as CSV, if there is an `output`."""
        if self.output:
            write_output(self.output, main_table)


def read_parameters(namespace: dict[str, Any], *shared: str, **own: Reader) -> Parameters:
    """Read the named parameters from `globals()`, in the cell right after the parameters cell.

    `shared` are names that every notebook reads alike; `own` gives a reader from `values` for each
    of the others. A name in camelCase, as the study spells them, is accepted too. Returns the
    checked values as attributes. From then on, a cell that uses results of other parameters than
    the present ones says so.
    """
    readers = {name: _READERS[name] for name in shared} | own
    spellings = {_camel_case(name): name for name in readers if "_" in name}
    injected = _injected_names(namespace)
    for name in injected:
        if name not in readers and name not in spellings:
            advice = suggestion(spellings.get(name, name), readers)
            raise ValueError(f"This notebook has no parameter {name!r}. {advice}")
        if spellings.get(name) in injected:
            raise ValueError(f"{name} and {spellings[name]} are one parameter. Give only one.")
    for spelling, name in spellings.items():
        if spelling in namespace:
            namespace[name] = namespace.pop(spelling)
    for name in readers.keys() - namespace.keys():
        raise ValueError(f"The parameter {name} has no value. Run the parameters cell first.")

    parameters = Parameters(**{name: read(name, namespace[name]) for name, read in readers.items()})
    if output := getattr(parameters, "output", None):
        check_output(output, {n: v for n, v in vars(parameters).items() if n != "output"})
    if "get_ipython" in namespace:
        watch_reruns(namespace["get_ipython"](), {name: namespace[name] for name in readers})
    return parameters


def _camel_case(name: str) -> str:
    return re.sub("_(.)", lambda match: match[1].upper(), name)


def _injected_names(namespace: dict[str, Any]) -> list[str]:
    """What papermill's cell set, if that was the last cell to run."""
    history = namespace.get("_ih", [])
    if len(history) < 2 or not history[-2].startswith(_INJECTED):
        return []
    assignments = (node for node in ast.parse(history[-2]).body if isinstance(node, ast.Assign))
    return [ast.unparse(target) for node in assignments for target in node.targets]
