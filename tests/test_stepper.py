"""The stepper's logic, without a browser. test_browser.py clicks on it."""

import threading
from html import unescape

import numpy as np
import pytest

import drop7kit as d7
from drop7kit.display.stepper.grades import grade
from drop7kit.display.stepper.timeline import places
from drop7kit.display.worker import progress_text, wait_for
from drop7kit.positions.picture import column_centre

QUICK, JUDGE = d7.Expectimax(2), d7.Expectimax(1, 7, leaf=d7.LearnedLeaf())


def opened(game, *more, **settings):
    stepper = d7.Stepper(game, *more, **{"judge": JUDGE, **settings})
    stepper.wait()
    return stepper


@pytest.fixture
def stepper():
    return opened(d7.play(QUICK, 1))


def load(stepper, kind, **inputs):
    stepper.sources.kind.value = kind
    for name, value in inputs.items():
        getattr(stepper.sources, name).value = value
    click(stepper, stepper.sources.load)


def click(stepper, button):
    stepper.navigation.buttons.get(button, button).click()
    stepper.wait()


def go_to(stepper, move):
    stepper.navigation.timeline.press(places(stepper.cursor.analysed.game.moves)[move])
    stepper.wait()


def pick(stepper, column):
    stepper.board.surface.press(column_centre(column))
    stepper.wait()


def shown(stepper, tab):
    stepper.tabs.selected_index = stepper.tabs.children.index(tab)
    stepper.wait()
    return unescape(tab.answer.value)


def branch_at(stepper, move):
    go_to(stepper, move)
    other = (stepper.game.columns[move] + 1) % 7
    pick(stepper, other)
    click(stepper, stepper.branch)
    return other


def test_every_tab_draws_at_every_move(stepper):
    game, tabs = stepper.game, stepper.tabs.offered
    for move, position in enumerate(game.positions):
        assert shown(stepper, tabs[move % len(tabs)])
        assert (stepper.position, stepper.status.error) == (position, None)
        assert f"with {sum(game.points[:move]):,} points so far" in stepper.heading.value
        click(stepper, "next")
    assert stepper.cursor.move == game.moves - 1


def test_jumps_land_on_marked_moves(stepper):
    click(stepper, "dangerous")
    deaths = [QUICK.death_chances(position) for position in stepper.game.positions]
    assert stepper.cursor.move == [(each > 0).any() for each in deaths].index(True)
    click(stepper, "close")
    values = sorted({v for v in QUICK.decide(stepper.position).values if v == v})
    assert values[-1] - values[-2] < 50
    assert "a column can die within 2 moves" in stepper.navigation.timeline.svg


def test_a_users_own_large_leaf_judges_its_games():
    large = d7.LearnedLeaf.large()
    own = d7.LearnedLeaf.of_weights(large.weights, large.shape, guide=d7.LearnedLeaf())
    stepper = opened(d7.play(d7.SelectiveSearch(1, leaf=own), 1, max_moves=1), judge=None)
    assert stepper.cursor.analysed.judge == d7.SelectiveSearch(effort=4, leaf=own)


def test_the_grades_are_those_of_the_table_of_moves(stepper):
    moves = d7.move_table(stepper.game, JUDGE)
    for move in moves["regret"].nlargest(2).index:
        click(stepper, "worst")
        row, text = moves.iloc[move], shown(stepper, stepper.grade)
        assert stepper.cursor.move == move
        assert f"{row.regret:,.0f} points behind column {row.best_column}" in text
        assert f"{row.disc_luck:+,.0f} points by the disc and {row.reveal_luck:+,.0f}" in text
        assert f"Regret was {moves['regret'].sum():,.0f} over all" in text

    effects = moves[["disc_luck", "reveal_luck"]].assign(play=-moves["regret"])
    turning = sorted(effects.sum(axis=1).nsmallest(5).index)
    click(stepper, "last")
    click(stepper, "turning")
    assert (stepper.cursor.move, stepper.grades.marks["turning"].moves) == (turning[0], turning)
    for move in turning:
        assert effects.iloc[move].idxmin()[:4] == stepper.grades.cause(move)[:4]


def test_the_scale_of_grades():
    assert [grade(regret) for regret in (0, 1999, 2000, 6000, 17_000)] == [
        *("best", "good", "inaccuracy", "mistake", "blunder")
    ]


