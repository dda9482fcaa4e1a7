"""Making children: differential evolution, simulated binary crossover (SBX), and mutation."""

from __future__ import annotations

from typing import Any

import numpy as np

from dacbench_candid.moead.kernels import compiled, inlined
from dacbench_candid.moead.kernels.problems import clip
from dacbench_candid.moead.layout import POPULATION
from dacbench_candid.moead.parameters import OPERATORS

_OP1, _OP2, _OP3, _OP4, SBX = range(len(OPERATORS))
_MATES = (2, 4, 5, 3, 1)
_ETA = 21  # The distribution index of SBX and of the mutation, plus 1.


@inlined
def uniform(run: Any) -> float:
    """SplitMix64 (Steele et al., 2014). Its whole state is one number in the run."""
    run.random += np.uint64(0x9E3779B97F4A7C15)
    z = run.random
    z = (z ^ (z >> np.uint64(30))) * np.uint64(0xBF58476D1CE4E5B9)
    z = (z ^ (z >> np.uint64(27))) * np.uint64(0x94D049BB133111EB)
    return float(np.int64((z ^ (z >> np.uint64(31))) >> np.uint64(11))) * 2.0**-53


@inlined
def _draw_mates(run: Any, parent: int, pool: int, operator: int, mates: np.ndarray) -> None:
    """Distinct members of the parent's `pool` nearest. Only SBX may draw the parent itself."""
    found = 0
    while found < _MATES[operator]:
        mate = int(uniform(run) * pool)
        if pool < POPULATION:
            mate = int(run.neighbours[parent, mate])
        fresh = mate != parent or operator == SBX
        for k in range(found):
            fresh &= mates[k] != mate
        mates[found] = mate
        found += fresh


@inlined
def _differential(
    x: np.ndarray, i: int, r: np.ndarray, operator: int, scale: float, child: np.ndarray
) -> None:
    for d in range(len(child)):
        if operator in (_OP1, _OP2):
            step = x[r[0], d] - x[r[1], d]
            if operator == _OP2:
                step += x[r[2], d] - x[r[3], d]
        else:
            step = x[i, d] - x[r[0], d] + x[r[1], d] - x[r[2], d]
            if operator == _OP3:
                step += x[r[3], d] - x[r[4], d]
        child[d] = clip(x[i, d] + scale * step)


@compiled
def _spread(u: float, beta: float) -> float:
    alpha = 2 - (1 / beta) ** _ETA
    return (alpha * u if alpha * u <= 1 else 1 / (2 - alpha * u)) ** (1 / _ETA)


@inlined
def _crossover(run: Any, x: np.ndarray, i: int, mate: int, children: np.ndarray) -> None:
    for d in range(x.shape[1]):
        a = x[i, d]
        b = x[mate, d]
        # Only where a < b: Platypus 1.0.4 does so, and the published baseline rests on it.
        if uniform(run) < 0.5 and b - a > 2.3e-16:
            u = uniform(run)
            gap = b - a
            low = (a + b - _spread(u, 1 + 2 * a / gap) * gap) / 2
            high = (a + b + _spread(u, 1 + 2 * (1 - b) / gap) * gap) / 2
            a, b = (high, low) if uniform(run) < 0.5 else (low, high)
        children[0, d] = clip(a)
        children[1, d] = clip(b)


@inlined
def _mutate(run: Any, child: np.ndarray) -> None:
    for d in range(len(child)):
        if uniform(run) * len(child) < 1:
            u = uniform(run)
            v = child[d]
            if u < 0.5:
                v += (2 * u + (1 - 2 * u) * (1 - v) ** _ETA) ** (1 / _ETA) - 1
            else:
                v += 1 - (2 * (1 - u) + (2 * u - 1) * v**_ETA) ** (1 / _ETA)
            child[d] = clip(v)


@inlined
def breed(
    run: Any,
    variables: np.ndarray,
    parent: int,
    pool: int,
    operator: int,
    scale: float,
    children: np.ndarray,
    mates: np.ndarray,
) -> None:
    """Fill `children`, which has two rows for SBX and otherwise one."""
    _draw_mates(run, parent, pool, operator, mates)
    if operator == SBX:
        _crossover(run, variables, parent, mates[0], children)
    else:
        _differential(variables, parent, mates, operator, scale, children[0])
    for c in range(len(children)):
        _mutate(run, children[c])
