import pytest
from helpers import SHIPPED, run_module

import drop7kit as d7
from drop7kit.workbench.cli import main


def test_version_and_help_import_nothing_slow():
    for option, start in {"--version": "drop7kit 0.", "--help": "usage: drop7kit"}.items():
        done = run_module("drop7kit", option, PYTHONPROFILEIMPORTTIME="1")
        assert done.stdout.startswith(start)
        assert "argparse" in done.stderr
        assert "numpy" not in done.stderr


@pytest.mark.parametrize(
    "command", ["init", "list", "refresh", "report", "verify", "serve", "train"]
)
def test_every_command_explains_itself(command, capsys):
    with pytest.raises(SystemExit, match="0"):
        main([command, "--help"])
    usage, description, *_ = capsys.readouterr().out.split("\n\n")
    assert (command in usage, description.strip()[-1]) == (True, ".")


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["report"], "no workspace"),
        (["refresh", "nothing"], "no workspace"),
        (["verify"], "no games"),
        (["verify", "--sample", "0"], "--sample must be"),
        (["list", "--store", "nowhere"], "no folder nowhere"),
        (["train", "leaf.npz", "--moves", "many"], "--moves must be a number"),
        (["init", __file__], "Not a directory"),
    ],
)
def test_a_failure_is_one_line_and_a_status(arguments, message, capsys):
    assert main(arguments) == 1
    [line] = capsys.readouterr().err.splitlines()
    assert message in line


def test_init_never_overwrites(tmp_path):
    (mine := tmp_path / "notebooks" / "start-here.ipynb").parent.mkdir()
    mine.write_text("mine")
    assert main(["init", str(tmp_path)]) == 0
    assert mine.read_text() == "mine"
    assert len(list((tmp_path / "data").glob("*.csv"))) == len(list(SHIPPED.glob("*.csv")))


def test_list_and_verify(store, capsys):
    d7.run_cohort(d7.Expectimax(1), 16, 3)
    assert main(["list"]) == main(["verify", "--all"]) == 0
    out = capsys.readouterr().out
    assert "d1s5 0x00000010" in out
    assert "3 played afresh" in out
    [file] = store.glob("*.csv")
    file.write_text(file.read_text().replace("0x00000011,2000,", "0x00000011,2000,1"))
    assert main(["verify"]) == 1


@pytest.mark.slow
def test_a_sample_of_the_shipped_games_plays_the_same_afresh():
    assert main(["verify", "--store", str(SHIPPED)]) == 0