def test_a_branch_keeps_the_past_and_can_be_undone(stepper):
    game, other = stepper.game, branch_at(stepper, 7)
    branch = stepper.game
    assert branch.columns[:8] == (*game.columns[:7], other)
    assert branch.columns[8:] == tuple(map(QUICK, branch.positions[8:]))
    assert d7.replay(1, branch.columns) == branch
    click(stepper, stepper.undo)
    assert (stepper.game, stepper.cursor.move) == (game, 7)


def test_the_heading_names_every_branch_and_none_is_marked_as_the_searchs(stepper):
    first, second = branch_at(stepper, 5), branch_at(stepper, 20)
    both = f"your column {first} at move 5 and your column {second} at move 20."
    assert both in stepper.heading.value
    assert stepper.grades.marks["overruled"].moves == []
    earlier = branch_at(stepper, 2)
    assert f"played by d2s5, with your column {earlier} at move 2." in stepper.heading.value


def test_playing_by_hand_gives_no_hints_and_is_graded_at_the_end(stepper):
    mine = d7.play(d7.RandomColumn(), 9)
    load(stepper, "seed, to play myself", seed="9")
    for position, column in zip(mine.positions, mine.columns, strict=True):
        assert stepper.position == position
        assert stepper.tabs.offered == (stepper.watch,)
        assert "best" not in stepper.board.surface.svg
        assert "chooses" not in stepper.heading.value
        assert "luck" not in stepper.navigation.timeline.svg
        pick(stepper, column)
    assert stepper.game == mine
    assert f"with your moves 0 to {mine.moves - 1}" in stepper.heading.value
    assert stepper.grades.regrets == pytest.approx(d7.move_table(mine, JUDGE)["regret"])


def test_an_unfinished_game_counts_only_the_moves_that_were_made(stepper):
    load(stepper, "seed, to play myself", seed="9")
    with pytest.raises(ValueError, match="No move has been played"):
        _ = stepper.game
    for key in "335":
        stepper.keyboard.press(key)
    click(stepper, stepper.undo)
    click(stepper, stepper.reveal)
    assert stepper.game == d7.replay(9, "33")
    assert len(stepper.grades.regrets) == 2
    assert "The judge would play" in shown(stepper, stepper.grade)
    stepper.keyboard.press("Enter")
    assert stepper.game.columns == (3, 3, QUICK(stepper.game.positions[2]))


def test_every_source_loads(stepper, tmp_path):
    walked = d7.FIXTURES["walked"]
    (file := tmp_path / "mine.txt").write_text(f"{d7.FIXTURES['manual']}\n{walked}\n")
    for kind, inputs in (
        ("fixture", {"fixture": "walked"}),
        ("pasted position", {"pasted": walked.grid()}),
        ("file", {"file": str(file), "number": "2"}),
    ):
        load(stepper, "seed", seed="0x2")
        assert stepper.game == d7.play(QUICK, 2)
        load(stepper, kind, **inputs)
        assert stepper.position == walked
    click(stepper, stepper.branch)
    assert stepper.game.positions[0] == walked
    assert stepper.game.moves > 1


def test_a_selective_search_gives_its_own_reasons():
    policy = d7.SelectiveSearch()
    stepper = opened(d7.play(policy, 0xA52F2E80, max_moves=12), move=11)
    best, second = np.sort(np.nan_to_num(policy.decide(stepper.position).values))[:-3:-1]
    assert round(best - second) == 2537
    assert "selective d4 learned chooses column 6." in stepper.heading.value
    for text in (stepper.board.surface.svg, shown(stepper, stepper.stages)):
        assert "−2,537" in text
        assert "✕" in text
        assert "full" not in text
        assert "Second opinion" not in text
    shown(stepper, stepper.tree)
    assert "Second opinion: d3s7 learned" in stepper.tree.above.value


def test_a_dropped_column_is_told_from_a_full_one():
    policy = d7.SelectiveSearch()
    positions = d7.play(d7.FirstLegal(), 1).positions
    crowded = [each for each in positions if len(each.legal_columns) == 6]
    ends_early = {len(policy.stages(each)) < policy.depth: each for each in crowded}
    for position in (ends_early[True], ends_early[False]):
        stepper = opened(position, policy)
        stages = policy.stages(position)
        kept = 1 if len(stages) < policy.depth else np.isfinite(stages[-1].values).sum()
        for text in (stepper.board.surface.svg, shown(stepper, stepper.stages)):
            assert (text.count(">full<"), text.count("✕")) == (1, 6 - kept)


