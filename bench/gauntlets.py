"""The table of docs/exchange.md: `python bench/gauntlets.py`. It takes about a minute."""

import statistics

import drop7kit as d7

POLICIES = [
    d7.LowestColumn(),
    d7.Expectimax(2, 7),
    d7.Expectimax(4, 5),
    d7.Expectimax(4, 7),
    d7.Expectimax(2, 7, leaf=d7.LearnedLeaf()),
    d7.SelectiveSearch(),
]

if __name__ == "__main__":
    numbers = range(1, 9)
    print("| policy |", *(f"{number} |" for number in numbers), "mean |")
    print("| --- |", *["---: |"] * (len(numbers) + 1))
    for policy in POLICIES:
        scores = [d7.Round.gauntlet(number).play(policy).score for number in numbers]
        print(
            f"| {policy.label} |",
            *(f"{s / 1000:,.0f} |" for s in [*scores, statistics.mean(scores)]),
        )
