"""A training run: seeded, with a learning curve, checkpoints and resume."""

import json
import os
import time
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pandas as pd
from filelock import FileLock, Timeout

from drop7kit.arguments import seed_number, whole_number
from drop7kit.cohorts.seeds import TRAINING_SEEDS
from drop7kit.files import write_atomically
from drop7kit.leaves.learned.leaf import LearnedLeaf, read_arrays, write_arrays
from drop7kit.notices import notify, progress_bar
from drop7kit.threads import map_in_threads, worker_count
from drop7kit.training.learner import Learner
from drop7kit.training.self_play import Examples, self_play

DEFAULT_MOVES = 500_000_000
MOST_MOVES = 10_000_000_000
CHECKPOINT_SECONDS = 30

# A round plays this many batches with one set of weights, and then learns from them. It does not
# depend on the threads, so neither does the result.
_BATCHES, _GAMES = 2, 1024
_LEARNING_RATE = 7e-4
_CURVE = ["moves", "games", "mean_score", "error"]
_TABLES = dict.fromkeys(("weights", "means", "squares"), np.dtype(np.float32))


@dataclass
class _Run:
    settings: dict[str, int]
    learner: Learner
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
) -> LearnedLeaf:
    """Train a leaf on about `moves` moves of self-play, write it to `path`, and return it.

    `<path>.checkpoint` lets the same call resume, and `<path>.curve.csv` is the learning curve.
    """
    settings = {
        "moves": whole_number("moves", moves, 1, MOST_MOVES),
        "seed": seed_number("seed", seed),
    }
    threads, output = worker_count(workers), Path(path).expanduser()
    output.parent.mkdir(parents=True, exist_ok=True)
    try:
        with FileLock(_beside(output, "lock"), blocking=False):
            run = _resume_or_start(output, settings)
            _require_own(output, run)
            _learn(run, output, threads, progress)
            _require_own(output, run)
            run.learner.leaf().save(output)
    except Timeout:
        raise ValueError(f"Another process is training {output}") from None
    return LearnedLeaf(output)


def _beside(output: Path, ending: str) -> Path:
    return output.with_name(f"{output.name}.{ending}")


def _in_the_way(path: Path) -> ValueError:
    return ValueError(
        f"{path} exists, and training would overwrite it. Move it, or choose another name."
    )


def _require_own(output: Path, run: _Run) -> None:
    """The only file that a run may replace is the leaf that it has finished."""
    with suppress(ValueError):  # it is not even a leaf
        if not output.exists() or LearnedLeaf(output) == run.learner.leaf():
            return
    raise _in_the_way(output)


def _resume_or_start(output: Path, settings: dict[str, int]) -> _Run:
    checkpoint = _beside(output, "checkpoint")
    if not checkpoint.exists():
        for path in filter(Path.exists, (output, _beside(output, "curve.csv"))):
            raise _in_the_way(path)
        return _Run(settings, Learner.fresh(np.random.default_rng(settings["seed"])), [])
    saved = read_arrays(checkpoint, _TABLES)
    if (begun := json.loads(str(saved["settings"]))) != settings:
        raise ValueError(
            f"{checkpoint} is of a run with {begun['moves']:,} moves and seed {begun['seed']}. "
            "Give those to resume it, or choose another name."
        )
    run = _Run(settings, Learner(*(saved[name] for name in _TABLES)), saved["curve"].tolist())
    notify(f"resuming at {run.moves:,} moves")
    return run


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
    """Each round seeds its own generators, so a resumed run equals an unbroken one."""
    seed, number, leaf = run.settings["seed"], len(run.curve), run.learner.leaf()
    *explorers, shuffler = np.random.default_rng([seed, number + 1]).spawn(_BATCHES + 1)

    def play(batch: int) -> Examples:
        first = (seed * 0x1000000 + (number * _BATCHES + batch) * _GAMES) % len(TRAINING_SEEDS)
        return self_play(leaf, TRAINING_SEEDS[first : first + _GAMES], explorers[batch])

    boards, targets, scores = zip(*map_in_threads(play, range(_BATCHES), threads), strict=True)
    examples = Examples(np.hstack(boards), np.concatenate(targets), float(np.mean(scores)))
    # Level for the first third, then down in a line to almost nothing.
    rate = _LEARNING_RATE * min(1, 1.5 * (1 - run.moves / run.settings["moves"]) + 0.01)
    error = run.learner.learn(examples, rate, shuffler)
    games = (number + 1) * _BATCHES * _GAMES
    run.curve.append([run.moves + len(examples.targets), games, examples.mean_score, error])


def _save_checkpoint(run: _Run, output: Path) -> None:
    extras = {"settings": json.dumps(run.settings), "curve": np.array(run.curve)}
    write_arrays(_beside(output, "checkpoint"), vars(run.learner) | extras)
    curve = pd.DataFrame(run.curve, columns=_CURVE).astype({"moves": int, "games": int})
    text = curve.round({"mean_score": 0, "error": 5}).to_csv(index=False)
    write_atomically(_beside(output, "curve.csv"), text.encode())
