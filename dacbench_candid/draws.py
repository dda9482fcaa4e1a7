"""Random numbers for compiled code, from a state of one unsigned integer (Vigna's SplitMix64)."""

from __future__ import annotations

import numpy as np

from dacbench_candid.compiling import inlined


@inlined
def uniform(state: np.ndarray) -> float:
    state[0] += np.uint64(0x9E3779B97F4A7C15)
    bits = state[0]
    bits = (bits ^ (bits >> np.uint64(30))) * np.uint64(0xBF58476D1CE4E5B9)
    bits = (bits ^ (bits >> np.uint64(27))) * np.uint64(0x94D049BB133111EB)
    bits ^= bits >> np.uint64(31)
    return float(np.int64(bits >> np.uint64(11))) * 2.0**-53


@inlined
def below(state: np.ndarray, count: int) -> int:
    return int(uniform(state) * count)


@inlined
def fill_normal(state: np.ndarray, out: np.ndarray) -> None:
    """Marsaglia's polar method."""
    for place in range(0, len(out), 2):
        radius = first = second = 0.0
        while not 0 < radius < 1:
            first = 2 * uniform(state) - 1
            second = 2 * uniform(state) - 1
            radius = first * first + second * second
        factor = np.sqrt(-2 * np.log(radius) / radius)
        out[min(place + 1, len(out) - 1)] = second * factor
        out[place] = first * factor
