"""The population's statistics that a controller sees."""

from __future__ import annotations

from typing import Any

import numpy as np

from dacbench_candid.moead.kernels import compiled
from dacbench_candid.moead.kernels.geometry import is_dominated, spread
from dacbench_candid.moead.layout import POPULATION, RECENT


@compiled
def record(run: Any, hypervolume: float) -> None:
    """Take the hypervolume, the non-dominated share and the spread into `run.statistics`.

    Its rows: the value; its change; its recent mean and sd; its mean and variance so far.
    """
    f = run.objectives
    free = 0
    for i in range(POPULATION):
        free += not is_dominated(f, POPULATION, f[0, i], f[1, i], f[2, i])
    place = run.measured % RECENT
    out = run.statistics
    run.measured += 1
    count = min(run.measured, RECENT)
    for k, value in enumerate((hypervolume, free / POPULATION, spread(f))):
        out[1, k] = value - out[0, k] if run.measured > 2 else 0.0
        out[0, k] = run.recent[place, k] = value
        mean = square = 0.0
        for i in range(count):
            mean += run.recent[i, k] / count
        for i in range(count):
            square += (run.recent[i, k] - mean) ** 2 / count
        out[2, k] = mean
        out[3, k] = np.sqrt(square)
        run.sums[0, k] += value
        run.sums[1, k] += value**2
        out[4, k] = run.sums[0, k] / run.measured
        out[5, k] = max(0.0, run.sums[1, k] / run.measured - out[4, k] ** 2)
