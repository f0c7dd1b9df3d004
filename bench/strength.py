"""What time and training buy: `python bench/strength.py` saves data/strength.json.

It takes about an hour, and resumes from the leaves and games that it keeps in build/strength. Name
`times` or `training` to make only that part again. `times` needs an otherwise idle machine.
The file's `size` part is a record of networks that do not ship: see docs/learning.md.
"""

import json
import sys
from functools import partial
from statistics import median

from measure import ROOT, machine, seconds

import drop7kit as d7
from drop7kit.positions.batch import Batch
from drop7kit.training.run import DEFAULT_MOVES

SAVED, KEPT = ROOT / "data" / "strength.json", ROOT / "build" / "strength"
TUNING_SEEDS, GAMES = 0x49200000, 2048


def times() -> dict:
    """Milliseconds for one `decide`, and the large leaf's time a board over the small one's.

    They take turns, so that any drift is shared.
    """
    games = d7.load_games("selective d4 learned", 0xA52F2E80, 64)
    positions = d7.probes.sample(d7.probes.game_positions(games), 1000).positions()
    small, large = d7.LearnedLeaf(), d7.LearnedLeaf.large()
    policies = {f"d{depth}": d7.SelectiveSearch(depth) for depth in (1, 2, 3, 4)}
    policies |= {"quick": d7.SelectiveSearch(3, effort=0), "large": d7.SelectiveSearch(leaf=large)}
    totals = dict.fromkeys(policies, 0.0)
    for policy in policies.values():
        policy.decide(d7.FIXTURES["routed"])
    for position in positions:
        for name, policy in policies.items():
            totals[name] += seconds(partial(policy.decide, position))
    means = {name: round(1e3 * total / len(positions), 2) for name, total in totals.items()}

    def valuing(leaf: d7.LearnedLeaf) -> float:
        return seconds(partial(leaf.table_values, table, 1))

    table = Batch.of(positions).table
    ratio = median(valuing(large) / min(valuing(small) for _ in range(5)) for _ in range(21))
    return {"machine": machine(), "milliseconds": means, "large board": round(ratio)}


def strength(leaf: d7.LearnedLeaf) -> list[int]:
    """The luck-adjusted mean at d2s7, and its interval."""
    games = d7.run_cohort(d7.Expectimax(2, 7, leaf=leaf), TUNING_SEEDS, GAMES, store=KEPT)
    return [round(each) for each in d7.mean_estimate(d7.luck_adjusted(games)["adjusted_score"])]


def training() -> dict:
    """By moves of self-play. The shipped leaf is the longest run."""
    lengths = 2_000_000, 8_000_000, 32_000_000, 128_000_000
    leaves = {moves: d7.train(KEPT / f"{moves}.npz", moves) for moves in lengths}
    leaves[DEFAULT_MOVES] = d7.LearnedLeaf()
    return {moves: strength(leaf) for moves, leaf in leaves.items()}


if __name__ == "__main__":
    for name in sys.argv[1:] or ("times", "training"):
        measured = {name: {"times": times, "training": training}[name]()}
        print(measured, flush=True)
        saved = json.loads(SAVED.read_text()) if SAVED.exists() else {}
        SAVED.write_text(json.dumps(saved | measured, indent=1) + "\n")
