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

_REWEIGHTINGS = 4
_PRIOR_WEIGHT = 1e-4
_LEAST_VARIANCE_SHARE = 1e-10


def levelled(runs: pd.DataFrame) -> pd.Series:
    """Return each run's `counted` cost as it would be on an instance of typical difficulty.

    Only finished runs, which have a `cost`, tell the difficulty.
    """
    finished = runs[runs.cost.notna()]
    if finished.cost.nunique() < 2:
        return runs.counted
    # On these scales a factor between instances is a sum, and a huge cost is only a large one.
    is_positive = finished.cost.min() > 0
    unit = finished.cost.abs()[finished.cost != 0].median()
    scale, unscale = (np.log, np.exp) if is_positive else (np.arcsinh, np.sinh)
    effects = _instance_effects(scale(finished.cost / unit), finished.kind, finished.instance)
    shift = runs.instance.map(effects - effects.median()).fillna(0.0)
    return unit * unscale(scale(runs.counted / unit) - shift)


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


def against_incumbent(runs: pd.DataFrame, incumbent: int, level: float) -> pd.DataFrame:
    """Set each kind of configuration against the incumbent's, on the instances that both ran.

    Return by kind its `mean`, on the scale on which the incumbent's is `level`, and whether that
    `is_bound` from below because some of its runs were stopped.
    """
    known = runs[runs.counted.notna()]
    cells = known.groupby(["kind", "instance"], as_index=False).agg(
        counted=("counted", "mean"), is_bound=("is_bound", "any")
    )
    pairs = cells.merge(cells[cells.kind == incumbent], on="instance", suffixes=("", "_own"))
    # A run that was stopped before the other one ended does not say which is faster.
    is_open = (pairs.is_bound & (pairs.counted < pairs.counted_own)) | (
        pairs.is_bound_own & (pairs.is_bound | (pairs.counted_own < pairs.counted))
    )
    shared = pairs[~is_open].groupby("kind")
    theirs = shared.counted.mean()
    own = shared.counted_own.mean()
    mean = level * theirs / own if known.counted.min() > 0 else level + (theirs - own)
    return pd.DataFrame({"mean": mean, "is_bound": shared.is_bound.any()})
