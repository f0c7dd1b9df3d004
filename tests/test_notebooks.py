"""The notebooks as files, through papermill, and as a regression check."""

import ast
import re
import shutil
from concurrent.futures import ThreadPoolExecutor

import nbformat
import pandas as pd
import pytest
import yaml
from helpers import ROOT, run_module, stored_lines

import drop7kit as d7
from drop7kit.workbench.cli import main

NOTEBOOKS = sorted((ROOT / "notebooks").glob("*.ipynb"))
SWEEP = ROOT / "notebooks" / "terminal-utility-sweep.ipynb"
SMALL = ["-p", "depth", "2", "-p", "games", "6"]
LONGEST_CELL = 20  # lines. A longer one is a function missing from the library.
each_notebook = pytest.mark.parametrize("path", NOTEBOOKS, ids=lambda path: path.stem)


def tagged(notebook, tag):
    return [cell for cell in notebook.cells if tag in cell.metadata.get("tags", [])]


@each_notebook
def test_a_saved_notebook_is_whole_and_says_nothing_about_its_run(path):
    notebook = nbformat.read(path, 4)
    assert notebook.metadata.kernelspec.name == "python3"
    assert set(notebook.metadata) == {"kernelspec", "language_info"}
    assert notebook.cells[0].source.split("\n\n")[1].endswith("?")
    assert [len(tagged(notebook, tag)) for tag in ("parameters", "main-picture", "answer")] == [
        1,
        1,
        1,
    ]
    for cell in (cell for cell in notebook.cells if cell.cell_type == "code"):
        assert cell.execution_count
        assert not cell.source.startswith("%")
        assert set(cell.metadata) <= {"tags"}
        assert len(cell.source.splitlines()) <= LONGEST_CELL, cell.source
        for output in cell.outputs:
            assert output.output_type in ("execute_result", "display_data")
            assert not re.search(r"^<Figure|at 0x|(^|\s)/\w+/\w+/", output.data["text/plain"])


@each_notebook
def test_an_answer_leads_with_one_sentence(path):
    [answer] = tagged(nbformat.read(path, 4), "answer")
    assert re.match(r"\*\*[^*]{20,}\.\*\*", answer.outputs[-1].data["text/markdown"])


def test_every_published_figure_that_can_be_checked_is_checked_in_a_saved_notebook():
    saved = "".join(path.read_text(encoding="utf-8") for path in NOTEBOOKS)
    file = ROOT / "drop7kit" / "display" / "published.yaml"
    entries = yaml.safe_load(file.read_text(encoding="utf-8")).values()
    rows = [
        f"<th>{subject}: {name}</th>"
        for entry in entries
        if "settings" in entry
        for subject, figures in entry["figures"].items()
        for name in figures
    ]
    assert rows
    assert [row for row in rows if row not in saved] == []


@each_notebook
def test_the_parameters_cell_holds_only_plain_defaults_that_nothing_reassigns(path):
    notebook = nbformat.read(path, 4)
    [cell] = tagged(notebook, "parameters")
    defaults = {
        node.targets[0].id: ast.literal_eval(node.value) for node in ast.parse(cell.source).body
    }
    reader, *later = [
        c.source for c in notebook.cells[notebook.cells.index(cell) + 1 :] if c.cell_type == "code"
    ]
    for name in defaults:
        assert re.search(rf'"{name}"|\b{name}=', reader) or (
            "d7.SHARED" in reader and name in d7.SHARED
        )
        assert not re.search(rf"^{name}\b[\w, ]* = |^for {name} in", "\n".join(later), re.MULTILINE)


def papermill(folder, *options, notebook=SWEEP):
    folder.mkdir(exist_ok=True)
    return run_module("papermill", notebook, "out.ipynb", "--log-output", *options, cwd=folder)


