"""How well luck adjustment works: `python bench/luck.py`. It takes a few minutes."""

import numpy as np

import drop7kit as d7
from drop7kit.statistics.luck import game_luck, weighed

FRESH, TRUTH = 0x43000000, 0x44000000
LEARNED = d7.LearnedLeaf()


def adjusted(label: str, seed_start: int, games: int):
    return d7.luck_adjusted(d7.load_games(label, seed_start, games))


def variance_ratios() -> None:
    """On shipped games of the reporting seeds."""
    cohorts = {label: adjusted(label, 0x48030000, 500) for label in ("d2s7", "d2s7 learned")}
    cohorts |= {label: adjusted(label, 0x48010000, 256) for label in ("d4s5", "d4s7")}
    scores = {label: rows[["score", "adjusted_score"]] for label, rows in cohorts.items()}
    for a, b in (("d2s7 learned", "d2s7"), ("d4s7", "d4s5")):
        scores[f"{a} less {b}"] = scores[a] - scores[b]
    for label, both in scores.items():
        raw, luckless = both.var()
        print(f"{label}: variance cut {raw / luckless:.1f}x on {len(both)} games", flush=True)


def bias_and_coverage(policy, games: int, truth_games: int) -> None:
    """Cohorts are drawn from a pool of games. The true mean comes from many more, played apart."""
    pool = d7.run_cohort(policy, FRESH, games, store=False)
    truth = d7.run_cohort(policy, TRUTH, truth_games, store=False)["score"].mean()
    scores, luck = pool["score"].to_numpy(float), game_luck(pool)
    removed = weighed(luck, pool)
    print(
        f"{policy.label}: the mean moves by {d7.normal_estimate(-removed):+,.0f}; adjusted mean "
        f"{d7.normal_estimate(scores - removed):,.0f}, true mean {truth:,.0f}"
    )
    for size in (16, 64):
        covered = []
        for picks in np.random.default_rng(0).integers(games, size=(1000, size)):
            raw = scores[picks]
            intervals = map(d7.mean_estimate, (raw, raw - weighed(luck[picks], pool.iloc[picks])))
            covered.append([each.low <= truth <= each.high for each in intervals])
        print(f"  cohorts of {size}: raw and adjusted intervals cover", np.mean(covered, axis=0))


def worst_ratio(policy, games: int = 1000) -> None:
    """The adjusted score's SD over the raw score's, at the worst of many caps and cohort sizes."""
    ratios = {}
    for cap in (5, 20, 30, 40, 60, 100, 2000):
        pool = d7.run_cohort(policy, FRESH, games, cap, store=False)
        scores, luck = pool["score"].to_numpy(float), game_luck(pool)
        for size in (1, 2, 4, 8, 50, games):
            cohorts = np.arange(games).reshape(-1, size)
            removed = np.concatenate([weighed(luck[each], pool.iloc[each]) for each in cohorts])
            ratios[cap, size] = (scores - removed).std() / scores.std()
    cap, size = max(ratios, key=ratios.get)
    print(f"{policy.label}: at worst {ratios[cap, size]:.2f}, at cap {cap} in cohorts of {size}")


if __name__ == "__main__":
    for each in (d7.RandomColumn(), d7.LowestColumn(), d7.Expectimax(1), d7.Expectimax(2, 7)):
        worst_ratio(each)
    bias_and_coverage(d7.RandomColumn(), 4000, 200_000)
    bias_and_coverage(d7.Expectimax(1, 7, leaf=LEARNED), 3000, 50_000)
    variance_ratios()
