"""Results with chosen numbers, for the tests of reports."""

import numpy as np

from baselines.reporting.results import FINISHED, Results, Series
from baselines.settings.config import RunSettings


def series(learner, episodes=100, rung=None, **returns):
    """`returns` has a value for each seed, or a list of the instances' values, by split."""
    settings = RunSettings(learner=learner, episodes=episodes)
    made = Series(settings, {split: {} for split in returns}, label=learner, stated_rung=rung)
    for split, seeds in returns.items():
        for seed, values in enumerate(seeds):
            row = {"episode": episodes, "step": episodes, "split": split}
            made.curves.setdefault(seed, []).append({**row, "mean_return": float(np.mean(values))})
            made.instances.setdefault(seed, {})[split] = {"mean_return": np.ravel(values).tolist()}
            made.states[seed] = FINISHED
    return made


def results(*all_series):
    return Results({each.settings.id: each for each in all_series})
