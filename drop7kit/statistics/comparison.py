"""Two policies on the same seeds."""

import math
from dataclasses import dataclass, field
from statistics import NormalDist

import numpy as np
import pandas as pd
from numpy.typing import NDArray
lazy from scipy.special import bdtr  # importing scipy is slow

from drop7kit.arguments import finite_number
from drop7kit.statistics.bootstrap import (
    MOVE_DIFFERENCE_SEED,
    SCORE_DIFFERENCE_SEED,
    study_lower_bound,
)
from drop7kit.statistics.estimates import Estimate, lower_bound, mean_estimate
from drop7kit.statistics.rows import checked_games

_DETECTABLE = 2.49  # standard errors: one-sided 5%, with power 80%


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
    differences: NDArray[np.float64] = field(compare=False)  # in order of seed

    @property
    def difference(self) -> Estimate:
        """The mean difference with its interval."""
        return Estimate(self.mean_difference, *self.interval)

    @property
    def study_lower_bound(self) -> float:
        """`lower_bound` as the study computes it, which is too high for a small cohort."""
        seed = MOVE_DIFFERENCE_SEED if self.column == "moves" else SCORE_DIFFERENCE_SEED
        return study_lower_bound(self.differences, seed)

    @property
    def record(self) -> str:
        """Wins, ties and losses, as the study prints them."""
        return f"{self.wins}-{self.ties}-{self.losses}"

    @property
    def detectable_effect(self) -> float:
        """The smallest true difference whose lower bound would pass zero four times in five."""
        return _DETECTABLE * self.sd / math.sqrt(self.games)

    @property
    def sign_test(self) -> float:
        """The exact one-sided binomial tail, in the observed direction, with ties dropped."""
        decided = self.wins + self.losses
        return float(bdtr(min(self.wins, self.losses), decided, 0.5)) if decided else 1.0

    @property
    def verdict(self) -> str:
        """What the interval shows: "better" or "worse" exactly when it leaves out zero."""
        low, high = self.interval
        if self.ties == self.games:
            return "no difference in any game"
        if math.isnan(low):
            return "too few games to tell"
        return "better" if low > 0 else "worse" if high < 0 else "no detectable effect"

    def __repr__(self) -> str:
        spec = "+,.2f" if abs(self.baseline_mean) < 1000 else "+,.0f"
        censored = f"; {self.censored} and {self.baseline_censored} censored"
        bound = "" if math.isnan(self.lower_bound) else f"; lower bound {self.lower_bound:{spec}}"
        return (
            f"{self.column} {self.difference:{spec}} over {self.games:,} paired games: "
            f"{self.verdict}. Wins-ties-losses {self.record}{bound}"
            f"{censored if self.censored or self.baseline_censored else ''}"
        )


def compare(games: pd.DataFrame, baseline: pd.DataFrame, column: str = "score") -> Comparison:
    """Compare two frames from `run_cohort` seed by seed, and return a `Comparison`.

    They must have the same seeds and caps. `column` may be "moves", "adjusted_score" or any other.
    """
    ours, theirs = (
        checked_games("games", games, ["seed", column]),
        checked_games("baseline", baseline, ["seed", column]),
    )
    if len(unpaired := np.setxor1d(ours["seed"], theirs["seed"])):
        raise ValueError(
            f"The cohorts' seeds differ, so they are not paired: {len(unpaired):,} are in only one "
            f"of them, the first being {int(unpaired[0]):#010x}."
        )
    caps = [each["max_moves"][0] for each in (ours, theirs) if "max_moves" in each]
    if len(set(caps)) > 1:
        raise ValueError(f"The cohorts' move caps differ: max_moves is {caps[0]} and {caps[1]}.")
    if len(caps) < 2 and (ours["censored"].any() or theirs["censored"].any()):
        raise ValueError("Some games were cut off, and a cohort does not say at what max_moves.")

    differences = ours[column].astype(float) - theirs[column].astype(float)
    mean, low, high = mean_estimate(differences)
    return Comparison(
        column=column,
        games=len(ours),
        mean=float(ours[column].mean()),
        baseline_mean=float(theirs[column].mean()),
        mean_difference=mean,
        interval=(low, high),
        lower_bound=lower_bound(differences),
        sd=float(differences.std()),
        wins=int((differences > 0).sum()),
        ties=int((differences == 0).sum()),
        losses=int((differences < 0).sum()),
        censored=int(ours["censored"].sum()),
        baseline_censored=int(theirs["censored"].sum()),
        differences=np.array(differences, np.float64),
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
