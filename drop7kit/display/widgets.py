"""What the stepper and the probe panel share: small controls, and a status line for errors."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from html import escape
from typing import Any

import ipywidgets as widgets

from drop7kit.display.tables import Shown

# Colours come from JupyterLab's theme, so that they suit both light and dark.
_STYLE = """<style>
.d7 .widget-html-content { line-height: 1.45 }
.d7 table { border-collapse: collapse; font-variant-numeric: tabular-nums }
.d7 th, .d7 td { padding: 2px 8px; text-align: right }
.d7 tr { border-bottom: 1px solid var(--jp-border-color2) }
.d7 td { white-space: nowrap }
.d7 .d7-dense table { font-size: 11px }
.d7 .d7-dense th, .d7 .d7-dense td { padding: 2px 4px }
.d7 p { margin: 4px 0 }
.d7 svg, .d7 img { max-width: 100%; height: auto; display: block }
.d7 .widget-button { padding: 0 8px }
.d7 .d7-columns .widget-button { padding: 0 }
.d7 .widget-play { width: auto }
.d7 .widget-play .jupyter-button { width: 36px; padding: 0 }
.d7 .d7-error { border-left: 4px solid var(--jp-error-color1); padding-left: 8px;
                overflow-wrap: anywhere }
.d7 .d7-busy { border-left: 4px solid var(--jp-warn-color1); padding-left: 8px }
</style>"""


class Status(widgets.HTML):
    """JupyterLab hides an exception in a callback, so callbacks report here."""

    def __init__(self) -> None:
        super().__init__(layout={"min_height": "24px"})
        self.error: Exception | None = None
        self._is_busy = False

    @contextmanager
    def working(self, doing: str) -> Iterator[None]:
        self.error, self._is_busy = None, True
        self._say("busy", f"Working: {doing}…")
        try:
            yield
            self.value = ""
        except KeyboardInterrupt:
            self._say("error", "Interrupted.")
        except Exception as error:
            self.error = error
            is_explained = isinstance(error, ValueError | TypeError | RuntimeError)
            self._say("error", f"Error: {error if is_explained else repr(error)}")
        finally:
            self._is_busy = False

    def guarded(self, doing: str, action: Callable[[], object]) -> Callable[[Any], None]:
        """A callback. Controls that an action itself updates do not set off further actions."""

        def callback(_: Any) -> None:
            if not self._is_busy:
                with self.working(doing):
                    action()

        return callback

    def button(self, text: str, doing: str, action: Callable[[], object], **more: Any) -> Any:
        button = widgets.Button(description=text, **{"layout": {"width": "auto"}, **more})
        button.on_click(self.guarded(doing, action))
        return button

    def watch(self, control: Any, doing: str, action: Callable[[], object]) -> Any:
        control.observe(self.guarded(doing, action), "value")
        return control

    def _say(self, kind: str, message: str) -> None:
        role = "alert" if kind == "error" else "status"
        self.value = f'<div class="d7-{kind} tex2jax_ignore" role="{role}">{escape(message)}</div>'


class Panel(widgets.VBox):
    """The outermost box. Its repr is steady, since nbval compares it."""

    def __init__(self, *children: Any) -> None:
        super().__init__(
            [widgets.HTML(_STYLE, layout={"display": "none"}), *children],
            layout={"max_width": "1000px"},
        )
        self.add_class("d7")

    def __repr__(self) -> str:
        return f"<{type(self).__name__}: run this cell in JupyterLab to use it>"


def row(*children: Any, **layout: str) -> Any:
    return widgets.HBox(
        children, layout={"flex_flow": "row wrap", "align_items": "center", **layout}
    )


def labelled(kind: Any, description: str, width: int, **more: Any) -> Any:
    style = {"description_width": "initial"}
    return kind(description=description, style=style, layout={"width": f"{width}px"}, **more)


def text_box(description: str, width: int, value: object = "", placeholder: str = "") -> Any:
    """Numbers go in text boxes too: seeds are hex, and people type -1e6."""
    return labelled(
        widgets.Text,
        description,
        width,
        value=str(value),
        placeholder=placeholder,
        continuous_update=False,
    )


def html(*parts: str | Shown) -> str:
    """Paragraphs of plain text, and tables."""
    return "".join(
        f'<div style="overflow-x:auto">{part._repr_html_()}</div>'
        if isinstance(part, Shown)
        else f'<p class="tex2jax_ignore">{escape(part)}</p>'
        for part in parts
    )
