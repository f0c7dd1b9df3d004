"""What the stepper and the probe panel share: small controls, and a status line for errors."""

import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from html import escape
from pathlib import Path
from typing import Any

import ipywidgets as widgets

from drop7kit import values
from drop7kit.arguments import whole_number
from drop7kit.display.tables import Shown


def web_file(name: str) -> str:
    """A script or style sheet that runs in the browser."""
    return (Path(__file__).parent / "web" / name).read_text(encoding="utf-8")


class Status(widgets.HTML):
    """JupyterLab hides an exception in a callback, so callbacks report here.

    Clicks and background work both change a panel, so each holds `lock` while it does.
    """

    def __init__(self) -> None:
        super().__init__(layout={"margin": "0"})
        self.error: Exception | None = None
        self.lock, self._is_acting = threading.RLock(), False

    @contextmanager
    def acting(self) -> Iterator[None]:
        with self.lock:
            was_acting, self._is_acting = self._is_acting, True
            try:
                yield
            except KeyboardInterrupt:
                self.say("Interrupted.")
            except Exception as error:
                self.error = error
                is_explained = isinstance(error, ValueError | TypeError | RuntimeError)
                self.say(f"Error: {error if is_explained else repr(error)}", "error")
            finally:
                self._is_acting = was_acting

    def guarded(self, action: Callable[..., object]) -> Callable[..., None]:
        """A callback. Controls that an action itself updates do not set off further actions."""

        def callback(*arguments: Any) -> None:
            with self.lock:
                if not self._is_acting:
                    self.error, self.value = None, ""
                    with self.acting():
                        action(*arguments)

        return callback

    def button(self, text: str, action: Callable[[], object], **more: Any) -> Any:
        button = widgets.Button(description=text, **{"layout": {"width": "auto"}, **more})
        button.on_click(self.guarded(lambda _: action()))
        return button

    def watch(self, control: Any, action: Callable[[], object], trait: str = "value") -> Any:
        control.observe(self.guarded(lambda _: action()), trait)
        return control

    def say(self, message: str, kind: str = "note") -> None:
        role = "alert" if kind == "error" else "status"
        self.value = f'<div class="d7-{kind} tex2jax_ignore" role="{role}">{escape(message)}</div>'


class Panel(widgets.VBox):
    """The outermost box. Its repr is steady, since nbval compares it."""

    def __init__(self, *children: Any) -> None:
        style = widgets.HTML(f"<style>{web_file('panel.css')}</style>", layout={"display": "none"})
        super().__init__([style, *children])
        self.add_class("d7")

    def __repr__(self) -> str:
        return f"<{type(self).__name__}: run this cell in JupyterLab to use it>"


def row(*children: Any, **layout: str) -> Any:
    return widgets.HBox(
        children, layout={"flex_flow": "row wrap", "align_items": "center", **layout}
    )


def classed(widget: Any, name: str) -> Any:
    """`web/panel.css` says what each class does."""
    widget.add_class(f"d7-{name}")
    return widget


def set_visible(widget: Any, is_visible: object) -> None:
    widget.layout.display = None if is_visible else "none"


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


def count_in(box: Any, lowest: int, highest: int) -> int:
    """A text box's whole number. An error names the box, and only values that it takes."""
    try:
        return whole_number("", values.count("", box.value), lowest, highest)
    except ValueError:
        raise ValueError(
            f"{box.description} must be a whole number from {lowest:,} to {highest:,}, "
            f"not {box.value!r}"
        ) from None


def html(*parts: str | Shown) -> str:
    """Paragraphs of plain text, and tables."""
    return "".join(
        f'<div style="overflow-x:auto">{part._repr_html_()}</div>'
        if isinstance(part, Shown)
        else f'<p class="tex2jax_ignore">{escape(part)}</p>'
        for part in parts
        if part
    )
