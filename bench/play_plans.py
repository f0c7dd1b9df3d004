"""Play the long cohorts of docs/open-questions.md: `python bench/play_plans.py [PLAN ...]`.

It resumes from the games that are in the store, so it can be stopped at any time.
"""

import sys

import drop7kit as d7

FRESH = 0x48010000, 256
STUDY = d7.COHORT_B, 64


def factored(depth: int, reveal_samples: int) -> d7.Expectimax:
    return d7.Expectimax(depth, 7, reveal_samples=reveal_samples)


PLANS = {
    "terminal-utility": [
        (d7.Expectimax(terminal_utility=utility), FRESH)
        for utility in (-25_000, -50_000, -100_000, -200_000)
    ],
    "reveal-samples": [
        *((factored(*shape), STUDY) for shape in ((3, 3), (3, 6), (4, 2))),
        *((factored(*shape), FRESH) for shape in ((2, 1), (2, 2), (2, 6), (3, 2), (3, 6), (4, 2))),
    ],
    "depth-5": [
        (d7.Expectimax(5, 5), STUDY),
        (d7.Expectimax(5, 7), (d7.COHORT_B, 32)),
        (d7.Expectimax(5, 7), FRESH),
    ],
}

if __name__ == "__main__":
    for plan in sys.argv[1:] or PLANS:
        for policy, cohort in PLANS[plan]:
            d7.run_cohort(policy, *cohort)
