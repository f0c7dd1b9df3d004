"""The fair leaf's features, in the order of its weight vector, with the study's weights."""

from collections import namedtuple
from typing import Any

FAIR_WEIGHTS = {
    "open_columns": 180.0,
    "height_load": -20.0,
    "solid_cells": -620.0,
    "cracked_cells": -220.0,
    "numbered_cells": -18.0,
    "high_low_numbers": -90.0,
    "direct_potential": 1600.0,
    "latent_chain_potential": 700.0,
    "cracked_exposure": 100.0,
    "solid_exposure": 40.0,
    "adjacent_ones": -550.0,
    "triple_twos": -750.0,
    "dead_low_numbers": -120.0,
    "covered_height_risk": -95.0,
    "low_number_height_risk": -85.0,
    "danger_height_squared": -1250.0,
    "roughness": 0.0,
    "rise_pressure": -35.0,
    "next_disc_vertical_options": 220.0,
}

# The fair leaf gives these features no weight. The weights here are those of the study's other
# evaluator, a starting point for experiments: FairLeaf(**RISE_AWARE_WEIGHTS).
RISE_AWARE_WEIGHTS = {
    "projected_occupancy_debt": -240.0,
    "residual_cover_debt": -200.0,
    "cover_altitude_debt": -50.0,
    "imminent_cover_altitude_debt": -70.0,
    "peak_height_risk": -1800.0,
    "low_cap_load": -120.0,
    "adjacent_low_cap_load": -180.0,
    "trigger_readiness": 600.0,
    "quiet_build_options": 300.0,
    "quiet_direct_gain": 600.0,
    "rise_trigger_readiness": 1200.0,
}

DEFAULT_WEIGHTS = FAIR_WEIGHTS | dict.fromkeys(RISE_AWARE_WEIGHTS, 0.0)
FEATURES = tuple(DEFAULT_WEIGHTS)

# How compiled code finds a weight: weights[INDEX.roughness].
INDEX: Any = namedtuple("Index", FEATURES)(*range(len(FEATURES)))
