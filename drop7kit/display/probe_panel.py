"""Controls that rerun the probes of audit 02."""

from collections.abc import Callable, Mapping
from functools import cache
from itertools import count
from typing import Any, NamedTuple

import ipywidgets as widgets
import pandas as pd

from drop7kit.display import probe_views
from drop7kit.display.charts import Chart
from drop7kit.display.inputs import Keys
from drop7kit.display.search_controls import SearchControls
from drop7kit.display.tables import table
from drop7kit.display.widgets import (
    Panel,
    Status,
    classed,
    count_in,
    html,
    labelled,
    row,
    set_visible,
    text_box,
)
from drop7kit.display.worker import Report, Worker, wait_for
from drop7kit.leaves.fair.leaf import FairLeaf
from drop7kit.policies.expectimax import REFERENCE, Expectimax, require_search
from drop7kit.positions.batch import Batch
from drop7kit.positions.files import read_positions
from drop7kit.positions.position import Position
from drop7kit.probes import boards, leaf_probes, search_probes
from drop7kit.threads import map_in_threads

SYNTHETIC, REAL, FILE = "synthetic", "real games", "file"
_POOL = 4000  # synthetic boards to find crowded ones among, at least


Result = tuple[pd.DataFrame, Chart | None]


class _Run(NamedTuple):
    """What a probe is given. `name` is that of the boards."""

    batch: Batch
    search: Expectimax
    name: str
    report: Report


def _coverage(run: _Run) -> Result:
    result = search_probes.chance_coverage(run.batch, run.search)
    return result, probe_views.coverage_chart({run.name: result})


def _scale(run: _Run) -> Result:
    chart = probe_views.scale_chart({run.name: run.search.leaf.values(run.batch)})
    return leaf_probes.leaf_scale(run.batch, run.search.leaf), chart


def _shares(run: _Run) -> Result:
    result = leaf_probes.feature_shares(run.batch, run.search.leaf)  # type: ignore[arg-type]
    return result.head(5), probe_views.shares_chart({run.name: result})


def _spread(run: _Run) -> Result:
    positions, done = boards.searchable(run.batch), count(1)

    def probe(position: Position) -> pd.DataFrame:
        row = search_probes.column_spread([position], run.search, 1)
        run.report(next(done), len(positions))
        return row

    rows = pd.concat(map_in_threads(probe, positions, None), ignore_index=True)
    return search_probes.summarise_risk(rows), probe_views.spread_chart({run.name: rows})


def _cost(run: _Run) -> Result:
    return leaf_probes.leaf_cost(run.batch, run.search.leaf), None


_LEAF, _SEARCH = (
    ("sample", "weights"),
    ("searched", "depth", "strata", "reveals", "terminal", "weights"),
)
_RISK = "risk on crowded boards"
# name: (the probe, the controls that it reads)
_PROBES: dict[str, tuple[Callable[[_Run], Result], tuple[str, ...]]] = {
    "feature shares": (_shares, _LEAF),
    "chance coverage": (_coverage, ("sample", "depth", "strata")),
    "leaf scale": (_scale, _LEAF),
    "column spread": (_spread, _SEARCH),
    _RISK: (_spread, _SEARCH),
    "leaf cost": (_cost, _LEAF),
}


class ProbePanel(Panel):
    """Pick a probe, a source of boards and changes to `search`. `games` supply the real positions.

    A probe that searches takes `searched` boards, and any other takes `sample_size`. With `file`,
    the boards begin as that file's positions. Only the controls that the probe reads are shown.
    """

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
        self._settings = settings = SearchControls(self.status, self._rerun)
        probes = list(_PROBES)[0 if isinstance(search.leaf, FairLeaf) else 1 :]  # no features
        sources = {"options": [REAL, SYNTHETIC, FILE], "value": FILE if file else REAL}
        own = {
            "probe": labelled(widgets.Dropdown, "Probe", 240, options=probes),
            "source": labelled(widgets.Dropdown, "Boards", 170, **sources),
            "file": text_box("File", 240, file or "", "positions.csv"),
            "sample": text_box("Sample", 130, sample_size),
            "searched": text_box("Searched", 130, searched),
        }
        self.controls: Mapping[str, Any] = {
            **{name: self.status.watch(control, self._rerun) for name, control in own.items()},
            **dict(zip(_SEARCH[1:], settings.controls, strict=True)),
        }
        self.again = self.status.button("Run again", self._rerun, tooltip="A file is read afresh")
        self.worker = Worker(self.status)
        self.picture, self.result = widgets.Image(format="png"), widgets.HTML()
        super().__init__(
            Keys(self.status, {"submit": self._rerun}, lambda _: None),
            classed(row(*self.controls.values(), self.again), "form"),
            row(self.status, self.worker, min_height="25px"),
            self.picture,
            self.result,
        )
        self.status.guarded(self._rerun)()
        self.wait()

    def wait(self) -> None:
        """Return once the probe that is running has been drawn."""
        wait_for(self.worker)

    def _rerun(self) -> None:
        self.worker.cancel()
        self._draw(("", None))  # never the old answer under new settings
        name, source = self.controls["probe"].value, self.controls["source"].value
        probe, reads = _PROBES[name]
        shown = {"probe", "source", *reads, *["file"] * (source == FILE)}
        shown -= set() if self._search.leaf.adjustable() else {"weights"}
        for key, control in self.controls.items():
            set_visible(control, key in shown)
        search = self._settings.applied_to(self._search)
        wanted = count_in(self.controls[reads[0]], 1, boards.MOST_BOARDS)

        def work(report: Report) -> tuple[str, Chart | None]:
            batch = self._boards(source, wanted, name == _RISK)
            result, figure = probe(_Run(batch, search, source, report))
            caption = f"{name.capitalize()}: {len(batch):,} boards ({source}), {search.label}."
            return html(caption, table(result)), figure

        self.worker.start(f"Probing {name}", work, self._draw)

    def _draw(self, answer: tuple[str, Chart | None]) -> None:
        words, figure = answer
        png, size = figure._repr_png_() if figure else (b"", {"width": 0})
        self.picture.value, self.picture.width, self.result.value = png, size["width"], words
        set_visible(self.picture, figure)

    def _boards(self, source: str, wanted: int, crowded: bool) -> Batch:
        if source == FILE:
            if not (path := self.controls["file"].value.strip()):
                raise ValueError("File must be the path of a file of positions")
            pool = Batch.of(read_positions(path))
        elif source == SYNTHETIC:
            enough = min(max(50 * wanted, _POOL), boards.MOST_BOARDS)
            pool = boards.synthetic_boards(enough if crowded else wanted)
        else:
            pool = self._real()
        if crowded and not len(pool := boards.crowded(pool)):
            raise ValueError(
                "None of these boards is crowded. Choose other Boards or another Probe."
            )
        return boards.sample(pool, wanted)
