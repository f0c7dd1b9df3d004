"""Time each feature as users call it, small and large: `python bench/interfaces.py [WORD ...]`.

It prints the rows of the table in docs/performance.md; words pick some of them.
"""

import json
import shutil
import statistics
import subprocess
import sys
import tempfile
from functools import cache, partial
from pathlib import Path

import gymnasium
import numba
import numpy as np
from measure import ROOT, seconds, untuned

import drop7kit as d7
from drop7kit import probes
from drop7kit.statistics import remembered

SCRATCH = tempfile.TemporaryDirectory()
FOLDER = Path(SCRATCH.name)
POSITION = d7.FIXTURES["walked"]
SERVE = [sys.executable, "-m", "drop7kit", "serve", "d1s5"]
remembered.FOLDER = FOLDER / "figures"


def lowest(position):
    return min(position.legal_columns, key=position.heights.__getitem__)


def few_discs(board, next_disc, moves_until_rise):
    return -500.0 * np.count_nonzero(board)


def tall(board, next_disc, moves_until_rise, weight=-100.0):
    count = 0
    for column in range(7):
        count += int(board[0, column] > 0) + int(board[1, column] > 0)
    return weight * count


def legal_moves(count):
    games = afresh(d7.Expectimax(1), count // 30 + 1)()
    boards, discs, clocks = probes.sample(probes.game_positions(games), count).arrays()
    lots = np.random.default_rng(0).random((count, 7)) + (boards[:, 0] == 0)
    return boards, discs, clocks, lots.argmax(axis=1), np.arange(count)


@numba.njit
def play_each(boards, discs, clocks, columns, seeds):
    for i in range(len(boards)):
        d7.play_move(boards[i], discs[i], clocks[i], columns[i], seeds[i])


def deciding(leaf, count):
    policy, positions = d7.Expectimax(3, 7, leaf=leaf), untuned(count)
    return lambda: [policy.decide(position) for position in positions]


def batch_leaf_alone(boards):
    """Decisions that hand a function that does nothing about this many boards."""
    sizes = []
    leaf = d7.BatchLeaf(lambda *arrays: sizes.append(len(arrays[0])) or np.zeros(sizes[-1]))
    policy, positions = d7.Expectimax(3, 7, leaf=leaf), []
    for position in untuned(2000):
        if sum(sizes) < boards:
            positions.append(position)
            policy.decide(position)
    return lambda: [policy.decide(position) for position in positions]


def environment_steps(count, environments=None):
    name = "drop7kit.gym:Drop7-v0"
    env = gymnasium.make_vec(name, environments) if environments else gymnasium.make(name)
    actions = np.random.default_rng(0).integers(
        7, size=(count // (environments or 1), environments or 1)
    )

    def run():
        env.reset(seed=0)
        for action in actions if environments else actions[:, 0]:
            if env.step(action)[2] is True:
                env.reset()

    return run


def asking_again(games):
    load = partial(
        d7.run_cohort, lowest, 0, games, workers=1, name="lowest", store=FOLDER / f"own-{games}"
    )
    load()
    return load


def afresh(policy, games):
    return partial(d7.run_cohort, policy, 0, games, workers=1, store=False)


@cache
def store_of(games):
    d7.run_cohort(d7.Expectimax(1), 0, games, store=FOLDER / str(games), progress=False)
    return FOLDER / str(games)


def loading(games, stored=None):
    return partial(d7.run_cohort, d7.Expectimax(1), 0, games, store=store_of(stored or games))


def adjusting(games, is_first):
    adjust = partial(d7.luck_adjusted, afresh(d7.Expectimax(2, 7), games)(), 1)
    adjust()
    return (lambda: (shutil.rmtree(remembered.FOLDER), adjust())) if is_first else adjust


def gauntlets(count):
    return [d7.Round.gauntlet(1 + number % 8) for number in range(count)]


def playing_rounds(count):
    rounds, policy = gauntlets(count), d7.Expectimax(2, 7)
    return lambda: [each.play(policy) for each in rounds]


def reading_rounds(count):
    (path := FOLDER / "round.json").write_text(d7.Round.gauntlet(1).json())
    return lambda: [d7.Round.read(path) for _ in range(count)]


def saving_replays(count):
    games = playing_rounds(count)()
    return lambda: [game.save_replay(FOLDER, "d2s7") for game in games]


def reading_results(games):
    names = {"score": "score", "moves": "moves", "censored": "censored", "rises": "rises"}
    names |= {"clears": "numberedCleared", "reveals": "coversRevealed"}
    names |= {"longest_chain": "maxChainDepth", "wave_points": "chainPoints"}
    names |= {"occupancy": "meanOccupiedCells", "seed": "seedHex"}
    ours = afresh(d7.LowestColumn(), games)()
    rows = ours.assign(seed=ours["seed"].map(hex))[[*names]].rename(columns=names)
    record = {"format": "drop7-lifetime-cohort-v1", "policy": "lowest", "config": {}}
    record |= {"maximumMoves": 2000, "gamesDetail": rows.to_dict("records")}
    (path := FOLDER / "results.json").write_text(json.dumps(record))
    return partial(d7.read_games, path)


def serving(moves):
    """A whole run of the server, with its start."""
    script = f"position board {POSITION}\ngo\n" * moves
    return partial(subprocess.run, SERVE, input=script, text=True, check=True, capture_output=True)


def peak_megabytes(call):
    """Of a new process, with its imports."""
    peak = "print(*re.findall(r'VmHWM:\\s*(\\d+)', open('/proc/self/status').read()))"
    words = [sys.executable, "-c", f"import re, drop7kit as d7; {call}; {peak}"]
    return int(subprocess.run(words, check=True, capture_output=True).stdout) / 1024


def reading(count):
    positions = probes.settled(probes.synthetic_boards(count)).positions()
    (path := FOLDER / "positions.txt").write_text("\n".join(map(str, positions)))
    return partial(d7.read_positions, path)


def comparing(games, call=d7.compare):
    return partial(call, afresh(d7.LowestColumn(), games)(), afresh(d7.FirstLegal(), games)())


@cache
def real_games():
    return d7.run_cohort(d7.Expectimax(), d7.COHORT_A)


def stepping(tab):
    """A step through a graded game, until its tab has been drawn."""
    stepper = d7.Stepper(d7.play(d7.Expectimax(), d7.COHORT_A), move=20)
    stepper.tabs.selected_index = stepper.tabs.titles.index(tab)
    stepper.wait()
    return lambda: (stepper.navigation.buttons["next"].click(), stepper.wait())


def redrawing(probe):
    panel = d7.ProbePanel(real_games())
    panel.controls["probe"].value = probe
    return lambda: (panel.again.click(), panel.wait())


def tabling(games, **options):
    return partial(d7.move_table, afresh(d7.Expectimax(2, 7), games)(), workers=1, **options)


def rates(games):
    moves = tabling(games, luck=False)()
    return lambda: [rate(moves) for rate in (d7.death_rates, d7.move_rates, d7.recovery_rates)]


def command(*words):
    return partial(
        subprocess.run,
        [sys.executable, "-m", *map(str, words)],
        cwd=ROOT,
        check=True,
        capture_output=True,
    )


# name: (the sizes, a function from a size to the work)
FEATURES = {
    "one leaf": ([1], lambda _: partial(d7.FairLeaf(), POSITION)),
    "fair leaves": (
        [100_000, 1_000_000],
        lambda n: partial(d7.FairLeaf().values, probes.synthetic_boards(n)),
    ),
    "learned leaves": (
        [10_000, 100_000],
        lambda n: partial(
            d7.LearnedLeaf().values, probes.game_positions(afresh(d7.Expectimax(1), n // 47)())
        ),
    ),
    "play, d1s5": ([1], lambda _: partial(d7.play, d7.Expectimax(1), 1)),
    "games, d1s5": ([1000, 10_000], partial(afresh, d7.Expectimax(1))),
    "games, d2s7": ([20, 200], partial(afresh, d7.Expectimax(2, 7))),
    "games, d2s5": ([100, 1000], partial(afresh, d7.Expectimax(2))),
    "games, a Python policy": ([1000, 10_000], partial(afresh, lowest)),
    "games, d2s5 with a user's leaf": (
        [100, 1000],
        lambda n: afresh(d7.Expectimax(2, leaf=few_discs), n),
    ),
    "games, a BatchPolicy": (
        [10_000, 100_000],
        partial(afresh, d7.BatchPolicy(lambda boards, *_: (boards > 0).sum(axis=1).argmin(axis=1))),
    ),
    "`Position.play`": ([1], lambda _: partial(POSITION.play, 3, 7)),
    "`step`": ([10_000, 100_000], lambda n: partial(d7.step, *legal_moves(n))),
    "`play_move`, compiled": ([10_000, 100_000], lambda n: partial(play_each, *legal_moves(n))),
    "`fair_features`": (
        [10_000, 100_000],
        lambda n: partial(d7.fair_features, *legal_moves(n)[:3]),
    ),
    "d3s7 decisions, fair leaf": ([100], partial(deciding, d7.FairLeaf())),
    "d3s7 decisions, learned leaf": ([100], partial(deciding, d7.LearnedLeaf())),
    "d3s7 decisions, a user's leaf": ([100], partial(deciding, tall)),
    "d3s7 decisions, a blend of those three": (
        [100],
        lambda n: deciding(d7.LearnedLeaf() + 0.2 * d7.FairLeaf() + tall, n),
    ),
    "boards for a BatchLeaf that does nothing": ([1_000_000, 10_000_000], batch_leaf_alone),
    "Gymnasium steps, one environment": ([1000, 10_000], environment_steps),
    "Gymnasium steps, 1,024 environments": (
        [1_024_000],
        partial(environment_steps, environments=1024),
    ),
    "loading stored games of a Python policy": ([1000, 10_000], asking_again),
    "loading stored games": ([10_000, 100_000], loading),
    "loading 2 games from a file of": ([100_000, 1_000_000], partial(loading, 2)),
    "list_games on a file of": (
        [100_000, 1_000_000],
        lambda n: partial(d7.list_games, store_of(n)),
    ),
    "compare": ([1000, 10_000], comparing),
    "summary": ([1000, 10_000], lambda n: partial(d7.summary, afresh(d7.LowestColumn(), n)())),
    "luck_adjusted, games of d2s7": ([20, 200], partial(adjusting, is_first=True)),
    "luck_adjusted, the same games again": ([200, 2000], partial(adjusting, is_first=False)),
    "move_table, games of d2s7": ([20, 200], tabling),
    "move_table, without luck": ([200, 2000], partial(tabling, luck=False)),
    "move_table, with a selective judge": ([1, 10], partial(tabling, judge=d7.SelectiveSearch())),
    "the three rates of a move table": ([200, 2000], rates),
    "read_positions": ([10_000, 100_000], reading),
    "rounds read": ([8, 80], reading_rounds),
    "rounds played, d2s7": ([8, 80], playing_rounds),
    "replays of rounds saved": ([8, 80], saving_replays),
    "read_games": ([512, 5120], reading_results),
    "gate": ([256, 2560], partial(comparing, call=d7.gate)),
    "million_gate": (
        [256, 2560],
        lambda n: partial(d7.million_gate, afresh(d7.LowestColumn(), n)()),
    ),
    "moves of `drop7kit serve d1s5`, with its start": ([1000, 10_000], serving),
    "games, a D7PProgram of d1s5, with its start": (
        [64, 640],
        lambda n: afresh(d7.D7PProgram(SERVE), n),
    ),
    "probe: feature shares": (
        [20_000, 200_000],
        lambda n: partial(probes.feature_shares, probes.synthetic_boards(n)),
    ),
    "probe: chance coverage": (
        [20_000, 200_000],
        lambda n: partial(probes.chance_coverage, probes.synthetic_boards(n)),
    ),
    "probe: column spread": (
        [10, 100],
        lambda n: partial(
            probes.column_spread, probes.sample(probes.game_positions(real_games()), n)
        ),
    ),
    "probe panel, feature shares": ([1], lambda _: redrawing("feature shares")),
    "probe panel, risk": ([1], lambda _: redrawing("risk on crowded boards")),
    "stepper, opening a d4s5 game": (
        [1],
        lambda _: partial(d7.Stepper, d7.play(d7.Expectimax(), d7.COHORT_A)),
    ),
    "stepper, grading that game": (
        [1],
        lambda _: lambda: d7.Stepper(d7.replay(*real_games().loc[0, ["seed", "columns"]])).wait(),
    ),
    "stepper, a step": ([1], lambda _: stepping("Grade")),
    "stepper, a step with the tree": ([1], lambda _: stepping("Tree")),
    "stepper, a step with What if": ([1], lambda _: stepping("What if")),
}
# name: a function from a size to a call
MEMORY = {
    "memory, games of the lowest column played and stored": lambda n: (
        f"d7.run_cohort(d7.LowestColumn(), 0, {n}, store={str(FOLDER / f'memory-{n}')!r})"
    ),
    "memory, list_games on a file of": lambda n: f"d7.list_games({str(store_of(n))!r})",
}
COMMANDS = {
    "drop7kit --version": command("drop7kit", "--version"),
    "drop7kit init": command("drop7kit", "init", FOLDER / "workspace"),
    "drop7kit list": command("drop7kit", "list"),
    "drop7kit report": command("drop7kit", "report", "--output", FOLDER),
    "drop7kit verify": command("drop7kit", "verify"),
    **{
        f"papermill {path.stem}": command("papermill", path, FOLDER / "out.ipynb")
        for path in sorted(ROOT.glob("notebooks/*.ipynb"))
    },
    "nbval, every notebook": command("pytest", "notebooks"),
}


def is_wanted(name):
    return not sys.argv[1:] or any(word in name for word in sys.argv[1:])


def usual_seconds(work):
    """The median of as many runs as fit in a second or so, up to 25."""
    times = [seconds(work)]
    while sum(times) < 1 and len(times) < 25:
        times.append(seconds(work))
    return statistics.median(times)


def row(name, size, time):
    print(
        f"| {name} | {size} | {f'{time:.2f} s' if time >= 0.1 else f'{1e3 * time:.2g} ms'} |",
        flush=True,
    )


if __name__ == "__main__":
    for name in filter(is_wanted, FEATURES):
        sizes, prepare = FEATURES[name]
        prepare(sizes[0])()  # load the kernels
        for size in sizes:
            row(name, f"{size:,}", usual_seconds(prepare(size)))
    for name in filter(is_wanted, MEMORY):
        for size in (100_000, 1_000_000):
            print(
                f"| {name} | {size:,} | {peak_megabytes(MEMORY[name](size)):.0f} MB |", flush=True
            )
    for name in filter(is_wanted, COMMANDS):
        row(name, "", seconds(COMMANDS[name]))
