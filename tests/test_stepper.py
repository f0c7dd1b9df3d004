"""The widgets' logic, without a browser. test_browser.py clicks on them."""

import pytest

import drop7kit as d7

QUICK = d7.Expectimax(2)


@pytest.fixture
def stepper():
    return d7.Stepper(d7.play(QUICK, 1))


def load(stepper, kind, **inputs):
    stepper.sources.kind.value = kind
    for name, value in inputs.items():
        getattr(stepper.sources, name).value = value
    stepper.sources.load.click()


def test_every_tab_draws_at_every_move(stepper):
    game = stepper.cursor.analysed.game
    for move, position in enumerate(game.positions):
        stepper.tabs.selected_index = move % 5
        assert (stepper.position, stepper.status.error) == (position, None)
        stepper.buttons["next"].click()
    assert stepper.cursor.move == game.moves - 1


def test_jumps_land_on_marked_moves(stepper):
    stepper.buttons["dangerous"].click()
    risky = [
        m
        for m, p in enumerate(stepper.cursor.analysed.game.positions)
        if (QUICK.death_chances(p) > 0).any()
    ]
    assert stepper.cursor.move == risky[0]
    stepper.buttons["close"].click()
    values = sorted({v for v in QUICK.decide(stepper.position).values if v == v})
    assert values[-1] - values[-2] < 50


def test_a_branch_keeps_the_past_and_can_be_undone(stepper):
    game = stepper.cursor.analysed.game
    stepper.slider.value, other = 7, (game.columns[7] + 1) % 7
    stepper.columns[other].click()
    stepper.branch.click()
    branch = stepper.cursor.analysed.game
    assert branch.columns[:8] == (*game.columns[:7], other)
    assert d7.replay(1, branch.columns) == branch
    stepper.undo.click()
    assert (stepper.cursor.analysed.game, stepper.cursor.move) == (game, 7)


def test_every_source_loads(stepper, tmp_path):
    walked = d7.FIXTURES["walked"]
    (file := tmp_path / "mine.txt").write_text(f"{d7.FIXTURES['manual']}\n{walked}\n")
    for kind, inputs in (
        ("fixture", {"fixture": "walked"}),
        ("pasted position", {"pasted": walked.grid()}),
        ("file", {"file": str(file), "number": "2"}),
    ):
        load(stepper, "seed", seed="0x2")
        assert stepper.cursor.analysed.game == d7.play(QUICK, 2)
        load(stepper, kind, **inputs)
        assert stepper.position == walked
    stepper.branch.click()
    assert stepper.cursor.analysed.game.positions[0] == walked
    assert stepper.cursor.analysed.game.moves > 1


def test_a_stored_veto_game_shows_its_vetoes(stepper):
    d7.run_cohort(d7.RolloutVeto(), 0xA51E0007, 1, 600)
    load(stepper, "stored game")
    assert len(stepper.cursor.analysed.overruled) == 2
    stepper.buttons["overruled"].click()
    stepper.tabs.selected_index = 4
    assert "vetoes it" in stepper.veto.tests.value
    assert "✓ passes" in stepper.veto.tests.value


@pytest.mark.parametrize(
    ("kind", "inputs", "message"),
    [
        ("seed", {"seed": "<b>"}, "&lt;b&gt;"),
        ("seed", {"seed": "0x7d000000"}, "sealed"),
        ("pasted position", {"pasted": "8" * 49 + " next 1 rise 1"}, "game is over"),
        ("file", {"file": "missing.csv"}, "no file"),
        ("stored game", {}, "no stored game"),
    ],
)
def test_an_error_shows_and_loses_nothing(stepper, kind, inputs, message):
    stepper.slider.value, before = 5, stepper.cursor.analysed
    load(stepper, kind, **inputs)
    assert message in stepper.status.value
    assert (stepper.cursor.analysed, stepper.cursor.move) == (before, 5)
    stepper.buttons["next"].click()
    assert (stepper.cursor.move, stepper.status.value) == (6, "")


def test_what_if_uses_the_changed_search(stepper):
    stepper.slider.value, stepper.tabs.selected_index = 12, 2
    stepper.what_if.weights.value = "height_load=9000"
    column = d7.Expectimax(2, 7, leaf=d7.FairLeaf(height_load=9000))(stepper.position)
    assert f"column {column}.</p>" in stepper.what_if.verdict.value
    stepper.what_if.weights.value = "hight_load=1"
    assert "Did you mean" in stepper.status.value


@pytest.mark.parametrize(
    "make",
    [
        lambda: lambda position: position.legal_columns[0],
        lambda: d7.Expectimax(1, leaf=d7.LearnedLeaf()),
        d7.SelectiveSearch,
        d7.TerminalVeto,
    ],
)
def test_any_policy_can_be_stepped_through(make):
    stepper = d7.Stepper(d7.play(make(), 1, max_moves=4), move=3)
    for tab in (1, 2, 3, 4, 0):
        stepper.tabs.selected_index = tab
        assert stepper.status.error is None
    stepper.tree.openers[0].click()
    assert (len(stepper.cursor.trail), stepper.status.error) == (1, None)


def test_the_probe_panel_runs_every_probe_on_every_source(tmp_path):
    (file := tmp_path / "mine.txt").write_text("\n".join(map(str, d7.FIXTURES.values())))
    panel = d7.ProbePanel(d7.run_cohort(QUICK, 0, 3), QUICK, 100, 4, str(file))
    for source in panel.controls["source"].options:
        panel.controls["source"].value = source
        for probe in panel.controls["probe"].options:
            panel.controls["probe"].value = probe
            assert panel.status.error is None
            assert f"({source})" in panel.result.value
            assert probe in panel.result.value.lower()
