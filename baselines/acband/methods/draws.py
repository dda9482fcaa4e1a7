"""The endless lists of configurations and instances that CAR++, ICAR and COUP read."""

from __future__ import annotations

import numpy as np

PLACES = 200_000


def listed_draws(configurations: int, instances: int, seed: int) -> tuple[list[int], list[int]]:
    """An order of the configurations, and instances drawn with replacement; both then repeat."""
    rng = np.random.RandomState(seed)
    return rng.permutation(configurations).tolist(), rng.randint(instances, size=PLACES).tolist()
