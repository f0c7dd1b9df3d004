"""A training run: seeded, with a learning curve, checkpoints and resume."""

import json
import os
import sys
import time
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pandas as pd
from filelock import FileLock, Timeout
from tqdm import tqdm

from drop7kit.arguments import seed_number, whole_number
from drop7kit.leaves.learned.leaf import LearnedLeaf, read_arrays, write_arrays
from drop7kit.notices import notify
from drop7kit.threads import map_in_threads, worker_count
from drop7kit.training.learner import Learner
from drop7kit.training.self_play import Examples, self_play

DEFAULT_MOVES = 500_000_000
MOST_MOVES = 10_000_000_000
TRAINING_SEEDS = range(0x10000000, 0x30000000)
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
) -> LearnedLeaf:
    """Train a leaf on about `moves` moves of self-play, and write it to `path`.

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
            _learn(run, output, threads)
            run.learner.leaf().save(output)
    except Timeout:
        raise ValueError(f"Another process is training {output}") from None
    return LearnedLeaf(output)


def _beside(output: Path, ending: str) -> Path:
    return output.with_name(f"{output.name}.{ending}")


def _resume_or_start(output: Path, settings: dict[str, int]) -> _Run:
    checkpoint = _beside(output, "checkpoint")
    if not checkpoint.exists():
        if output.exists():
            raise ValueError(
                f"{output} exists, and training would overwrite it. Choose another name."
            )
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


def _learn(run: _Run, output: Path, threads: int) -> None:
    target, saved_at = run.settings["moves"], time.monotonic()
    bar = {
        "unit": " moves",
        "unit_scale": True,
        "file": sys.stderr,
        "mininterval": 1,
        "smoothing": 0,
    }
    with tqdm(total=target, initial=min(run.moves, target), **bar) as progress:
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
    curve.round({"mean_score": 0, "error": 5}).to_csv(_beside(output, "curve.csv"), index=False)
