"""The anytime search's own time and memory, and how busy it keeps 32 simulated workers.

Usage: python benchmarks/configuration/scaling.py [own] [workers]
"""

import heapq
import math
import resource
import sys
import time

import numpy as np
from targets import CUTOFF, INSTANCES, Target

from baselines.acband import configurator
from baselines.spaces.reading import parse_space

WORKERS = 32


def own_time() -> None:
    print("| Parameters | ms a run, over 10,000 runs | Peak MB so far |\n|---|---|---|")
    for size in (12, 40, 100):
        target, own = Target(size, variant=100), 0.0
        search = configurator(parse_space(target.parameters()), range(INSTANCES), runs=10_000)
        started = time.process_time()
        while trial := search.ask():
            own += time.process_time() - started
            cost = target.run(trial.config, trial.instance, trial.seed)
            started = time.process_time()
            search.tell(trial, cost)
        megabytes = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1000
        print(f"| {size} | {own / 10:.2f} | {megabytes:.0f} |")


def speed_up(target: Target, seed: int, **budget: float) -> float:
    """Whatever `ask` offers starts on a free worker. A run for a quality takes 0.5 to 1.5 s."""
    search = configurator(parse_space(target.parameters()), range(INSTANCES), seed=seed, **budget)
    rng, now, busy, running = np.random.default_rng(seed), 0.0, 0.0, []
    while not search.done:
        while len(running) < WORKERS and (trial := search.ask()):
            cost = target.run(trial.config, trial.instance, trial.seed)
            seconds = min(cost, trial.cap) if trial.cap else rng.uniform(0.5, 1.5)
            busy += seconds
            heapq.heappush(
                running,
                (now + seconds, trial.id, cost if cost < (trial.cap or math.inf) else math.inf),
            )
        now, key, cost = heapq.heappop(running)
        search.tell(key, cost)
    return busy / now


def workers() -> None:
    print(f"| Budget | Speed-up of {WORKERS} workers |\n|---|---|")
    cases = {f"{runs:,} runs": ("plain", {"runs": runs}) for runs in (1_000, 5_000)}
    for seconds in (3_000, 10_000, 30_000):
        cases[f"{seconds:,} s"] = "runtime", {"seconds": seconds, "cutoff": CUTOFF, "penalty": 10}
    for name, (trait, budget) in cases.items():
        found = [speed_up(Target(20, trait, 100 + seed), seed, **budget) for seed in range(3)]
        print(f"| {name} | {np.mean(found):.1f} |")


if __name__ == "__main__":
    for part in sys.argv[1:] or ["own", "workers"]:
        {"own": own_time, "workers": workers}[part]()