def test_four_runs_at_once_on_one_store_with_every_spelling(tmp_path, store):
    spellings = [
        ["-p", "terminal_utility", "-1e4", "-p", "seed_start", "0xa51d1000"],
        ["-y", "{terminal_utility: -1e4, seed_start: 0xa51d1000}"],
        ["-p", "terminalUtility", "[-10_000, -1_000_000]", "-p", "seedStart", str(0xA51D1000)],
        ["-y", "{terminal_utility: [-10_000, -1e6], seed_start: '0xa51d1000', store: true}"],
    ]

    def run(number):
        return papermill(
            tmp_path / str(number), *SMALL, "-p", "output", "out.csv", *spellings[number]
        )

    with ThreadPoolExecutor(4) as pool:
        runs = list(pool.map(run, range(4)))
    assert len(stored_lines(store)) == 12
    means = [
        d7.run_cohort(d7.Expectimax(2, 5, u), d7.COHORT_B, 6, store=False)["score"].mean()
        for u in (-1e4, -1e6)
    ]
    for number, finished in enumerate(runs):
        assert finished.returncode == 0, finished.stderr
        assert pd.read_csv(tmp_path / str(number) / "out.csv")["mean"].tolist() == pytest.approx(
            means
        )
        assert "the main table is in" in finished.stderr


def test_store_false_keeps_nothing_and_progress_shows_in_the_log(tmp_path, store):
    finished = papermill(
        tmp_path,
        "-p",
        "store",
        "false",
        "-p",
        "games",
        "8",
        "-p",
        "terminal_utility",
        "-1e6",
        "-p",
        "workers",
        "1",
    )
    assert finished.returncode == 0, finished.stderr
    assert re.search(r"d4s5: +100%.*8/8 \[\d\d:\d\d<", finished.stderr)
    assert not store.exists()


@pytest.mark.parametrize(
    ("name", "value", "message"),
    [
        ("terminal_utilty", "-1", "Did you mean 'terminal_utility'"),
        ("terminal_utility", "nan", "terminal_utility must be a finite"),
    ],
)
def test_a_bad_parameter_fails_the_run(tmp_path, name, value, message):
    finished = papermill(tmp_path, *SMALL, "-p", name, value)
    assert finished.returncode != 0
    assert message in finished.stderr


@pytest.fixture
def workspace(tmp_path):
    assert main(["init", str(tmp_path)]) == 0
    return tmp_path


def nbval(workspace, **environment):
    return run_module(
        "pytest", "--nbval", "-x", f"notebooks/{SWEEP.name}", cwd=workspace, **environment
    )


def test_a_changed_number_fails_nbval_until_the_notebook_is_refreshed(workspace):
    path = workspace / "notebooks" / SWEEP.name
    path.write_text(path.read_text().replace("games = 64", "games = 63"))
    assert "mismatch 'text/" in nbval(workspace).stdout
    assert main(["refresh", SWEEP.stem]) == 0
    assert nbval(workspace).returncode == 0
    assert str(workspace) not in path.read_text()


@pytest.mark.slow
@pytest.mark.parametrize(
    ("file", "old", "new"),
    [
        ("engine/constants.py", "RISE_POINTS = 17_000", "RISE_POINTS = 17_001"),
        ("leaves/fair/potential.py", "0.35 *", "0.36 *"),
    ],
)
def test_a_changed_rule_fails_nbval_although_the_old_kernels_are_cached(workspace, file, old, new):
    changed = shutil.copytree(ROOT / "drop7kit", workspace / "changed" / "drop7kit") / file
    changed.write_text(changed.read_text().replace(old, new))
    before = stored_lines(workspace / "data")
    finished = nbval(workspace, PYTHONPATH=str(workspace / "changed"))
    assert finished.returncode == 1
    assert re.search("stale.*drop7kit refresh", finished.stdout)
    assert stored_lines(workspace / "data") == before


def test_a_notebook_that_fails_is_not_refreshed(workspace, capsys):
    path = workspace / "notebooks" / SWEEP.name
    path.write_text(broken := path.read_text().replace("games = 64", "games = 0"))
    assert main(["refresh", str(path)]) == 1
    assert "games must be a whole number" in capsys.readouterr().err
    assert path.read_text() == broken
