"""`configure` on a noisy continuous function, and its cost on a large conditional space.

Usage: python benchmarks/configuration/synthetic.py [--only noisy large]
"""

import argparse
import resource
import time

import numpy as np
from ConfigSpace import Categorical, ConfigurationSpace, EqualsCondition, Float
from scipy.stats import sem

from baselines.acband import RandomSearch, configure

# Hartmann's function in six dimensions, whose minimum is −3.32237.
DEPTHS = np.array([1.0, 1.2, 3.0, 3.2])
WIDTHS = np.array(
    [
        [10, 3, 17, 3.5, 1.7, 8],
        [0.05, 10, 17, 0.1, 8, 14],
        [3, 3.5, 1.7, 10, 17, 8],
        [17, 8, 0.05, 10, 0.1, 14],
    ]
)
CENTRES = 1e-4 * np.array(
    [
        [1312, 1696, 5569, 124, 8283, 5886],
        [2329, 4135, 8307, 3736, 1004, 9991],
        [2348, 1451, 3522, 2883, 3047, 6650],
        [4047, 8828, 8732, 5743, 1091, 381],
    ]
)
NOISE = 0.3


def regret(config) -> float:
    point = np.array(list(config.values()))
    return 3.32237 - DEPTHS @ np.exp(-(WIDTHS * (point - CENTRES) ** 2).sum(1))


def noisy(repeats: int = 40) -> None:
    space, rng = (
        ConfigurationSpace({f"x{d}": (0.0, 1.0) for d in range(6)}),
        np.random.default_rng(0),
    )
    instances = range(10**6)

    def cost(config, instance: int) -> float:
        return regret(config) + rng.normal(0, NOISE)

    methods = {
        "`configure`": lambda n, seed: configure(cost, space, instances, runs=n, seed=seed),
        "Random search": lambda n, seed: RandomSearch(space, instances, n, 1, seed).optimize(cost),
        "Random search, 3 runs each": lambda n, seed: RandomSearch(
            space, instances, n, 3, seed
        ).optimize(cost),
    }
    print("| Method | 30 runs | 100 runs |\n|---|---|---|")
    for name, method in methods.items():
        found = [[regret(method(n, seed).incumbent) for seed in range(repeats)] for n in (30, 100)]
        print(f"| {name} | " + " | ".join(f"{np.mean(f):.2f} ± {sem(f):.2f}" for f in found) + " |")


def large(runs: int = 10_000) -> None:
    """50 switches, each of which turns three log-scaled numbers on."""
    space, rng = ConfigurationSpace(), np.random.default_rng(0)
    switches = [Categorical(f"use{i}", ["off", "on"]) for i in range(50)]
    numbers = [Float(f"x{i}", (1e-3, 1.0), log=True) for i in range(150)]
    rules = [EqualsCondition(number, switches[i // 3], "on") for i, number in enumerate(numbers)]
    space.add(switches, numbers, rules)

    def truth(config) -> float:
        return sum((np.log10(config.get(f"x{i}", 1.0)) + 2) ** 2 / (1 + i) for i in range(0, 30, 3))

    started = time.process_time()
    result = configure(
        lambda config, _: truth(config) + rng.normal(), space, range(1000), runs=runs
    )
    seconds = time.process_time() - started
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1e3
    typical = np.mean([truth(config) for config in space.sample_configuration(200)])
    print(
        f"{len(space)} parameters, {len(result.history):,} runs: {seconds:.0f} CPU s, {peak:.0f} MB"
    )
    print(f"The incumbent's cost is {truth(result.incumbent):.2f}, a random one's {typical:.2f}")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--only", nargs="+", choices=["noisy", "large"], default=["noisy", "large"])
    for part in parser.parse_args().only:
        {"noisy": noisy, "large": large}[part]()
