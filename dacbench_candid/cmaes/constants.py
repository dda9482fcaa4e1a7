"""The default constants of CMA-ES, from Hansen, "The CMA Evolution Strategy: A Tutorial"."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

CHILDREN = 10
PARENTS = 5
WEIGHTS = np.log(PARENTS + 0.5) - np.log(np.arange(1, PARENTS + 1))
WEIGHTS /= WEIGHTS.sum()
MU_EFF = float(1 / (WEIGHTS @ WEIGHTS))


class Rates(NamedTuple):
    c_sigma: float
    c_c: float
    c_1: float
    c_mu: float
    chi: float
    """The expected length of a standard normal vector."""


def rates(n: int) -> Rates:
    return Rates(
        c_sigma=(MU_EFF + 2) / (n + MU_EFF + 5),
        c_c=(4 + MU_EFF / n) / (n + 4 + 2 * MU_EFF / n),
        c_1=2 / ((n + 1.3) ** 2 + MU_EFF),
        c_mu=2 * (MU_EFF - 2 + 1 / MU_EFF) / ((n + 2) ** 2 + MU_EFF),
        chi=n**0.5 * (1 - 1 / (4 * n) + 1 / (21 * n**2)),
    )