def test_no_search_is_its_own_default_judge():
    for policy in (QUICK, d7.SelectiveSearch()):
        stepper = opened(d7.FIXTURES["walked"], policy, judge=None)
        assert f"Judge: {policy.label}<" not in shown(stepper, stepper.grade)
        assert "Judge: selective" in shown(stepper, stepper.grade)


def test_an_unknown_policy_is_said_to_be_and_gets_a_second_opinion(stepper):
    d7.run_cohort(lambda position: position.legal_columns[0], 0, 1, name="<b>left")
    load(stepper, "stored game")
    assert "of &lt;b&gt;left, played by an unknown policy" in stepper.heading.value
    assert "A second opinion, d2s5, chooses" in stepper.heading.value
    assert "Second opinion: d2s5" in stepper.board.surface.svg
    branch_at(stepper, 3)
    assert "at move 3, played on by d2s5." in stepper.heading.value
    assert "an unknown policy" in opened(d7.replay(1, "33")).heading.value
    assert "second opinion" in opened(d7.play(QUICK, 1, 3), d7.Expectimax(1)).heading.value


def test_a_stored_game_opens_by_its_label_with_its_policy():
    d7.run_cohort(QUICK, 0, 3)
    stepper = d7.Stepper.of_stored("d2s5", 2, move=4, judge=JUDGE)
    assert (stepper.game, stepper.cursor.move) == (d7.play(QUICK, 2), 4)
    assert "played by d2s5" in stepper.heading.value


def test_a_pasted_position_keeps_the_search_on_show_and_what_if_its_settings(stepper):
    stepper.what_if.settings.terminal.value = "-1e4"
    assert "What if: d2s7 terminal=-10000" in shown(stepper, stepper.what_if)
    d7.run_cohort(d7.Expectimax(1, 3), 0, 1)
    load(stepper, "stored game")
    load(stepper, "pasted position", pasted=str(d7.FIXTURES["walked"]))
    assert "d1s3 chooses" in stepper.heading.value
    assert "What if: d1s7 terminal=-10000" in shown(stepper, stepper.what_if)


def test_a_stored_veto_game_shows_its_vetoes_and_not_the_users_moves(stepper):
    d7.run_cohort(d7.RolloutVeto(), 0xA51E0007, 1, 600)
    load(stepper, "stored game")
    vetoes = stepper.grades.marks["overruled"]
    assert (vetoes.name, len(vetoes.moves)) == ("veto", 2)
    click(stepper, "overruled")
    assert "vetoes it" in shown(stepper, stepper.veto)
    assert "✓ passes" in stepper.veto.answer.value
    assert "scenario 6" in stepper.veto.scenarios.value
    stepper.keyboard.press("Enter")  # the same column, but now the user's
    stepper.wait()
    assert stepper.grades.marks["overruled"].moves == []


@pytest.mark.parametrize(
    ("kind", "inputs", "message"),
    [
        ("seed", {"seed": "<b>"}, "&lt;b&gt;"),
        ("seed", {"seed": "0x7d000000"}, "sealed by the study. Choose another."),
        ("pasted position", {"pasted": "8" * 49 + " next 1 rise 1"}, "game is over"),
        ("file", {"file": "missing.csv"}, "no file"),
        ("stored game", {}, "no stored game"),
    ],
)
def test_an_error_shows_and_loses_nothing(stepper, kind, inputs, message):
    go_to(stepper, 5)
    before = stepper.cursor
    load(stepper, kind, **inputs)
    assert message in stepper.status.value
    assert stepper.cursor == before
    click(stepper, "next")
    assert (stepper.cursor.move, stepper.status.value) == (6, "")


def test_what_if_uses_the_changed_search(stepper):
    go_to(stepper, 12)
    stepper.what_if.settings.weights.value = "height_load=9000"
    column = d7.Expectimax(2, 7, leaf=d7.FairLeaf(height_load=9000))(stepper.position)
    assert f"column {column}.</p>" in shown(stepper, stepper.what_if)
    stepper.what_if.settings.weights.value = "hight_load=1"
    stepper.wait()
    assert "Did you mean" in stepper.status.value
    assert "d7-waiting" in stepper.tabs._dom_classes  # which hides the old answer


