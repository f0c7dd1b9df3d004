"""A training run: seeded, with a learning curve, checkpoints and resume."""

import json
import os
import time
from contextlib import suppress
from dataclasses import dataclass
from importlib.util import find_spec
from pathlib import Path
from typing import Any, Protocol

import numpy as np
import pandas as pd
from filelock import FileLock, Timeout
from numpy.typing import NDArray

from drop7kit.arguments import seed_number, whole_number
from drop7kit.files import write_atomically
from drop7kit.leaves.learned.layout import SMALLEST, Shape, checked_shape
from drop7kit.leaves.learned.leaf import LearnedLeaf, opened, write_arrays
from drop7kit.notices import notify, progress_bar
from drop7kit.threads import worker_count
from drop7kit.training.examples import Examples
from drop7kit.training.first_weights import grown
from drop7kit.training.small.trainer import SmallTrainer

DEFAULT_MOVES = 500_000_000
MOST_MOVES = 10_000_000_000
CHECKPOINT_SECONDS = 30

_CURVE = ["moves", "games", "mean_score", "error"]


class Trainer(Protocol):
    def leaf(self) -> LearnedLeaf: ...

    def arrays(self) -> dict[str, NDArray[Any]]:
        """What a checkpoint keeps."""

    def restore(self, arrays: dict[str, NDArray[Any]]) -> None: ...

    def round(self, seed: int, number: int, pace: float, threads: int) -> tuple[Examples, float]:
        """Play, and learn at `pace` times the full rate. Returns the play and the leaf's error."""


@dataclass
class _Run:
    settings: dict[str, Any]
    trainer: Trainer
    curve: list[list[float]]  # a row for each round

    @property
    def moves(self) -> int:
        return int(self.curve[-1][0]) if self.curve else 0


def train(
    path: str | os.PathLike[str],
    moves: int = DEFAULT_MOVES,
    seed: int = 0,
    workers: int | None = None,
    progress: bool = True,
    *,
    start: LearnedLeaf | str | os.PathLike[str] | None = None,
    width: int | None = None,
    blocks: int | None = None,
) -> LearnedLeaf:
    """Train a leaf on about `moves` moves of self-play, write it to `path`, and return it.

    It goes on from `start`, a leaf or its file, and makes it larger if `width` or `blocks` say so.
    Without one, the smallest network begins from nothing, and any other from `LearnedLeaf()`.

    `<path>.checkpoint` lets the same call resume, and `<path>.curve.csv` is the learning curve.
    """
    settings: dict[str, Any] = {
        "moves": whole_number("moves", moves, 1, MOST_MOVES),
        "seed": seed_number("seed", seed),
    }
    first = start if isinstance(start, LearnedLeaf) else LearnedLeaf(start)
    shape, random = _shape(first, width, blocks), np.random.default_rng(settings["seed"])
    if start is None and shape == SMALLEST:
        trainer: Trainer = SmallTrainer(random)
    else:
        trainer = _large_trainer(grown(first, shape, random), settings["moves"])
        settings |= {"start": first.digest, **shape._asdict()}
    threads, output = worker_count(workers), Path(path).expanduser()
    output.parent.mkdir(parents=True, exist_ok=True)
    try:
        with FileLock(_beside(output, "lock"), blocking=False):
            run = _Run(settings, trainer, [])
            _resume(run, output)
            _require_own(output, run)
            _learn(run, output, threads, progress)
            _require_own(output, run)
            run.trainer.leaf().save(output)
    except Timeout:
        raise ValueError(f"Another process is training {output}") from None
    return LearnedLeaf(output)


def _shape(first: LearnedLeaf, width: int | None, blocks: int | None) -> Shape:
    old = first.shape
    new = checked_shape(
        old.width if width is None else width, old.blocks if blocks is None else blocks
    )
    if not old.fits_in(new):
        raise ValueError(f"A leaf cannot shrink from width {old.width}, blocks {old.blocks}.")
    return new


def _large_trainer(leaf: LearnedLeaf, moves: int) -> Trainer:
    if not find_spec("torch"):
        raise ValueError(
            'This training needs PyTorch. In the drop7kit checkout, run: pip install ".[train]"'
        )
    from drop7kit.training.large.trainer import LargeTrainer

    return LargeTrainer(leaf, moves)


def _beside(output: Path, ending: str) -> Path:
    return output.with_name(f"{output.name}.{ending}")


def _in_the_way(path: Path) -> ValueError:
    return ValueError(
        f"{path} exists, and training would overwrite it. Move it, or choose another name."
    )


def _require_own(output: Path, run: _Run) -> None:
    """The only file that a run may replace is the leaf that it has finished."""
    with suppress(ValueError):  # it is not even a leaf
        if not output.exists() or LearnedLeaf(output) == run.trainer.leaf():
            return
    raise _in_the_way(output)


def _resume(run: _Run, output: Path) -> None:
    checkpoint = _beside(output, "checkpoint")
    if not checkpoint.exists():
        for path in filter(Path.exists, (output, _beside(output, "curve.csv"))):
            raise _in_the_way(path)
        return
    with opened(checkpoint) as saved:
        begun, run.curve = dict(json.loads(str(saved["settings"]))), saved["curve"].tolist()
        if begun == run.settings:
            run.trainer.restore(saved)
        others = "".join(f", {name} {begun[name]}" for name in list(begun)[2:])
        described = f"{begun['moves']:,} moves and seed {begun['seed']}{others}"
    if begun != run.settings:
        raise ValueError(
            f"{checkpoint} is of a run with {described}. "
            "Give those to resume it, or choose another name."
        )
    notify(f"resuming at {run.moves:,} moves")


def _learn(run: _Run, output: Path, threads: int, is_shown: bool) -> None:
    target, saved_at = run.settings["moves"], time.monotonic()
    done = min(run.moves, target)
    with progress_bar(
        is_shown, total=target, initial=done, unit=" moves", unit_scale=True
    ) as progress:
        while run.moves < target:
            _play_and_learn(run, threads)
            progress.set_postfix_str(f"self-play mean {run.curve[-1][2]:,.0f}", refresh=False)
            progress.update(min(run.moves, target) - progress.n)
            if run.moves >= target or time.monotonic() - saved_at > CHECKPOINT_SECONDS:
                _save_checkpoint(run, output)
                saved_at = time.monotonic()


def _play_and_learn(run: _Run, threads: int) -> None:
    # Level for the first third, then down in a line to almost nothing.
    pace = min(1, 1.5 * (1 - run.moves / run.settings["moves"]) + 0.01)
    played, error = run.trainer.round(run.settings["seed"], len(run.curve), pace, threads)
    games = played.games + (run.curve[-1][1] if run.curve else 0)
    mean_score = played.points / played.games if played.games else np.nan
    run.curve.append([run.moves + len(played.targets), games, mean_score, error])


def _save_checkpoint(run: _Run, output: Path) -> None:
    extras = {"settings": json.dumps(run.settings), "curve": np.array(run.curve)}
    write_arrays(_beside(output, "checkpoint"), run.trainer.arrays() | extras)
    curve = pd.DataFrame(run.curve, columns=_CURVE).astype({"moves": int, "games": int})
    text = curve.round({"mean_score": 0, "error": 5}).to_csv(index=False)
    write_atomically(_beside(output, "curve.csv"), text.encode())
