"""Saved notebooks as self-contained pages, with an index. Nothing is executed or fetched."""

import re
from html import escape
from itertools import product
from pathlib import Path
from typing import Any
from urllib.parse import quote, unquote

from bs4 import BeautifulSoup
from nbconvert import HTMLExporter
from nbconvert.filters.markdown_mistune import InvalidNotebook
from nbformat.v4 import new_code_cell, new_markdown_cell, new_notebook, upgrade
from pygments.formatters import HtmlFormatter
from traitlets.config import Config

from drop7kit.files import write_atomically
from drop7kit.workbench.refresh import read_notebook

# The order in which the shipped notebooks are best read. Any others follow, by name.
_BOOK = (
    *("start", "your-own", "audit-02", "terminal", "finding-05", "finding-09", "finding-15"),
    *("finding-03", "structural", "step", "why-games", "audit-06", "learned", "open", "sweep"),
)
_INDEX = "index.html"
# How the template opens every page. A file without it is somebody else's.
_OURS = re.compile(
    rb'<body>(<p><a href="index.html">All reports</a></p>|<h1>drop7kit reports</h1>)'
)
_PHONE_LETTERS = 48  # of a table, across a screen of 390 px
_UNBROKEN = re.compile(r"\(\S+ to \S+\)|\S+")  # an interval, or a word


def write_reports(notebooks: list[Path], folder: Path) -> Path:
    """Write a page for each notebook into `folder`, and an index, whose path is returned.

    The index has each notebook's title, its question, and its cells tagged `answer` and
    `main-picture`. If any page would replace a file that is not a report, nothing is written.
    """
    names = {path: _page_name(path) for path in sorted(notebooks, key=_place_in_book)}
    _refuse_others_files([folder / name for name in (*names.values(), _INDEX)])
    exporter, pages, entries = _exporter(), {}, []
    for path, name in names.items():
        title, question, cells = _opening(_cells(path), path.stem)
        answer, picture = (_results(cells, tag) for tag in ("answer", "main-picture"))
        page = [new_markdown_cell(f"# {title}\n\n{question}"), *answer, *cells]
        try:
            pages[name] = _page(exporter, page, names, title=title)
        except InvalidNotebook as error:
            raise ValueError(f"{path} cannot be shown: {error}") from None
        heading = f'<h2><a href="{quote(name)}">{escape(title)}</a></h2>'
        entries += [new_markdown_cell(f"{heading}\n\n{question}"), *answer, *picture]
    pages[_INDEX] = _page(exporter, entries, names, title="drop7kit reports", is_index=True)
    folder.mkdir(parents=True, exist_ok=True)
    for name, text in pages.items():
        write_atomically(folder / name, text.encode())
    return folder / _INDEX


def _page_name(notebook: Path) -> str:
    return "index.ipynb.html" if notebook.stem.lower() == "index" else f"{notebook.stem}.html"


def _place_in_book(path: Path) -> tuple[int, str]:
    places = (place for place, start in enumerate(_BOOK) if path.stem.startswith(start))
    return next(places, len(_BOOK)), path.stem


def _refuse_others_files(paths: list[Path]) -> None:
    others = [str(path) for path in paths if path.exists() and not _OURS.search(path.read_bytes())]
    if others:
        raise ValueError(
            f"nothing was written, since it would replace what drop7kit did not make: "
            f"{', '.join(others)}. Move that away, or give another --output."
        )


def _opening(cells: list[Any], fallback: str) -> tuple[str, str, list[Any]]:
    """The title; the paragraph after it, which asks the question; and all the rest."""
    first = next((cell for cell in cells if cell.cell_type == "markdown"), new_markdown_cell())
    if not (match := re.match(r"\s*# (.*)\n*((?:.+\n?)*)", first.source)):
        return fallback, "", cells
    rest = new_markdown_cell(first.source[match.end() :])
    return match[1], match[2], [rest if cell is first else cell for cell in cells]


def _cells(path: Path) -> list[Any]:
    """With pasted images in place: nbconvert misses those in <img> tags or with spaces in names."""
    cells = upgrade(read_notebook(path)).cells
    for cell in cells:
        for name, forms in sorted(cell.pop("attachments", {}).items(), reverse=True):
            for (kind, data), spelling in product(forms.items(), (name, quote(name))):
                image = f"data:{kind};base64,{''.join(data.split())}"
                cell.source = cell.source.replace(f"attachment:{spelling}", image)
    return cells


def _results(cells: list[Any], tag: str) -> list[Any]:
    """Copies of the cells with this tag, without their code."""
    marks = {"tags": [tag]}
    return [
        new_code_cell(outputs=cell.outputs, metadata=marks)
        if cell.cell_type == "code"
        else new_markdown_cell(cell.source)
        for cell in cells
        if tag in cell.metadata.get("tags", [])
    ]


def _exporter() -> HTMLExporter:
    kinds = ["text/markdown", "text/html", "image/svg+xml", "image/png", "image/jpeg", "text/plain"]
    return HTMLExporter(
        config=Config({"NbConvertBase": {"display_data_priority": kinds}}),
        template_name="basic",
        template_file="report.html.j2",
        extra_template_paths=[str(Path(__file__).parent)],
        embed_images=True,
    )


def _page(
    exporter: HTMLExporter, cells: list[Any], names: dict[Path, str], **resources: Any
) -> str:
    notebook, links = new_notebook(), {path.name: name for path, name in names.items()}
    resources["metadata"] = {"path": str(next(iter(names)).parent)}  # where image files are
    notebook.cells = cells
    resources["code_styles"] = [
        HtmlFormatter(style=style).get_token_style_defs(".highlight")
        for style in ("default", "github-dark")
    ]
    page = BeautifulSoup(exporter.from_notebook_node(notebook, resources)[0], "html.parser")
    for link in page.select("a[href]"):
        target, mark, section = str(link["href"]).removeprefix("./").partition("#")
        if name := links.get(unquote(target)):
            link["href"] = quote(name) + mark + section
    for table in page.select(".output table"):
        _fold_if_wide(table)
    return str(page)


def _fold_if_wide(table: Any) -> None:
    """Mark a table too wide for a phone, where its labels, or all its cells, get a line each."""
    rows = [row.select("th, td") for row in table.select("tr")]
    if len(table.select("thead tr")) != 1 or len({len(row) for row in rows}) != 1:
        return
    columns = list(zip(*rows, strict=True))
    widths = [
        max((len(word) for cell in column for word in _UNBROKEN.findall(cell.text)), default=0) + 1
        for column in columns
    ]
    if sum(widths) + len(widths) <= _PHONE_LETTERS or len(widths) == 1:
        return
    if max(widths[1:]) * len(widths[1:]) <= _PHONE_LETTERS:
        table["data-fold"] = "labels"
        return
    table["data-fold"] = "cells"
    for heading, *cells in columns:
        for cell in cells:
            cell["data-name"] = heading.text
