"""A pytest plugin that makes `pytest --nbval` a true regression check of any drop7kit notebook.

pytest loads it for every project in the environment. So it stands outside the package and imports
none of it: a slow or broken numba must not touch anybody else's tests.
"""

import re
from collections.abc import Generator
from typing import Any

import pytest

# Only a Styler's address and id. A broader pattern would hide seeds.
SANITISED = {r"at 0x[0-9a-f]+>": "at ADDRESS>", r"T_[0-9a-f]{5}": "T_ID"}
FOR_KERNEL = {"DROP7KIT_CHECKING": "1", "JUPYTER_PREFER_ENV_PATH": "1"}


def _is_notebook(node: Any) -> bool:
    return type(node).__name__ == "IPyNbFile"


def pytest_collectstart(collector: Any) -> None:
    if _is_notebook(collector):
        collector.skip_compare += ("stderr",)  # notices and progress, ours or a library's
        collector.sanitize_patterns.update(SANITISED)


@pytest.hookimpl(wrapper=True)
def pytest_runtest_setup(item: pytest.Item) -> Generator[None]:
    """A notebook's kernel starts here and inherits the environment; other tests must not."""
    if not _is_notebook(item.parent):
        return (yield)
    with pytest.MonkeyPatch.context() as patch:
        for name, value in FOR_KERNEL.items():
            patch.setenv(name, value)
        return (yield)


@pytest.hookimpl(wrapper=True)
def pytest_runtest_call(item: Any) -> Generator[None]:
    """IPython abandons a cell at a bad magic and says so only on stderr, which is not compared."""
    yield
    if _is_notebook(item.parent) and not item.options["check_exception"]:
        errors = "".join(each.text for each in item.test_outputs if each.get("name") == "stderr")
        if complaint := re.search("UsageError: .*", errors):
            item.raise_cell_error("The cell did not run to its end", complaint[0])
