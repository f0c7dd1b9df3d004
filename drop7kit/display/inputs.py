"""Clicks on a picture and keys, which ipywidgets cannot take."""

from collections.abc import Callable, Mapping

from anywidget import AnyWidget
from traitlets import Bool, List, Unicode

from drop7kit.display.widgets import Status, web_file


class Surface(AnyWidget):
    """An SVG picture that reports how far across it was pressed, or dragged if it `drags`.

    `overlay` is drawn on top, and can change without the picture being sent again.
    """

    _esm = web_file("surface.js")
    svg, overlay = Unicode().tag(sync=True), Unicode().tag(sync=True)
    drags = Bool().tag(sync=True)

    def __init__(self, status: Status, pressed: Callable[[float], None], drags: bool) -> None:
        super().__init__(drags=drags)
        self.press = status.guarded(pressed)
        self.on_msg(lambda _, message, __: self.press(message["x"]))


class Keys(AnyWidget):
    """An action for each key, as browsers name them, wherever in the panel it is pressed.

    The action "submit" is Enter in a box of a form. `seen` is told when the panel first comes on
    to a page, and when it has left the last.
    """

    _esm = web_file("keys.js")
    wanted = List(Unicode()).tag(sync=True)

    def __init__(
        self,
        status: Status,
        actions: Mapping[str, Callable[[], None]],
        seen: Callable[[bool], None],
    ) -> None:
        super().__init__(wanted=list(actions))
        self._status, self._actions, self._seen, self._pages = status, actions, seen, 0
        self.on_msg(lambda _, message, __: self.press(message["event"]))

    def press(self, event: str) -> None:
        if event in self._actions:
            self._status.guarded(self._actions[event])()
            return
        with self._status.acting():
            self._pages += 1 if event == "shown" else -1
            self._seen(self._pages > 0)
