"""Taking the luck out of a score, with a control variate (known in poker research as AIVAT).

At each move, the learned leaf says how much better or worse than average the disc was, and then
the reveals. Each of those has mean zero whatever the policy, and however wrong the leaf is, so
subtracting a multiple of their sum leaves the expected score alone and removes much of its noise.
"""

import pandas as pd

# Not a policy's seed: a policy favours the moves whose own samples happened to be lucky.
_SAMPLE_SEED = 0x4C55434B
_GAMES_AT_ONCE = 256


def luck_adjusted(games: pd.DataFrame, workers: int | None = None) -> pd.DataFrame:
    """The same rows, with `luck` in points and `adjusted_score`, which is the score less the luck."""
    raise NotImplementedError
