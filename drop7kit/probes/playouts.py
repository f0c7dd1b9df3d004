"""Was it really better? Each column of a position, played out many times on the same futures."""

from collections.abc import Callable

import pandas as pd

from drop7kit.arguments import whole_number
from drop7kit.cohorts.cohort import as_frame, play_in_threads
from drop7kit.cohorts.playing import Opening, Row
from drop7kit.cohorts.seeds import MOST_GAMES, MOST_MOVES, cohort_seeds
from drop7kit.policies.expectimax import REFERENCE, Expectimax
from drop7kit.policies.function import PolicyFunction, as_policy
from drop7kit.policies.policy import Policy, playable
from drop7kit.positions.position import Position, require_legal
from drop7kit.statistics.comparison import compare
from drop7kit.statistics.estimates import share_estimate
from drop7kit.threads import worker_count

FUTURE_SEEDS = 0x47000000
_QUICK = Expectimax(depth=2, strata=7)


def play_out(
    position: Position,
    policy: Policy | PolicyFunction = _QUICK,
    futures: int = 200,
    horizon: int = 30,
    baseline: int | None = None,
    seed_start: int = FUTURE_SEEDS,
    workers: int | None = None,
    progress: Callable[[int, int], object] | None = None,
) -> pd.DataFrame:
    """A row for each legal column: how often it survives `horizon` moves, and what it scores.

    After the column, `policy` plays on. A future is a seed, so every column meets the same discs.
    Differences are paired against `baseline`, by default the reference search's column.
    `progress` is told how many futures have ended and how many there are, from any thread.
    """
    playable(position)
    player, threads = as_policy(policy), worker_count(workers)
    seeds = cohort_seeds(seed_start, whole_number("futures", futures, 2, MOST_GAMES))
    cap = whole_number("horizon", horizon, 1, MOST_MOVES)
    baseline = REFERENCE(position) if baseline is None else require_legal(position, baseline)

    arms: dict[int, pd.DataFrame] = {}
    rows: list[Row] = []

    def keep(finished: list[Row]) -> None:
        rows.extend(finished)
        if progress:
            progress(len(arms) * len(seeds) + len(rows), len(position.legal_columns) * len(seeds))

    for column in position.legal_columns:
        play_in_threads(player, seeds, cap, threads, keep, Opening(position, (column,)))
        arms[column] = as_frame(rows, ())
        rows.clear()
    results = {}
    for column, games in arms.items():
        survival, paired = share_estimate(games["censored"]), compare(games, arms[baseline])
        results[column] = {
            "survival": survival.value,
            "survival_low": survival.low,
            "survival_high": survival.high,
            "mean_score": paired.mean,
            "difference": paired.mean_difference,
            "difference_low": paired.interval[0],
            "difference_high": paired.interval[1],
            "verdict": "baseline" if column == baseline else paired.verdict,
        }
    return pd.DataFrame.from_dict(results, orient="index").rename_axis("column")
