"""Cells get rerun out of order. One that uses results of earlier parameters says so.

Each name that a cell sets is marked with the parameters behind the names that the cell read.
"""

import ast
import dis
from collections.abc import Iterator, Mapping
from functools import cache
from types import CodeType, ModuleType
from typing import Any

Settings = Mapping[str, str]  # each parameter's repr


def watch_reruns(shell: Any, parameters: Mapping[str, object]) -> None:
    """Note that the cell now running in this IPython shell has read these parameters."""
    watcher = _watcher(shell)
    watcher.present = watcher.in_use = {name: repr(value) for name, value in parameters.items()}


@cache
def _watcher(shell: Any) -> _Watcher:
    watcher = _Watcher(shell)
    shell.events.register("pre_run_cell", watcher.before_cell)
    shell.events.register("post_run_cell", watcher.after_cell)
    return watcher


class _Watcher:
    def __init__(self, shell: Any) -> None:
        self.shell = shell
        self.present: Settings = {}  # as the parameters cell last set them
        self.in_use: Settings = {}  # behind the cell that is running
        self.behind: dict[str, Settings] = {}

    def before_cell(self, cell: Any) -> None:
        reads, _, _ = self._names(cell.raw_cell)
        used = {name: self.behind[name] for name in reads if self.behind.get(name)}
        outdated = [name for name, settings in used.items() if settings != self.present]
        self.in_use = used[outdated[0]] if outdated else self.present if used else {}
        if outdated:
            changed = [name for name, now in self.present.items() if self.in_use.get(name) != now]
            warning = (
                f"**Out of date.** This cell uses {_listed(outdated)}, from before "
                f"{_listed(changed) or 'the parameters'} changed. Run the cells above it again, "
                "in order."
            )
            self.shell.display_pub.publish({"text/markdown": warning, "text/plain": warning})

    def after_cell(self, result: Any) -> None:
        if result is None or not result.success:
            return
        _, writes, is_plain = self._names(result.info.raw_cell)
        namespace = self.shell.user_ns
        # A parameters cell, and not one that reuses a name, as `games = run_cohort(...)` does.
        if is_plain and not self.in_use:
            reset = {name: repr(namespace[name]) for name in writes if name in self.present}
            self.present = {**self.present, **reset}
        for name in writes:
            self.behind[name] = {} if isinstance(namespace.get(name), ModuleType) else self.in_use

    def _names(self, source: str) -> tuple[list[str], list[str], bool]:
        """The globals that a cell takes in, those that it sets, and whether it only sets values."""
        try:
            tree = ast.parse(self.shell.transform_cell(source))
            code = compile(tree, "cell", "exec", ast.PyCF_ALLOW_TOP_LEVEL_AWAIT)
        except SyntaxError:  # IPython reports it
            return [], [], False
        reads, writes = [], []
        for step in _instructions(code):
            if step.opname in ("STORE_NAME", "STORE_GLOBAL"):
                writes.append(step.argval)
            elif step.opname in ("LOAD_NAME", "LOAD_GLOBAL") and step.argval not in writes:
                reads.append(step.argval)
        has_call = any(isinstance(node, ast.Call) for node in ast.walk(tree))
        is_assignments = all(isinstance(node, ast.Assign | ast.AnnAssign) for node in tree.body)
        return reads, writes, is_assignments and not has_call


def _instructions(code: CodeType) -> Iterator[dis.Instruction]:
    yield from dis.get_instructions(code)
    for constant in code.co_consts:
        if isinstance(constant, CodeType):
            yield from _instructions(constant)


def _listed(names: list[str]) -> str:
    return ", ".join(f"`{name}`" for name in names)
