"""The widgets in a real JupyterLab. DROP7KIT_SCREENSHOTS names a folder to keep pictures in."""

import json
import os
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
from drop7kit.workbench.new_workspace import init_workspace

pytestmark = pytest.mark.slow
PATIENCE = 120_000  # milliseconds; only a hang takes this long
SEED = 0xA51D0003
CELLS = {
    "stepper": f"d7.Stepper(d7.play(d7.Expectimax(), {SEED}))",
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
                page = browser.new_page(viewport={"width": 1280, "height": 1100})
                page.set_default_timeout(PATIENCE)
                page.goto(f"{url}lab/workspaces/{name}/tree/notebooks/{name}.ipynb?token={token}")
                page.wait_for_function(
                    "window.jupyterapp?.shell.currentWidget?.sessionContext?.session?.kernel"
                    "?.status == 'idle'"
                )
                if run:
                    command(page, "notebook:run-all-cells")
                    expect(page.locator(".d7")).to_be_visible()
                return page

            yield open_notebook
    finally:
        server.terminate()
        server.wait()


def command(page, name, **arguments):
    page.evaluate(
        "([name, given]) => window.jupyterapp.commands.execute(name, given)", [name, arguments]
    )


def snap(page, name, selector=".d7"):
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


def test_clicking_through_a_game(page, game):
    for name, move in (("Next ▸", 1), ("Last", -1), ("◂ Back", -2), ("First", 0)):
        button(page, name).click()
        expect_position(page, game.positions[move])
    play = page.locator(".d7 .widget-play").first.locator("button").first
    play.click()
    expect_position(page, game.positions[2])
    play.click()
    widget = page.locator(".d7")
    assert widget.evaluate("element => element.scrollWidth <= element.clientWidth")


def test_many_quick_clicks(page, game):
    button(page, "First").click()
    expect_position(page, game.positions[0])
    button(page, "Next ▸").evaluate("element => { for (let i = 0; i < 30; i++) element.click() }")
    button(page, "◂ Back").evaluate("element => { for (let i = 0; i < 4; i++) element.click() }")
    button(page, "○ Next close").wait_for()
    expect(page.locator(".d7-busy")).to_have_count(0)
    expect_position(page, game.positions[26])
    page.wait_for_timeout(1000)
    expect_position(page, game.positions[26])
    expect(page.locator(".d7-error")).to_have_count(0)


def test_walking_down_and_up_the_tree(page, game):
    button(page, "Last").click()
    for _ in range(6):
        button(page, "◂ Back").click()
    node = d7.search_tree(game.positions[-7])
    expect_position(page, node.position)
    snap(page, "tree")
    while node.depth:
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
    button(page, "Later ▸").click()
    expect(page.locator(".d7 ol li").nth(1)).to_contain_text("◂")
    snap(page, "watch")
    tab(page, "What if")
    type_in(page, "Terminal utility", "-1e4")
    expect(page.locator(".d7")).to_contain_text("terminal=-10000")
    snap(page, "what-if")
    tab(page, "Play out")
    button(page, "Play out").click()
    expect(page.locator(".d7-busy")).to_contain_text("playing every column out")
    expect(page.locator(".d7 td", has_text="baseline")).to_be_visible()
    snap(page, "play-out")


def test_pasting_a_bad_position_and_then_a_good_one(page):
    tab(page, "Tree")
    before = page.locator(".d7-position").inner_text()
    choose(page, "Open", "pasted position")
    page.locator(".d7 textarea").fill("5" + "0" * 48 + " next 1 rise 1")
    button(page, "Load").click()
    expect(page.locator(".d7-error")).to_contain_text("floats above an empty cell")
    expect_position(page, before)
    snap(page, "error")
    page.locator(".d7 textarea").fill(d7.FIXTURES["near death"].grid())
    button(page, "Load").click()
    expect_position(page, d7.FIXTURES["near death"])
    snap(page, "pasted")


def test_a_stored_veto_game_in_the_dark_theme(page):
    command(page, "apputils:change-theme", theme="JupyterLab Dark")
    expect(page.locator("body")).to_have_attribute("data-jp-theme-light", "false")
    choose(page, "Open", "stored game")
    choose(page, "Policy", "rollout veto")
    expect(page.locator(".d7 option", has_text="0xa51e0000")).to_have_count(1)
    button(page, "Load").click()
    expect(page.locator(".d7")).to_contain_text("of rollout veto")
    button(page, "◆ Next").click()
    tab(page, "Veto")
    expect(page.locator(".d7")).to_contain_text("vetoes it")
    snap(page, "veto-dark")


def test_the_probe_controls(lab):
    page = lab("probes")
    snap(page, "probes")
    choose(page, "Probe", "chance coverage")
    choose(page, "Strata", "7")
    expect(page.locator(".d7")).to_contain_text("7 distinct")
    type_in(page, "Leaf weights", "rouhgness=1")
    expect(page.locator(".d7-error")).to_contain_text("Did you mean 'roughness'")
    type_in(page, "Leaf weights", "roughness=-50")
    choose(page, "Strata", "5")
    choose(page, "Boards", "synthetic")
    choose(page, "Probe", "risk on crowded boards")
    expect(page.locator(".d7")).to_contain_text("40 boards (synthetic), d4s5 roughness=-50")
    expect(page.locator(".d7 img")).to_have_count(1)
    snap(page, "probes-risk")


def test_an_untrusted_notebook_shows_its_saved_boards(lab):
    page = lab("step-through-a-decision", run=False)
    board = page.locator(".jp-OutputArea-output img[alt*='column']").first
    board.scroll_into_view_if_needed()
    assert board.evaluate("image => image.naturalWidth") > 200
    assert not page.evaluate(
        "[...window.jupyterapp.shell.currentWidget.model.cells].every(cell => cell.trusted)"
    )
    snap(page, "untrusted", "#main")
