"""The widgets in a real JupyterLab. DROP7KIT_SCREENSHOTS names a folder to keep pictures in."""

import json
import os
import re
import secrets
import shutil
import subprocess
import sys
from pathlib import Path

import nbformat
import pytest
from helpers import wait_until
from playwright.sync_api import expect, sync_playwright

import drop7kit as d7
from drop7kit.cohorts.workspace import init_workspace
from drop7kit.display.stepper.timeline import places
from drop7kit.positions.picture import column_centre

pytestmark = pytest.mark.slow
PATIENCE = 120_000  # milliseconds; only a hang takes this long
SEED = 0xA51D0003
JUDGE = d7.SelectiveSearch(depth=2)
CELLS = {
    "stepper": f"d7.Stepper(d7.play(d7.Expectimax(), {SEED}), judge=d7.{JUDGE!r})",
    "probes": "d7.ProbePanel(d7.run_cohort(d7.Expectimax(), d7.COHORT_A))",
}


@pytest.fixture(scope="module")
def lab(tmp_path_factory):
    """Opens a notebook of a fresh workspace."""
    folder, token = tmp_path_factory.mktemp("lab"), secrets.token_hex()
    init_workspace(folder)
    for name, code in CELLS.items():
        notebook = nbformat.v4.new_notebook(
            cells=[nbformat.v4.new_code_cell(f"import drop7kit as d7\n{code}")]
        )
        notebook.metadata.kernelspec = {"name": "python3", "display_name": "Python 3"}
        nbformat.write(notebook, folder / "notebooks" / f"{name}.ipynb")
    (settings := folder / "lab/user-settings/@jupyterlab/apputils-extension").mkdir(parents=True)
    (settings / "notification.jupyterlab-settings").write_text('{"fetchNews": "false"}')
    private = ("JUPYTER_RUNTIME_DIR", "JUPYTER_DATA_DIR", "JUPYTER_CONFIG_DIR", "DROP7KIT_HOME")
    options = [
        *("--no-browser", "--allow-root", "--ip=127.0.0.1", "--port=0", "--expose-app-in-browser"),
        *(
            f"--IdentityProvider.token={token}",
            "--LabApp.news_url=None",
            "--LabApp.extension_manager=readonly",
        ),
        "--LabApp.check_for_updates_class=jupyterlab.NeverCheckForUpdate",
    ]
    with (folder / "lab.log").open("w") as log:
        server = subprocess.Popen(
            [sys.executable, "-m", "jupyterlab", *options],
            cwd=folder,
            env=os.environ | dict.fromkeys(private, str(folder)),
            stderr=log,
        )
    try:
        wait_until(lambda: list(folder.glob("jpserver-*-open.html")))
        url = json.loads(next(folder.glob("jpserver-*.json")).read_text())["url"]
        expect.set_options(timeout=PATIENCE)
        with sync_playwright() as playwright:
            browser = playwright.chromium.launch(
                executable_path=shutil.which("chromium") or shutil.which("chromium-browser")
            )

            def open_notebook(name, run=True):
                page = browser.new_page(viewport={"width": 1280, "height": 720})
                page.set_default_timeout(PATIENCE)
                page.goto(f"{url}lab/workspaces/{name}/tree/notebooks/{name}.ipynb?token={token}")
                page.wait_for_function(
                    "window.jupyterapp?.shell.currentWidget?.sessionContext?.session?.kernel"
                    "?.status == 'idle'"
                )
                if run:
                    command(page, "notebook:run-all-cells")
                    expect(page.locator(".d7")).to_be_visible()
                    page.locator(".d7").evaluate("element => element.scrollIntoView()")
                return page

            yield open_notebook
    finally:
        server.terminate()
        server.wait()


def command(page, name, **arguments):
    page.evaluate(
        "([name, given]) => window.jupyterapp.commands.execute(name, given)", [name, arguments]
    )


def snap(page, name, selector="#main"):
    if folder := os.environ.get("DROP7KIT_SCREENSHOTS"):
        page.wait_for_timeout(400)
        page.locator(selector).screenshot(path=Path(folder) / f"{name}.png")


def button(page, name):
    return page.locator(".d7").get_by_role("button", name=name, exact=True)


def tab(page, name):
    page.locator(".d7 .lm-TabBar-tab", has_text=name).click()


def type_in(page, label, text):
    box = page.locator(".d7").get_by_label(label, exact=True)
    box.fill(text)
    box.press("Enter")


def choose(page, label, option):
    named = page.get_by_text(label, exact=True)
    page.locator(".d7 .widget-dropdown:visible", has=named).locator("select").select_option(
        label=option
    )


@pytest.fixture(scope="module")
def page(lab):
    return lab("stepper")


@pytest.fixture(scope="module")
def game():
    return d7.play(d7.Expectimax(), SEED)


def expect_position(page, position):
    expect(page.locator(".d7-position")).to_have_text(str(position))


def expect_text(page, text):
    expect(page.locator(".d7")).to_contain_text(text)


