"""The README's and the manual's examples run, and their links lead somewhere."""

import re
import shlex

import pytest
from helpers import ROOT, run_module

import drop7kit as d7
from drop7kit.cohorts.workspace import init_workspace

PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
each_page = pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)


def blocks(page, language):
    return re.findall(rf"^```{language}\n(.*?)^```", page.read_text(encoding="utf-8"), re.S | re.M)


@pytest.mark.parametrize(
    "page", [page for page in PAGES if blocks(page, "python")], ids=lambda page: page.name
)
def test_python_examples_run_and_print_what_they_say(page, tmp_path, monkeypatch, capsys):
    init_workspace(tmp_path)
    monkeypatch.chdir(tmp_path)
    namespace = {"__name__": "__main__"}
    for block in blocks(page, "python"):
        exec(block, namespace)
        printed = capsys.readouterr().out
        for promised in re.findall(r"^print\(.*\)  # (.*)", block, re.M):
            assert promised in printed


@each_page
def test_links(page):
    for target in re.findall(r"\]\((?!http)([^)#]+)", page.read_text(encoding="utf-8")):
        assert (page.parent / target).exists(), target


def test_every_public_name_is_in_the_manual():
    manual = (ROOT / "docs" / "interface.md").read_text(encoding="utf-8")
    assert [name for name in d7.__all__ if not re.search(rf"\b{name}\b", manual)] == []


@pytest.mark.slow
def test_the_readmes_sweep(tmp_path):
    init_workspace(tmp_path)
    [command] = [block for block in blocks(ROOT / "README.md", "sh") if "store false" in block]
    done = run_module(
        *shlex.split(command.replace("\\\n", "").partition("uv run")[2]), cwd=tmp_path
    )
    assert done.returncode == 0, done.stderr
    assert f"the main table is in {tmp_path / 'sweep.csv'}" in done.stderr
