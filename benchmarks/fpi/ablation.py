"""What each part of fpi earns: the final result without it, on four of the suite's tasks."""

import argparse
from contextlib import ExitStack
from unittest.mock import patch

import numpy as np
from runs import final_means, started

from baselines.methods.fpi import behaviour, learner, method, network, odds, probe, values
from baselines.policies.messages import Inputs

TASKS = {
    "PL 5D": ({"name": "piecewise-linear"}, 100_000),
    "Sigmoid": ({"name": "sigmoid"}, 100_000),
    "LeadingOnes 50": ({"name": "Theory", "size": 50}, 100_000),
    "GA 100": ({"name": "onemax-ga", "size": 100}, 200_000),
}
_fitted_inputs = Inputs.fitted
_choice_basis = network.choice_basis


def no_findings(episodes):
    found = probe.probe(episodes)
    return probe.Findings(found.length, False, np.zeros_like(found.echoes))


def z_scores_only(states, places):
    inputs = _fitted_inputs(states, places)
    inputs.gain[len(places) :] = 0
    return inputs


def no_shared_curves(dimensions):
    return _choice_basis([type(each)(each.name, "unordered", 0, each.high) for each in dimensions])


def no_groups(*columns):
    rows = np.arange(len(columns[0]))
    return rows, rows


WITHOUT = {
    "nothing": [],
    "the probe": [(method, "probe", no_findings)],
    "the choice of design": [(learner, "DESIGNS", {"detailed": learner.DESIGNS["detailed"]})],
    "the logs among the inputs": [(Inputs, "fitted", z_scores_only)],
    "the order of choices": [
        (network, "choice_basis", no_shared_curves),
        (behaviour, "_NEIGHBOUR_SHARE", 0),
    ],
    "averaging of repeats and weights": [
        (odds, "group_repeats", no_groups),
        (learner, "_AVERAGING", 1),
    ],
    "V of the greedy policy": [(values, "_WEIGHT_OF_EXPLORING", 1)],
}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seeds", type=int, default=5)
    parser.add_argument("--task", action="append", choices=TASKS)
    arguments = parser.parse_args()
    for task in arguments.task or TASKS:
        benchmark, steps = TASKS[task]
        # Without the probe, the search for a constant would start and hide that part's effect.
        given = {"steps": steps, "eval_every": steps, "constant_share": 0}
        for part, changes in WITHOUT.items():
            finals = []
            for seed in range(arguments.seeds):
                with ExitStack() as stack:
                    for change in changes:
                        stack.enter_context(patch.object(*change))
                    run = started("fpi", benchmark, seed, **given)
                    means = final_means(stack.enter_context(run))
                finals.append(means.get("mean_evaluations", means["mean_return"]))
            print(
                f"{task}, without {part}: {np.mean(finals):.2f} {np.round(finals, 2)}", flush=True
            )


if __name__ == "__main__":
    main()
