"""Two policies on the same seeds."""

import math
from dataclasses import dataclass
from statistics import NormalDist

import numpy as np
import pandas as pd

from drop7kit.arguments import finite_number
from drop7kit.statistics.bootstrap import (
    MOVE_DIFFERENCE_SEED,
    SCORE_DIFFERENCE_SEED,
    resampled_means,
)
from drop7kit.statistics.estimates import Estimate
from drop7kit.statistics.rows import checked_games

_DETECTABLE = 2.49  # standard errors: one-sided 5%, with power 80%
_ENOUGH_GAMES = 30


@dataclass(frozen=True, repr=False)
class Comparison:
    """Paired differences of one column: the games minus the baseline."""

    column: str
    games: int
    mean: float
    baseline_mean: float
    mean_difference: float
    interval: tuple[float, float]  # two-sided 95%
    lower_bound: float  # one-sided 95%
    sd: float  # NaN for one game
    wins: int
    ties: int
    losses: int
    censored: int
    baseline_censored: int

    @property
    def difference(self) -> Estimate:
        return Estimate(self.mean_difference, *self.interval)

    @property
    def record(self) -> str:
        return f"{self.wins}-{self.ties}-{self.losses}"

    @property
    def detectable_effect(self) -> float:
        """The smallest true difference whose lower bound would pass zero four times in five."""
        return _DETECTABLE * self.sd / math.sqrt(self.games)

    @property
    def sign_test(self) -> float:
        """The exact one-sided binomial tail, in the observed direction, with ties dropped."""
        from scipy.special import bdtr  # here, because importing scipy is slow

        decided = self.wins + self.losses
        return float(bdtr(min(self.wins, self.losses), decided, 0.5)) if decided else 1.0

    @property
    def verdict(self) -> str:
        """What the interval shows. A small cohort's is too narrow, so a t test must agree."""
        low, high = self.interval
        if self.ties == self.games:
            return "no difference in any game"
        if self.games == 1:
            return "too few games to tell"
        if self.games < _ENOUGH_GAMES and not self._passes_t_test():
            return "no detectable effect"
        return "better" if low > 0 else "worse" if high < 0 else "no detectable effect"

    def _passes_t_test(self) -> bool:
        from scipy.special import stdtrit

        margin = stdtrit(self.games - 1, 0.975) * self.sd / math.sqrt(self.games)
        return bool(abs(self.mean_difference) > margin)

    def __repr__(self) -> str:
        spec = "+,.2f" if abs(self.baseline_mean) < 1000 else "+,.0f"
        censored = f"; {self.censored} and {self.baseline_censored} censored"
        return (
            f"{self.column} {self.difference:{spec}} over {self.games:,} paired games: "
            f"{self.verdict}. Lower bound {self.lower_bound:{spec}}; wins-ties-losses {self.record}"
            f"{censored if self.censored or self.baseline_censored else ''}"
        )


def compare(games: pd.DataFrame, baseline: pd.DataFrame, column: str = "score") -> Comparison:
    """Compare two cohorts game by game. `column` may be "moves", "adjusted_score" or any other."""
    ours, theirs = (
        checked_games("games", games, [column]),
        checked_games("baseline", baseline, [column]),
    )
    if len(unpaired := np.setxor1d(ours["seed"], theirs["seed"])):
        raise ValueError(
            f"The cohorts' seeds differ, so they are not paired: {len(unpaired):,} are in only one "
            f"of them, the first being {int(unpaired[0]):#010x}."
        )
    if (differs := ours["max_moves"] != theirs["max_moves"]).any():
        caps = ours["max_moves"][differs].iloc[0], theirs["max_moves"][differs].iloc[0]
        raise ValueError(f"The cohorts' move caps differ: max_moves is {caps[0]} and {caps[1]}.")

    differences = ours[column].astype(float) - theirs[column].astype(float)
    seed = MOVE_DIFFERENCE_SEED if column == "moves" else SCORE_DIFFERENCE_SEED
    means = resampled_means(differences, seed)
    mean, low, high = Estimate.of(differences.mean(), means)
    return Comparison(
        column=column,
        games=len(ours),
        mean=float(ours[column].mean()),
        baseline_mean=float(theirs[column].mean()),
        mean_difference=mean,
        interval=(low, high),
        lower_bound=float(np.quantile(means, 0.05)),
        sd=float(differences.std()),
        wins=int((differences > 0).sum()),
        ties=int((differences == 0).sum()),
        losses=int((differences < 0).sum()),
        censored=int(ours["censored"].sum()),
        baseline_censored=int(theirs["censored"].sum()),
    )


def games_needed(effect: float, sd: float | Comparison, power: float = 0.8) -> int:
    """How many paired games show a true difference of `effect` at one-sided 5%, with this power.

    `sd` is that of the paired differences, or a pilot's `Comparison`.
    """
    size, chance = abs(finite_number("effect", effect)), finite_number("power", power)
    if isinstance(sd, Comparison) and sd.games == 1:
        raise ValueError("sd cannot be estimated from a comparison of one game")
    spread = finite_number("sd", sd.sd if isinstance(sd, Comparison) else sd)
    if size < 1e-9 or spread < 0 or not 0.5 <= chance < 1:
        raise ValueError("effect must not be zero, sd not negative, and power from 0.5 to below 1")
    errors = NormalDist().inv_cdf(0.95) + NormalDist().inv_cdf(chance)
    return max(math.ceil((errors * spread / size) ** 2), 2)