def point(page, part, x):
    """Where on the page a picture's own x is."""
    return page.locator(f".d7-{part} .d7-surface").evaluate(
        """(surface, x) => {
            surface.scrollIntoView({block: "nearest"})
            const point = new DOMPoint(x, 90).matrixTransform(surface.firstChild.getScreenCTM())
            return [point.x, point.y]
        }""",
        float(x),
    )


def click_column(page, column):
    page.mouse.click(*point(page, "board", column_centre(column)), delay=80)  # as slow as a hand


def test_clicking_through_a_game(page, game):
    for name, move in (("▸", 1), ("Last", -1), ("◂", -2), ("First", 0)):
        button(page, name).click()
        expect_position(page, game.positions[move])
    play = page.locator(".d7 .widget-play").first.locator("button").first
    play.click()
    expect(page.locator(".d7-heading")).to_contain_text(re.compile(r"Move (?![01],)"))
    play.click()


def test_the_grades_fill_in_and_lead_to_the_worst_move(page, game):
    expect_text(page, f"over all {game.moves} moves")
    worst = d7.move_table(game, JUDGE, luck=False)["regret"].idxmax()
    button(page, "? worst").click()
    expect_position(page, game.positions[worst])
    expect_text(page, f"Blunder: column {game.columns[worst]}")
    expect(page.locator(".d7-timeline svg")).to_contain_text("close: best two within 50 points")
    snap(page, "grade")
    snap(page, "stepper", ".d7")


def test_the_board_and_its_values_fit_the_window(page):
    panel, values = page.locator(".d7"), page.locator(".d7-position").bounding_box()
    window = page.locator(".jp-NotebookPanel:visible .jp-WindowedPanel-outer").bounding_box()
    assert values["y"] + values["height"] - panel.bounding_box()["y"] < window["height"]
    assert page.locator(".d7-timeline").bounding_box()["y"] < values["y"]  # beside, not below
    assert panel.evaluate("element => element.scrollWidth <= element.clientWidth")


def test_the_timeline_takes_clicks_and_drags_and_then_keys(page, game):
    xs = places(game.moves)
    page.mouse.click(*point(page, "timeline", xs[100]))
    expect_position(page, game.positions[100])
    page.mouse.down()
    page.mouse.move(*point(page, "timeline", xs[150]), steps=5)
    page.mouse.up()
    expect_position(page, game.positions[150])
    for key, move in (("ArrowRight", 151), ("Home", 0), ("End", -1), ("ArrowLeft", -2)):
        page.keyboard.press(key)
        expect_position(page, game.positions[move])


def test_a_click_on_the_board_selects_a_column_and_enter_plays_it(page, game):
    button(page, "First").click()
    expect_position(page, game.positions[0])
    other = (game.columns[0] + 1) % 7
    click_column(page, other)
    expect(button(page, f"Drop in {other}")).to_be_visible()
    page.keyboard.press("Enter")
    expect_position(page, d7.replay(SEED, [other, 3]).positions[1])
    button(page, "Undo").click()
    expect_text(page, f"{game.score:,} points in {game.moves} moves")


def test_many_quick_clicks(page, game):
    button(page, "First").click()
    expect_position(page, game.positions[0])
    button(page, "▸").evaluate("element => { for (let i = 0; i < 30; i++) element.click() }")
    button(page, "◂").evaluate("element => { for (let i = 0; i < 4; i++) element.click() }")
    other = (game.columns[26] + 1) % 7
    page.keyboard.press(str(other))  # it arrives after every click
    expect(page.locator(".d7-heading")).to_contain_text("Move 26,")
    expect(button(page, f"Drop in {other}")).to_be_visible()
    expect_position(page, game.positions[26])
    expect(page.locator(".d7-error")).to_have_count(0)


def test_walking_down_and_up_the_tree(page, game):
    tab(page, "Tree")
    page.mouse.click(*point(page, "timeline", places(game.moves)[-7]))
    node = d7.search_tree(game.positions[-7])
    expect_position(page, node.position)
    while node.depth:
        expect_text(page, f"the position is worth {node.value:,.1f}")
        snap(page, f"tree-{node.depth}")
        samples = node.samples(node.decision.column)
        index = next(index for index, sample in enumerate(samples) if sample.child)
        button(page, f"Sample {index} ▸").click()
        node = samples[index].child
        expect_position(page, node.position)
    expect(page.locator(".d7 tr", has_text="sum")).to_contain_text(f"{node.value:,.1f}")
    snap(page, "leaf")
    button(page, f"Move {game.moves - 7}").click()
    expect_position(page, game.positions[-7])


def test_the_other_tabs(page):
    tab(page, "Watch")
    expect_text(page, "with this game's reveals")
    button(page, "Later ▸").click()
    expect(page.locator(".d7 ol li").nth(1)).to_contain_text("◂")
    snap(page, "watch")
    tab(page, "What if")
    type_in(page, "Terminal utility", "-1e4")
    expect_text(page, "terminal=-10000")
    snap(page, "what-if")