@pytest.mark.parametrize(
    "make",
    [
        lambda: lambda position: position.legal_columns[0],
        lambda: d7.Expectimax(1, leaf=d7.LearnedLeaf()),
        d7.SelectiveSearch,
        lambda: d7.SelectiveSearch(2, effort=0, leaf=d7.LearnedLeaf.large()),
        d7.TerminalVeto,
        lambda: d7.Expectimax(1, leaf=d7.BatchLeaf(lambda boards, *_: -1.0 * boards.sum((1, 2)))),
        lambda: d7.BatchPolicy(lambda boards, *_: (boards > 0).sum(1).argmin(1)),
    ],
)
def test_any_policy_can_be_stepped_through(make):
    stepper = opened(d7.play(make(), 1, max_moves=4), move=3)
    for tab in (*stepper.tabs.offered, stepper.tree):
        assert shown(stepper, tab)
        assert stepper.status.error is None
    click(stepper, stepper.tree.openers[0])
    assert (len(stepper.cursor.trail), stepper.status.error) == (1, None)


def test_the_tree_lists_every_sample_however_many():
    stepper = opened(d7.FIXTURES["walked"], d7.Expectimax(1, 7, reveal_samples=6))
    shown(stepper, stepper.tree)
    click(stepper, stepper.tree.openers[41])
    assert stepper.cursor.trail[0].sample == 41


def test_a_blend_shows_its_terms_and_takes_new_weights():
    search = d7.Expectimax(1, leaf=d7.LearnedLeaf() + 0.2 * d7.FairLeaf())
    stepper = opened(d7.FIXTURES["walked"], search)
    stepper.what_if.settings.weights.value = "roughness=-9"
    assert "roughness=-9" in shown(stepper, stepper.what_if)
    shown(stepper, stepper.tree)
    click(stepper, stepper.tree.openers[0])
    assert f"{search.leaf(stepper.position):,.1f}</td>" in stepper.tree.answer.value


def test_long_work_leaves_the_board_alive_and_its_result_stays_with_its_move():
    gate = threading.Event()

    def held(position):
        assert gate.wait(120)
        return position.legal_columns[0]

    stepper = opened(d7.replay(1, "3333"), held)
    tab = stepper.playouts
    shown(stepper, tab)
    tab.policy.value, tab.futures.value, tab.horizon.value = "the game's own", "2", "3"
    tab.run.click()
    assert "Playing out move 0" in tab.worker.text.value
    stepper.keyboard.press("ArrowRight")
    assert "Move 1" in stepper.heading.value
    gate.set()
    assert "baseline" not in shown(stepper, tab)
    click(stepper, "back")
    assert "2 futures of 3 moves" in tab.answer.value

    gate.clear()
    stepper.branch.click()
    stepper.loading.button.click()
    gate.set()
    stepper.wait()
    assert (stepper.game, "stopped" in stepper.status.value) == (d7.replay(1, "3333"), True)


def test_stopping_ends_the_work_itself(stepper):
    stopped = threading.Event()

    def endless(_):
        try:
            while True:
                d7.play(QUICK, 0)
        finally:
            stopped.set()

    stepper.loading.start("Playing", endless, pytest.fail)
    stepper.loading.button.click()
    assert stopped.wait(120)


def test_grading_waits_for_a_reader_and_can_be_stopped_and_resumed():
    stepper = d7.Stepper(d7.play(QUICK, 1), judge=d7.SelectiveSearch(2))
    wait_for(stepper.looking, stepper.grading)
    assert not stepper.cursor.analysed.luck
    with stepper.status.lock:  # so that it cannot end before it is stopped
        stepper.keyboard.press("shown")
        stepper.grading.button.click()
    assert stepper.grading.button.description == "Resume"
    click(stepper, stepper.grading.button)
    assert not np.isnan(stepper.grades.effects).any()


def test_the_time_left_follows_the_pace_so_far():
    assert progress_text("<Work", 100, 1400, 40).endswith("&lt;Work: 100 of 1,400, 9 min left")
    assert progress_text("Work", 30, 40, 60).endswith("20 s left")
    assert progress_text("Work", 30, None, 60).endswith("30 so far")
