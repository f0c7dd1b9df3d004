"""Our server and our client, against each other and against faulty programs, in real processes."""

import subprocess
import sys

import pytest
from helpers import HANG

import drop7kit as d7
from drop7kit.exchange.server import answers
from drop7kit.policies.catalogue import named_policy

SERVE = [sys.executable, "-m", "drop7kit", "serve"]
WALKED = d7.FIXTURES["walked"]


def said(*commands, policy="d2s5"):
    return list(answers(named_policy(policy), commands))


def test_the_commands():
    column = d7.Expectimax(2)(WALKED)
    assert said("", "isready now", "d7p", "Go", "quit", "isready") == [
        "readyok",
        *("id name d2s5", "id family drop7kit", "id public-information true", "d7pok"),
        "info unknown command Go",
    ]
    board = str(WALKED)[:49]
    assert (
        said(f"position rise 1 next 3\tboard {board} rise 5", "go", "go fast")
        == [f"bestmove {column}"] * 2
    )
    assert said("position startpos next 3 rise 5", "go", policy="first-legal") == ["bestmove 3"]
    assert said(f"position board {'8' * 49} next 3 rise 5", "go") == ["bestmove none"]
    assert said(f"position board 1{'0' * 48} next 3 rise 5", "go", policy="lowest column") == [
        "bestmove 3"
    ]


@pytest.mark.parametrize(
    "bad",
    [
        "board 000 next 3 rise 5",
        "startpos next 9 rise 5",
        "startpos next 3",
        "startpos next 3 rise",
        "next 3 rise 5 startpos",
        "",
    ],
)
def test_after_a_bad_position_go_is_an_error(bad):
    lines = said("position startpos next 3 rise 5", f"position {bad}", "go")
    assert [line.startswith("info error ") for line in lines] == [True, True]


def test_a_served_policy_plays_the_same_games_and_is_stored_by_name(played):
    program = d7.D7PProgram([*SERVE, "d2s5"], HANG)
    games = d7.run_cohort(program, 0, 3, workers=2, name="outside")
    assert games.equals(d7.run_cohort(d7.Expectimax(2), 0, 3, store=False))
    played.clear()
    assert d7.run_cohort(program, 0, 3, workers=1, name="outside").equals(games)
    assert played == []
    assert (
        d7.Round.gauntlet(2).play(program).columns
        == d7.Round.gauntlet(2).play(d7.Expectimax(2)).columns
    )


def test_only_the_protocol_goes_to_standard_output(tmp_path):
    (tmp_path / "noisy.py").write_text(
        "import os\nprint('importing')\n"
        "def policy(position):\n    print('thinking'); os.write(1, b'raw')\n"
        "    return 6 // (position.next_disc - 1)\n"
    )

    def serve(*options, commands=b""):
        run = [*SERVE, "noisy:policy", *options]
        return subprocess.run(
            run, input=commands, capture_output=True, cwd=tmp_path, timeout=HANG
        ).stdout

    commands = b"".join(b"position startpos next %d rise 5\r\ngo\r\n" % disc for disc in (1, 3))
    failure, answer = serve(commands=commands).decode().splitlines()
    assert (failure.startswith("info error it raised ZeroDivisionError"), answer) == (
        True,
        "bestmove 3",
    )
    assert serve("--board", str(WALKED)[:49], "--next", "2", "--rise", "5") == b"6\n"


@pytest.mark.parametrize(
    ("on_go", "timeout", "message"),
    [
        ("time.sleep(600)", 1, "did not say (bestmove|d7pok) within 1 s"),
        ("[print('info still here') or time.sleep(0.01) for _ in range(60000)]", 1, "did not say"),
        ("sys.exit(3)", HANG, "ended, with status 3"),
        ("print('bestmove left')", HANG, "'bestmove left', which is no column"),
        ("print('info error no idea')", HANG, "reported an error: no idea"),
        ("print('bestmove none')", HANG, "chose None"),
    ],
)
def test_a_faulty_program_gives_a_clear_error(on_go, timeout, message):
    code = f"import sys, time\nprint('d7pok')\nfor line in sys.stdin:\n if line == 'go\\n': {on_go}"
    with pytest.raises(d7.PolicyError, match=f"(?s)seed 0x00000000, move 0.*{message}"):
        d7.run_cohort(d7.D7PProgram([sys.executable, "-u", "-c", code], timeout), 0, 1)


def test_a_program_or_a_name_that_does_not_exist():
    with pytest.raises(d7.PolicyError, match="could not be started"):
        d7.play(d7.D7PProgram("./no-such-engine --depth 3"), 0)
    with pytest.raises(ValueError, match="Did you mean 'rollout veto'"):
        named_policy("rolout-veto")
    for policy in (
        d7.SelectiveSearch(3),
        d7.Expectimax(3, 7, reveal_samples=6, leaf=d7.LearnedLeaf()),
    ):
        assert named_policy(policy.label) == policy
