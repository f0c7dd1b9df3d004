"""Choose weights for the rise-aware features, on tuning seeds: `python bench/tune_rise_aware.py`.

Every trial switches each feature on or off at random, so each game informs all eleven effects.
The features that help are then scaled together.
"""

import numpy as np
import pandas as pd

import drop7kit as d7

TUNING_SEEDS = 0x42000000
SCREENING_SCALE = 0.25  # of the weights in the study's other evaluator
STUDY = pd.Series(d7.RISE_AWARE_WEIGHTS)


def mean_score(weights: pd.Series, seed_start: int, games: int) -> float:
    policy = d7.Expectimax(2, 7, leaf=d7.FairLeaf(**weights))
    return d7.run_cohort(policy, seed_start, games, store=False)["score"].mean()


if __name__ == "__main__":
    trials = np.random.default_rng(0).integers(2, size=(96, len(STUDY)))
    scores = [
        mean_score(SCREENING_SCALE * STUDY * on, TUNING_SEEDS + 200 * n, 200)
        for n, on in enumerate(trials)
    ]
    *effects, _ = np.linalg.lstsq(np.column_stack([trials, np.ones(len(trials))]), scores)[0]
    print(pd.Series(effects, STUDY.index).round().to_string())

    helpful = STUDY[np.array(effects) > 0]
    means = {
        scale: mean_score(scale * helpful, TUNING_SEEDS + 0x10000, 2000)
        for scale in (0.125, 0.25, 0.5, 1)
    }
    print(means, (max(means, key=means.get) * helpful).to_dict(), sep="\n")