def test_a_long_play_out_leaves_the_board_alive_and_can_be_stopped(page, game):
    tab(page, "Play out")
    type_in(page, "Futures", "20")
    button(page, "Play out").click()
    baseline = page.locator(".d7 td", has_text="baseline")
    expect(baseline).to_be_visible()
    type_in(page, "Futures", "100000")
    choose(page, "Policy", "the game's own")
    button(page, "Play out").click()
    working = page.locator(".d7-worker", has_text="Playing out")
    expect(working).to_contain_text(re.compile(r"of [\d,]+, \d+ (s|min) left"))
    snap(page, "play-out")
    button(page, "▸").click()
    expect_position(page, game.positions[-6])
    expect(baseline).to_have_count(0)
    working.get_by_role("button", name="Stop").click()
    expect_text(page, "stopped.")
    button(page, "◂").click()
    expect(baseline).to_be_visible()


def test_enter_loads_a_bad_position_and_then_a_good_one(page):
    tab(page, "Tree")
    before, box = page.locator(".d7-position").inner_text(), page.locator(".d7 textarea")
    choose(page, "Open", "pasted position")
    box.fill("5" + "0" * 48 + " next 1 rise 1")
    box.press("Enter")
    expect(page.locator(".d7-error")).to_contain_text("floats above an empty cell")
    expect_position(page, before)
    snap(page, "error")
    box.fill(d7.FIXTURES["near death"].grid())
    button(page, "Load").click()
    expect_position(page, d7.FIXTURES["near death"])
    snap(page, "pasted")


def test_playing_a_seed_by_hand_and_seeing_it_graded(page):
    mine = d7.play(d7.LowestColumn(), 5)
    choose(page, "Open", "seed, to play myself")
    type_in(page, "Seed", "5")
    expect_position(page, mine.positions[0])
    for move, column in enumerate(mine.columns[:10]):
        click_column(page, column)
        expect_position(page, mine.positions[move + 1])
    expect(page.locator(".d7-board")).not_to_contain_text("best")
    expect(page.locator(".d7 .lm-TabBar-tab:visible")).to_have_text(["Watch"])
    snap(page, "by-hand")
    page.keyboard.type("".join(map(str, mine.columns[10:])))
    expect_text(page, f"{mine.score:,} points in {mine.moves} moves.")
    expect_text(page, f"over all {mine.moves} moves")
    snap(page, "by-hand-graded")
    assert page.locator(".jp-MarkdownCell").count() == 0  # JupyterLab never saw the digits


def test_a_stored_veto_game_in_the_dark_theme(page):
    command(page, "apputils:change-theme", theme="JupyterLab Dark")
    expect(page.locator("body")).to_have_attribute("data-jp-theme-light", "false")
    expect(page.locator("#jupyterlab-splash")).to_have_count(0)
    choose(page, "Open", "stored game")
    choose(page, "Policy", "rollout veto")
    expect(page.locator(".d7 option", has_text="0xa51e0000")).to_have_count(1)
    button(page, "Load").click()
    expect_text(page, "played by rollout veto")
    button(page, "◆ veto").click()
    tab(page, "Veto")
    expect_text(page, "vetoes it")
    snap(page, "veto-dark")


def test_a_selective_search_shows_its_stages(page):
    choose(page, "Policy", "selective d4 learned")
    expect(page.locator(".d7 option", has_text="0xa52f2e80")).to_have_count(1)
    button(page, "Load").click()
    expect_text(page, "played by selective d4 learned")
    tab(page, "Stages")
    page.mouse.click(*point(page, "board", 0))
    for _ in range(11):
        page.keyboard.press("ArrowRight")
    expect_text(page, "Move 11,")
    expect(page.locator(".d7-heading")).to_contain_text("selective d4 learned chooses column 6")
    expect(page.locator(".d7 td", has_text="✕ dropped").first).to_be_visible()
    snap(page, "stages-dark")


def test_the_probe_controls(lab):
    page = lab("probes")
    snap(page, "probes")
    type_in(page, "Leaf weights", "rouhgness=1")
    expect(page.locator(".d7-error")).to_contain_text("Did you mean 'roughness'")
    expect(page.locator(".d7 img")).to_be_hidden()
    choose(page, "Probe", "chance coverage")
    choose(page, "Strata", "7")
    expect_text(page, "7 distinct")
    choose(page, "Strata", "5")
    choose(page, "Boards", "synthetic")
    choose(page, "Probe", "risk on crowded boards")
    type_in(page, "Leaf weights", "roughness=-50")
    expect_text(page, "40 boards (synthetic), d4s5 roughness=-50")
    expect(page.locator(".d7 img")).to_be_visible()
    snap(page, "probes-risk")


def test_an_untrusted_notebook_shows_its_saved_boards(lab):
    page = lab("step-through-a-decision", run=False)
    board = page.locator(".jp-OutputArea-output img[alt*='column']").first
    board.scroll_into_view_if_needed()
    assert board.evaluate("image => image.naturalWidth") > 200
    assert not page.evaluate(
        "[...window.jupyterapp.shell.currentWidget.model.cells].every(cell => cell.trusted)"
    )
    snap(page, "untrusted")
