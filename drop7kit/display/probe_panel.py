"""Controls that rerun the probes of audit 02."""

from collections.abc import Callable, Mapping
from dataclasses import replace
from functools import cache
from typing import Any

import ipywidgets as widgets
import pandas as pd

from drop7kit import values
from drop7kit.arguments import whole_number
from drop7kit.display import probe_views
from drop7kit.display.charts import Chart
from drop7kit.display.tables import table
from drop7kit.display.widgets import Panel, Status, html, labelled, row, text_box
from drop7kit.leaves.fair.leaf import FairLeaf
from drop7kit.policies.expectimax import MOST_STRATA, REFERENCE, Expectimax, require_search
from drop7kit.positions.batch import Batch
from drop7kit.positions.files import read_positions
from drop7kit.probes import boards, leaf_probes, search_probes

SYNTHETIC, REAL, FILE = "synthetic", "real games", "file"
_POOL = 4000  # synthetic boards to find crowded ones among, at least


def _coverage(batch: Batch, search: Expectimax, name: str) -> tuple[pd.DataFrame, Chart | None]:
    result = search_probes.chance_coverage(batch, search)
    return result, probe_views.coverage_chart({name: result})


def _scale(batch: Batch, search: Expectimax, name: str) -> tuple[pd.DataFrame, Chart | None]:
    return leaf_probes.leaf_scale(batch, search.leaf), probe_views.scale_chart(
        {name: search.leaf.values(batch)}
    )


def _shares(batch: Batch, search: Expectimax, name: str) -> tuple[pd.DataFrame, Chart | None]:
    result = leaf_probes.feature_shares(batch, search.leaf)  # type: ignore[arg-type]
    return result.head(5), probe_views.shares_chart({name: result})


def _spread(batch: Batch, search: Expectimax, name: str) -> tuple[pd.DataFrame, Chart | None]:
    rows = search_probes.column_spread(batch, search)
    return search_probes.summarise_risk(rows), probe_views.spread_chart({name: rows})


def _cost(batch: Batch, search: Expectimax, name: str) -> tuple[pd.DataFrame, Chart | None]:
    return leaf_probes.leaf_cost(batch, search.leaf), None


_PROBES: dict[str, Callable[[Batch, Expectimax, str], tuple[pd.DataFrame, Chart | None]]] = {
    "feature shares": _shares,
    "chance coverage": _coverage,
    "leaf scale": _scale,
    "column spread": _spread,
    "risk on crowded boards": _spread,
    "leaf cost": _cost,
}
_SEARCHING = ("column spread", "risk on crowded boards")


class ProbePanel(Panel):
    """Pick a probe, a source of boards and a search. `games` supply the real positions."""

    def __init__(
        self,
        games: pd.DataFrame,
        search: Expectimax = REFERENCE,
        sample_size: int = 5000,
        searched: int = 40,
        file: str | None = None,
    ) -> None:
        self.status, self._search = Status(), require_search(search)
        self._real = cache(lambda: boards.game_positions(games))
        changes = search.leaf.changes if isinstance(search.leaf, FairLeaf) else {}
        probes = list(_PROBES)[0 if isinstance(search.leaf, FairLeaf) else 1 :]  # no features
        self.controls: Mapping[str, Any] = {
            "probe": labelled(widgets.Dropdown, "Probe", 240, options=probes),
            "source": labelled(
                widgets.Dropdown,
                "Boards",
                170,
                options=[REAL, SYNTHETIC, FILE],
                value=FILE if file else REAL,
            ),
            "sample": text_box("Sample", 130, sample_size),
            "searched": text_box("Searched", 130, searched),
            "depth": labelled(
                widgets.Dropdown,
                "Depth",
                110,
                options=range(1, max(search.depth, 5) + 1),
                value=search.depth,
            ),
            "strata": labelled(
                widgets.Dropdown,
                "Strata",
                110,
                options=range(1, MOST_STRATA + 1),
                value=search.strata,
            ),
            "terminal": text_box("Terminal utility", 220, f"{search.terminal_utility:.12g}"),
            "weights": text_box(
                "Leaf weights",
                380,
                ", ".join(f"{k}={w:.12g}" for k, w in changes.items()),
                "solid_exposure=1250, roughness=-10",
            ),
            "file": text_box("File", 240, file or "", "positions.csv"),
        }
        for control in self.controls.values():
            self.status.watch(control, "running the probe", self._redraw)
        self.picture, self.result = widgets.Image(format="png", width=720), widgets.HTML()
        super().__init__(row(*self.controls.values()), self.status, self.picture, self.result)
        self.status.guarded("running the probe", self._redraw)(None)

    def _redraw(self) -> None:
        chosen = {name: control.value for name, control in self.controls.items()}
        self.controls["file"].layout.display = None if chosen["source"] == FILE else "none"
        weights, leaf = values.weights("Leaf weights", chosen["weights"]), self._search.leaf
        search = replace(
            self._search,
            depth=chosen["depth"],
            strata=chosen["strata"],
            terminal_utility=values.number("Terminal utility", chosen["terminal"]),
            leaf=FairLeaf(**weights) if weights or isinstance(leaf, FairLeaf) else leaf,
        )
        batch = self._boards(chosen)
        result, figure = _PROBES[chosen["probe"]](batch, search, chosen["source"])
        self.picture.value = figure._repr_png_()[0] if figure else b""
        self.picture.layout.display = None if figure else "none"
        probed = f"{len(batch):,} boards ({chosen['source']}), {search.label}"
        caption = f"{chosen['probe'].capitalize()}: {probed}."
        self.result.value = html(caption, table(result))

    def _boards(self, chosen: Mapping[str, Any]) -> Batch:
        name = "searched" if chosen["probe"] in _SEARCHING else "sample"
        count = whole_number(
            name.capitalize(), values.count(name.capitalize(), chosen[name]), 1, boards.MOST_BOARDS
        )
        needs_crowds = chosen["probe"] == "risk on crowded boards"
        if chosen["source"] == FILE:
            if not chosen["file"].strip():
                raise ValueError("Give the path of a file of positions")
            pool = Batch.of(read_positions(chosen["file"].strip()))
        elif chosen["source"] == SYNTHETIC:
            pool = boards.synthetic_boards(
                min(max(50 * count, _POOL), boards.MOST_BOARDS) if needs_crowds else count
            )
        else:
            pool = self._real()
        return boards.sample(boards.crowded(pool) if needs_crowds else pool, count)
