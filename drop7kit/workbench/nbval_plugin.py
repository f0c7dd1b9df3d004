"""A pytest plugin that makes `pytest --nbval` a true regression check of any drop7kit notebook."""

import os
from collections.abc import Generator
from typing import Any
from unittest import mock

import pytest

from drop7kit.notices import CHECKING

# Only a Styler's address and id. A broader pattern would hide seeds.
SANITISED = {r"at 0x[0-9a-f]+>": "at ADDRESS>", r"T_[0-9a-f]{5}": "T_ID"}


def _is_notebook(node: Any) -> bool:
    return type(node).__name__ == "IPyNbFile"


def pytest_collectstart(collector: Any) -> None:
    if _is_notebook(collector):
        collector.skip_compare += ("stderr",)  # notices and progress, ours or a library's
        collector.sanitize_patterns.update(SANITISED)


@pytest.hookimpl(wrapper=True)
def pytest_runtest_setup(item: pytest.Item) -> Generator[None, None, None]:
    """A notebook's kernel starts here and inherits the environment; other tests must not."""
    for_kernel = {CHECKING: "1", "JUPYTER_PREFER_ENV_PATH": "1"}
    if not _is_notebook(item.parent):
        return (yield)
    with mock.patch.dict(os.environ, for_kernel):
        return (yield)
