"""Nothing that a user made is lost, and no check passes that should not."""

import os
import shutil

import nbformat
import pandas as pd
import pytest
from helpers import ROOT, run_module
from nbformat.v4 import new_code_cell, new_notebook

import drop7kit as d7
import drop7kit_pytest
from drop7kit import notices
from drop7kit.cohorts import workspace as workspaces
from drop7kit.workbench.cli import main

TABLE = pd.DataFrame({"mean": [1.5]})
LEFTOVERS = ("._mine.ipynb", ".~mine.ipynb", "~$mine.ipynb", ".#mine.ipynb")


def given(output, **others):
    readers = dict.fromkeys(others, d7.values.text)
    return d7.read_parameters({"output": str(output), **others}, "output", **readers)


def save_notebook(folder, *cells):
    (path := folder / "notebooks" / "mine.ipynb").parent.mkdir(exist_ok=True)
    nbformat.write(new_notebook(cells=list(cells)), path)
    return path


@pytest.mark.parametrize(
    "source",
    [
        "data/d2s5-e785104a06.csv",
        "data/benchmark.json",
        "notebooks/start-here.ipynb",
        "drop7kit/leaves/learned/weights.npz",
        "tests/golden/games.csv",
        "bench/positions.txt",
    ],
)
def test_output_replaces_no_other_file_even_where_an_output_once_was(source, tmp_path):
    path = tmp_path / "out.csv"
    given(path).save(TABLE)
    shutil.copyfile(ROOT / source, path)
    for name in (path, shutil.copyfile(path, tmp_path / "other.csv")):
        with pytest.raises(ValueError, match="output would replace"):
            given(name)


def test_output_replaces_its_own_table_until_somebody_edits_it(tmp_path):
    path = tmp_path / "new" / "out.csv"
    for mean in (1.5, 2.5):
        given(path).save(TABLE.assign(mean=mean))
        assert path.read_text() == f"mean\n{mean}\n"
    moved = path.parent.rename(tmp_path / "a clone") / path.name
    moved.write_bytes(b"mean\r\n2.5\r\n")
    checked = given(moved)
    moved.write_text(edited := "mean,note\n2.5,mine\n")
    with pytest.raises(ValueError, match="output would replace"):
        checked.save(TABLE)
    assert moved.read_text() == edited


def test_output_may_be_an_empty_file_but_no_input_folder_or_impossible_path(tmp_path):
    (path := tmp_path / "out.csv").touch()
    given(path).save(TABLE)
    with pytest.raises(ValueError, match="also positions_file"):
        given(path, positions_file=os.path.relpath(path))
    with pytest.raises(ValueError, match="is a folder"):
        given(tmp_path)
    with pytest.raises(ValueError, match="cannot be written"):
        given(path / "below a file.csv")


def test_an_edit_saved_during_a_refresh_is_kept(tmp_path, capsys):
    edit = "import pathlib; path = pathlib.Path('mine.ipynb')\n"
    edit += "path.write_text(path.read_text().replace('be' + 'fore', 'after'))"
    path = save_notebook(tmp_path, new_code_cell(edit), new_code_cell("'before'"))
    assert main(["refresh"]) == 1
    assert "was changed while it ran" in capsys.readouterr().err
    assert nbformat.read(path, 4).cells[1].source == "'after'"


def test_other_programs_leftovers_are_not_notebooks(tmp_path):
    path = save_notebook(tmp_path, new_code_cell("6 * 7"))
    bystanders = [path.with_name(name) for name in (*LEFTOVERS, "mine.partial")]
    for each in bystanders:
        each.write_bytes(b"\x00\x05\x16\x07")
    path.with_name("folder.ipynb").mkdir()
    assert main(["refresh"]) == main(["report"]) == 0
    assert {page.name for page in (tmp_path / "reports").iterdir()} == {"index.html", "mine.html"}
    assert "<pre>42</pre>" in (tmp_path / "reports" / "mine.html").read_text(encoding="utf-8")
    assert {each.read_bytes() for each in bystanders} == {b"\x00\x05\x16\x07"}


def test_init_copies_no_leftovers_and_touches_no_bystander(tmp_path, monkeypatch):
    shipped, folder = save_notebook(tmp_path), tmp_path / "workspace"
    for name in LEFTOVERS:
        shipped.with_name(name).touch()
    (mine := folder / "notebooks" / "mine.partial").parent.mkdir(parents=True)
    mine.write_text("mine")
    monkeypatch.setattr(workspaces, "shipped_folder", lambda: tmp_path)
    assert main(["init", str(folder)]) == 0
    assert {path.name for path in mine.parent.iterdir()} == {"mine.ipynb", "mine.partial"}
    assert mine.read_text() == "mine"


def test_a_mistyped_magic_fails_nbval_and_a_notice_does_not(tmp_path):
    sources = "import sys; print('a notice', file=sys.stderr)", "%matplotlb inline\nassert False"
    path = save_notebook(tmp_path, *(new_code_cell(each, execution_count=1) for each in sources))
    out = run_module("pytest", "--nbval", "--nbval-current-env", path, cwd=tmp_path).stdout
    assert "1 failed, 1 passed" in out
    assert "`%matplotlb` not found" in out


def test_a_broken_drop7kit_leaves_other_projects_tests_alone(tmp_path):
    (tmp_path / "numba.py").write_text("raise ImportError('broken')")
    (tmp_path / "test_theirs.py").write_text(
        "import sys, pytest\n"
        "def test_theirs():\n"
        "    assert 'drop7kit_pytest' in sys.modules\n"
        "    with pytest.raises(ImportError, match='broken'):\n"
        "        from drop7kit import Position\n"
    )
    finished = run_module("pytest", "test_theirs.py", cwd=tmp_path)
    assert finished.returncode == 0, finished.stdout + finished.stderr


def test_the_plugin_and_the_library_agree_on_what_checking_is(monkeypatch):
    for name, value in drop7kit_pytest.FOR_KERNEL.items():
        monkeypatch.setenv(name, value)
    assert notices.checking()
