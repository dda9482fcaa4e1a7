"""Telling a configuration's cost from the difficulty of the instances that it happened to get.

A search runs its best configurations last, often on instances that no other has played. An
instance's typical cost therefore says as much about who ran there as about the instance. So the
costs are fitted as a configuration's effect plus an instance's, and only the latter is removed.
"""

from __future__ import annotations

import numpy as np
import pandas as pd
from scipy import sparse
from scipy.sparse.linalg import spsolve

_HUGE = 1_000
_REWEIGHTINGS = 4
_PRIOR_WEIGHT = 1e-4
_LEAST_VARIANCE_SHARE = 1e-10


def levelled(runs: pd.DataFrame) -> pd.Series:
    """Return each run's `counted` cost as it would be on an instance of typical difficulty.

    Only finished runs, which have a `cost`, tell the difficulty.
    """
    finished = runs[runs.cost.notna()]
    sign = _common_sign(finished.cost)
    if sign:
        fitted = finished[sign * finished.cost > 0]
        values = np.log(sign * fitted.cost)
    else:
        fitted = finished[_is_ordinary(finished.cost)]
        values = fitted.cost
    if values.nunique() < 2:
        return runs.counted
    effects = _instance_effects(values, fitted.kind, fitted.instance)
    shift = runs.instance.map(effects - effects.median()).fillna(0.0)
    return runs.counted / np.exp(shift) if sign else runs.counted - shift


def _is_ordinary(costs: pd.Series) -> pd.Series:
    """Tell the costs from the huge numbers that stand for a divergence."""
    sizes = costs.abs()
    return sizes <= _HUGE * sizes[sizes > 0].quantile(0.25, interpolation="lower")


def _common_sign(costs: pd.Series) -> int:
    """Return the sign that all ordinary costs have, or 0.

    With one sign, instances are taken to differ by a factor, and otherwise by a sum.
    """
    signs = set(np.sign(costs[_is_ordinary(costs)])) - {0}
    return int(signs.pop()) if len(signs) == 1 else 0


def _instance_effects(values: pd.Series, kinds: pd.Series, instances: pd.Series) -> pd.Series:
    """Fit the values by least squares, with less weight on those that do not fit."""
    kind_codes, kind_names = pd.factorize(kinds)
    instance_codes, instance_names = pd.factorize(instances)
    design = sparse.hstack([_indicators(kind_codes), _indicators(instance_codes)], format="csr")
    centred = (values - values.median()).to_numpy()
    total = float(centred.var())
    # Where no configuration links two instances, these weak priors split a difference between the
    # two causes. What varies within an instance is the configurations' doing, and the reverse.
    variances = [
        max(_variance_within(values, groups, total), _LEAST_VARIANCE_SHARE * total)
        for groups in (instances, kinds)
    ]
    precisions = _PRIOR_WEIGHT * min(variances) / np.array(variances)
    prior = sparse.diags(np.repeat(precisions, [len(kind_names), len(instance_names)]))
    weights = np.ones(len(centred))
    for _ in range(_REWEIGHTINGS):
        weighted = design.T @ sparse.diags(weights)
        effects = spsolve((weighted @ design + prior).tocsc(), weighted @ centred)
        errors = np.abs(centred - design @ effects)
        usual = max(float(errors.mean()), 0.1 * total**0.5)
        weights = 1 / np.maximum(1, errors / usual)
    return pd.Series(effects[len(kind_names) :], index=instance_names)


def _indicators(codes: np.ndarray) -> sparse.csr_matrix:
    return sparse.csr_matrix((np.ones(len(codes)), (np.arange(len(codes)), codes)))


def _variance_within(values: pd.Series, groups: pd.Series, otherwise: float) -> float:
    deviations = values - values.groupby(groups).transform("mean")
    freedom = len(values) - groups.nunique()
    return float((deviations**2).sum() / freedom) if freedom else otherwise


def against_incumbent(runs: pd.DataFrame, incumbent: int, level: float) -> pd.Series:
    """Set each kind of configuration against the incumbent's, on the instances that both ran.

    Return each kind's mean cost, on the scale on which the incumbent's is `level`.
    """
    known = runs[runs.counted.notna()]
    # A cap only means something within the play that set it.
    meeting = "play" if known.is_bound.any() else "instance"
    cells = known.groupby(["kind", meeting], as_index=False).agg(
        counted=("counted", "mean"), is_bound=("is_bound", "any")
    )
    pairs = cells.merge(cells[cells.kind == incumbent], on=meeting, suffixes=("", "_own"))
    # A run that was stopped before the other one ended does not say which is faster.
    is_open = (pairs.is_bound & (pairs.counted < pairs.counted_own)) | (
        pairs.is_bound_own & (pairs.is_bound | (pairs.counted_own < pairs.counted))
    )
    shared = pairs[~is_open].groupby("kind")
    theirs = shared.counted.mean()
    own = shared.counted_own.mean()
    mean = level + (theirs - own)
    if sign := _common_sign(known.counted):
        mean = mean.mask((sign * theirs > 0) & (sign * own > 0), level * theirs / own)
    return mean
