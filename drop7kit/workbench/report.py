"""Saved notebooks as self-contained pages, with an index. Nothing is executed or fetched."""

import re
from html import escape
from pathlib import Path
from typing import Any
from urllib.parse import quote

from nbconvert.filters import markdown2html
from pygments import highlight
from pygments.formatters import HtmlFormatter
from pygments.lexers import PythonLexer

from drop7kit.workbench.refresh import read_notebook

# The order in which the shipped notebooks are best read. Any others follow, by name.
_BOOK = (
    "start",
    "audit-02",
    "terminal",
    "finding-05",
    "finding-03",
    "structural",
    "step",
    "audit-06",
    "learned",
    "open",
    "sweep",
)
_STYLE = """
body { font: 16px/1.55 system-ui, sans-serif; color: #1d2430; background: white;
       max-width: 58rem; margin: 2rem auto; padding: 0 1rem }
h1, h2 { line-height: 1.2 } h2 { margin-top: 2.4rem } a { color: #0072b2 }
.anchor-link { display: none }
img, svg { max-width: 100%; height: auto } .output { margin: .8rem 0; overflow-x: auto }
table { border-collapse: collapse; font-size: .86rem; font-variant-numeric: tabular-nums }
th, td { padding: .25rem .7rem; text-align: right; border-bottom: 1px solid #e2e5ea }
.output td, .output tbody th { white-space: nowrap }
.prose th, .prose td { text-align: left } thead th { border-bottom: 2px solid #1d2430 }
details { color: #667; font-size: .8rem; margin: .4rem 0 } summary { cursor: pointer }
pre { background: #f5f6f8; color: #1d2430; padding: .7rem; overflow-x: auto; font-size: .8rem }
.answer { border-left: 4px solid #0072b2; padding: .1rem 1rem; background: #f3f8fc }
"""
_CREDIT = (
    '<p>Published figures are from the <a href="https://github.com/keshavsaharia/drop7-bench">'
    "drop7-bench</a> study. The rest were computed by drop7kit.</p>"
)


def write_reports(notebooks: list[Path], folder: Path) -> Path:
    """Returns the index. It takes cells tagged `answer` and `main-picture` from each notebook."""
    folder.mkdir(parents=True, exist_ok=True)
    entries = []
    for path in sorted(notebooks, key=_place_in_book):
        cells = read_notebook(path).cells
        title, question = _opening(cells, path.stem)
        body = '<p><a href="index.html">All reports</a></p>' + "".join(map(_cell, cells))
        page = "index-notebook.html" if path.stem == "index" else f"{path.stem}.html"
        _write_page(folder / page, title, body)
        tagged = [
            cell for tag in ("answer", "main-picture") for cell in cells if tag in _tags(cell)
        ]
        heading = f'<h2><a href="{quote(page)}">{escape(title)}</a></h2>'
        entries.append(heading + _markdown(question) + "".join(map(_outputs, tagged)))
    _write_page(
        folder / "index.html",
        "drop7kit reports",
        f"<h1>drop7kit reports</h1>{_CREDIT}{''.join(entries)}",
    )
    return folder / "index.html"


def _place_in_book(path: Path) -> tuple[int, str]:
    return next(
        (n for n, start in enumerate(_BOOK) if path.stem.startswith(start)), len(_BOOK)
    ), path.stem


def _opening(cells: list[Any], fallback: str) -> tuple[str, str]:
    """The title, and the paragraph after it, which asks the question."""
    text = next((cell.source for cell in cells if cell.cell_type == "markdown"), "")
    match = re.match(r"\s*# (.*)\n*((?:.+\n?)*)", text)
    return (match[1], match[2]) if match else (fallback, "")


def _tags(cell: Any) -> list[str]:
    return list(cell.metadata.get("tags", []))


def _markdown(text: str) -> str:
    return re.sub(r'href="([\w-]+)\.ipynb', r'href="\1.html', markdown2html(text))


def _cell(cell: Any) -> str:
    if cell.cell_type != "code":
        return f'<div class="prose">{_markdown(cell.source)}</div>'
    code = highlight(cell.source, PythonLexer(), HtmlFormatter())
    name = "parameters" if "parameters" in _tags(cell) else "code"
    is_open = " open" * ("show-code" in _tags(cell))
    return f"<details{is_open}><summary>{name}</summary>{code}</details>{_outputs(cell)}"


def _outputs(cell: Any) -> str:
    kind = "output answer" if "answer" in _tags(cell) else "output"
    return "".join(f'<div class="{kind}">{_output(each)}</div>' for each in cell.get("outputs", []))


def _output(output: Any) -> str:
    data = output.get("data", {})
    if "image/png" in data:
        width = output.metadata.get("image/png", {}).get("width", "")
        description = escape(re.sub(r"^<Chart: | \[digest.*", "", data.get("text/plain", "")))
        source = f"data:image/png;base64,{data['image/png'].strip()}"
        return f'<img src="{source}" width="{width}" alt="{description}">'
    if "text/markdown" in data:
        return _markdown(data["text/markdown"])
    if markup := data.get("image/svg+xml") or data.get("text/html"):
        return str(markup)
    text = data.get("text/plain") or output.get("text") or output.get("evalue", "")
    return f"<pre>{escape(text)}</pre>"


def _write_page(path: Path, title: str, body: str) -> None:
    style = HtmlFormatter().get_style_defs(".highlight") + _STYLE
    path.write_text(
        '<!doctype html>\n<html lang="en"><head><meta charset="utf-8">'
        '<meta name="viewport" content="width=device-width, initial-scale=1">'
        f"<title>{escape(title)}</title><style>{style}</style></head>\n<body>{body}</body></html>\n",
        encoding="utf-8",
    )
