"""A widget needs a kernel. Where there is none, as in a report, a picture takes its place."""

from dataclasses import dataclass
from typing import Any

from drop7kit.display.boards import Picture
from drop7kit.display.charts import Chart


@dataclass(frozen=True)
class WithStill:
    """One output in two forms. JupyterLab shows the widget; a saved copy shows the still."""

    widget: Any
    still: Picture | Chart

    def _repr_mimebundle_(self, **options: Any) -> tuple[dict[str, Any], dict[str, Any]]:
        live = self.widget._repr_mimebundle_(**options) | {"text/plain": repr(self.still)}
        if isinstance(self.still, Picture):
            return live | {"text/html": self.still._repr_html_()}, {}
        png, size = self.still._repr_png_()
        return live | {"image/png": png}, {"image/png": size}

    def __repr__(self) -> str:
        return repr(self.still)


def with_still(widget: Any, still: Picture | Chart) -> WithStill:
    """The widget, to end a cell with. Reports and saved notebooks show `still` in its place."""
    return WithStill(widget, still)
