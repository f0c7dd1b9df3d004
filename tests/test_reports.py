"""The report pages, as files and in a browser."""

import base64
import json
import re
import shutil

import nbformat
import pytest
from bs4 import BeautifulSoup
from helpers import ROOT
from nbformat.v4 import new_code_cell, new_markdown_cell, new_notebook, new_output, new_raw_cell

from drop7kit import show
from drop7kit.workbench.cli import main
from drop7kit.workbench.report import write_reports

NOTEBOOKS = sorted((ROOT / "notebooks").glob("*.ipynb"))
PNG = base64.b64encode(show.chart(width=1, height=1)[0]._repr_png_()[0]).decode()
PHONE = {"width": 390, "height": 844}


def read(path):
    return BeautifulSoup(path.read_text(encoding="utf-8"), "html.parser")


def report(folder, *cells, name="mine"):
    (path := folder / "notebooks" / f"{name}.ipynb").parent.mkdir(exist_ok=True)
    nbformat.write(new_notebook(cells=list(cells)), path)
    return main(["report"])


def contents(page):
    """Without the code, whose markup changes with Pygments."""
    for code in page.select("details, .anchor-link"):
        code.decompose()
    return page.body.text.split(), [image["src"] for image in page.select("img")]


def test_the_committed_reports_are_of_the_saved_notebooks_and_self_contained(tmp_path):
    index = write_reports(NOTEBOOKS, tmp_path)
    assert len(read(index).select(".answer")) == len(NOTEBOOKS)
    assert not re.search(r"\b(above|below)\b[.,]", read(index).body.text)
    for fresh in tmp_path.glob("*.html"):
        page = read(ROOT / "reports" / fresh.name)
        assert not page.select("script, link, [src]:not([src^='data:'])")
        assert "run this cell in JupyterLab to use it" not in page.text
        for link in page.select("a[href$='.html']"):
            assert (ROOT / "reports" / link["href"]).exists()
        assert contents(page) == contents(read(fresh)), "Run `drop7kit report`"


@pytest.mark.parametrize(
    "source", ["![mine](attachment:my%20image.png)", '<img src="attachment:my image.png" alt="a">']
)
def test_a_pasted_image_is_in_the_page_and_in_the_index(source, tmp_path):
    pasted = {"my image.png": {"image/png": PNG}}
    opening = new_markdown_cell(f"# Mine\n\nWhy {source}?\n\n{source}", attachments=pasted)
    assert report(tmp_path, opening) == 0
    for name, count in (("mine", 2), ("index", 1)):
        images = read(tmp_path / "reports" / f"{name}.html").select("img")
        assert [image["src"] for image in images] == [f"data:image/png;base64,{PNG}"] * count


def test_a_lost_attachment_names_its_notebook(tmp_path, capsys):
    assert report(tmp_path, new_markdown_cell("![](attachment:gone.png)")) == 1
    assert re.search(r"mine\.ipynb.*gone\.png", capsys.readouterr().err)


@pytest.mark.parametrize("name", ["index.html", "mine.html"])
def test_report_replaces_its_own_pages_and_no_others(name, tmp_path, capsys):
    for title in ("First", "Second"):
        assert report(tmp_path, new_markdown_cell(f"# {title}")) == 0
        assert title in read(tmp_path / "reports" / name).text
    (tmp_path / "reports" / name).write_text("<body>My own page</body>")
    before = {path: path.read_bytes() for path in (tmp_path / "reports").iterdir()}
    assert report(tmp_path, new_markdown_cell("# Third")) == 1
    assert name in capsys.readouterr().err
    assert {path: path.read_bytes() for path in before} == before


def test_names_and_printed_text_stay_text_and_links_lead_to_pages(tmp_path):
    printed = new_output("stream", name="stdout", text="<b>printed</b>")
    links = new_markdown_cell("[a](index.ipynb#top) [b](https://example.org/index.ipynb)")
    assert report(tmp_path, new_code_cell("1", outputs=[printed]), links, name="a #1 & co") == 0
    assert report(tmp_path, new_markdown_cell("# 1 < 2 & more"), name="index") == 0
    page, index = (read(tmp_path / "reports" / name) for name in ("a #1 & co.html", "index.html"))
    assert page.select_one(".output").text == "<b>printed</b>"
    targets = [link["href"] for link in page.select(".prose p a")]
    assert targets == ["index.ipynb.html#top", "https://example.org/index.ipynb"]
    entries = {link.text: link["href"] for link in index.select("h2 a")}
    assert entries == {"a #1 & co": "a%20%231%20%26%20co.html", "1 < 2 & more": "index.ipynb.html"}


def test_a_notebook_of_an_older_format_with_a_raw_cell(tmp_path, recwarn):
    cells = [new_markdown_cell("# Old"), new_raw_cell("<b>raw</b>"), new_code_cell("1")]
    for cell in cells:
        del cell["id"]
    (path := tmp_path / "old.ipynb").write_text(
        json.dumps({"nbformat": 4, "nbformat_minor": 2, "metadata": {}, "cells": cells})
    )
    write_reports([path], tmp_path)
    assert "<b>raw</b>" in read(tmp_path / "old.html").text
    # nbconvert itself asks Pygments for a lexer by its old name.
    assert all("Python3Lexer" in str(each.message) for each in recwarn)


# For each picture, its smallest text in pixels. A chart's is 10 points, drawn at 108 px an inch.
MEASURE = """() => {
  const all = selector => [...document.querySelectorAll(selector)];
  const smallest = image => {
    const scale = image.clientWidth / image.naturalWidth;
    if (image.matches('.chart')) return 15 * image.clientWidth / image.getAttribute('width');
    const sizes = atob(image.src.split(',')[1]).matchAll(/font-size="(\\d+)"/g);
    return scale * Math.min(...[...sizes].map(match => match[1]));
  };
  const light = colour => colour.match(/\\d+/g).slice(0, 3).reduce((a, b) => +a + +b) / 765;
  const body = getComputedStyle(document.body);
  return {
    cut_off: [document.documentElement, ...all('.output, td, tbody th')]
      .filter(box => box.scrollWidth > box.clientWidth + 1).map(box => box.innerText.slice(0, 60)),
    smallest_text: Math.min(...all('img').map(smallest)),
    answer_top: document.querySelector('.answer').getBoundingClientRect().top,
    paper: light(body.backgroundColor),
    ink: light(body.color),
    dimmed_charts: all('.chart').map(chart => getComputedStyle(chart).filter != 'none'),
  };
}"""


@pytest.mark.slow
@pytest.mark.parametrize(
    ("screen", "scheme"), [(PHONE, "dark"), ({"width": 1280, "height": 720}, "light")]
)
def test_every_page_is_legible_and_opens_with_its_answer(screen, scheme):
    from playwright.sync_api import sync_playwright

    with sync_playwright() as playwright:
        program = shutil.which("chromium") or shutil.which("chromium-browser")
        browser = playwright.chromium.launch(executable_path=program)
        page = browser.new_page(viewport=screen, color_scheme=scheme)
        for name in ("index", *(path.stem for path in NOTEBOOKS)):
            page.goto((ROOT / "reports" / f"{name}.html").as_uri())
            seen = page.evaluate(MEASURE)
            assert seen["cut_off"] == [], name
            assert seen["smallest_text"] >= 9, name
            assert seen["answer_top"] < screen["height"] * 0.6, name
            contrast = seen["ink"] - seen["paper"]
            assert (contrast if scheme == "dark" else -contrast) > 0.7, name
            assert set(seen["dimmed_charts"]) <= {scheme == "dark"}, name
