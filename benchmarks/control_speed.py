"""The speed of policy search, of the pipe, of exports and of `minimise`, for docs/performance.md.

Usage: python benchmarks/control_speed.py [NAME...]. Needs a C compiler. Run it on an idle machine.
`slurm_workers` runs only if named, and needs a Slurm, such as that of tests/slurm/cluster.sh.
"""

import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import numpy as np
from timing.clock import fresh, peak_megabytes

from baselines import export, train
from dacbench_candid import benchmark
from dacbench_candid.external import HEADER, program

STEP_SECONDS = 50e-6
PROGRAM = """
#include "candid.h"
#include <unistd.h>
int main(int count, char **arguments) {
    double seen[] = {0.5, 0.25, 0.125}, value = 0.5;
    candid_control control = candid_open("a b c", "x");
    usleep(atoi(arguments[2]));
    for (int step = atoi(arguments[1]); step; step--) candid_step(&control, -value, seen, &value);
    candid_done(&control, 0, "", 0);
}"""
CALLS = """
#include <stdio.h>
#include <time.h>
#include "policy.h"
int main(void) {
    double seen[POLICY_OBSERVATIONS] = {0}, values[POLICY_PARAMETERS] = {0};
    clock_t started = clock();
    for (int call = 0; call < 10000000; call++) {
        for (int i = 0; i < POLICY_OBSERVATIONS; i++) seen[i] = values[i % POLICY_PARAMETERS] / 99;
        policy_act(seen, call % 100, values);
    }
    printf("%.0f %f", 100.0 * (clock() - started) / CLOCKS_PER_SEC, values[0] + seen[0]);
}"""


def compiled(source: str) -> str:
    Path("source.c").write_text(source)
    subprocess.run(["cc", "-O2", "-I", HEADER.parent, "source.c", "-o", "built", "-lm"], check=True)
    return str(Path("built").resolve())


def timed_training(source, episodes: int, **settings) -> float:
    started = time.perf_counter()
    options = {"eval_every": episodes, "eval_episodes": 1, "workers": 1, **settings}
    train("linear", source, preset="auto", episodes=episodes, seeds=1, **options)
    return time.perf_counter() - started


def overhead(episodes: int = 400) -> str:
    steps = 0

    @benchmark(parameters={"x": (0.0, 1.0), "y": (0.0, 1.0)}, train=[0, 1])
    def Busy(instance, rng):
        nonlocal steps
        for step in range(100):
            chosen = yield [step, instance, 0.5], 0.0
            until = time.perf_counter() + STEP_SECONDS
            steps += 1
            while time.perf_counter() < until:
                pass
        return [0, 0, 0], chosen["x"]

    timed_training(Busy, 32)
    steps = 0
    own = timed_training(Busy, episodes) / steps - STEP_SECONDS
    return f"{1e6 * own:.0f} µs a step in our code, {peak_megabytes():.0f} MB, {episodes} episodes"


def longer_overhead() -> str:
    return overhead(4000)


def pipe(steps: int = 50_000) -> str:
    from ConfigSpace import ConfigurationSpace

    command = [compiled(PROGRAM), str(steps), "0"]
    env = program(
        lambda *_: command, ConfigurationSpace({"x": (0.0, 1.0)}), [0]
    )().get_environment()
    ratios = []
    for _ in range(5):
        pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "bufsize": 0}
        with subprocess.Popen(["cat"], **pipes) as echo:
            started = time.perf_counter()
            for _ in range(steps):
                os.write(echo.stdin.fileno(), b"x=0.8125\n")
                os.read(echo.stdout.fileno(), 100)
            bare = time.perf_counter() - started
        env.reset(seed=0)
        started = time.perf_counter()
        for _ in range(steps):
            env.step({"x": 0.8125})
        ratios.append(((time.perf_counter() - started) / bare, 1e6 * bare / steps))
    ratio, echo_time = sorted(ratios)[2]
    return f"a step takes {ratio:.2f} times a bare echo, which takes {echo_time:.1f} µs"


def exported() -> str:
    (run,) = train("linear", "de", preset="auto", episodes=64, seeds=1, eval_every=64, workers=1)
    export(run.policy, "policy.h")
    nanoseconds = subprocess.check_output([compiled(CALLS)], text=True).split()[0]
    return f"{nanoseconds} ns a call, for 9 observations and 7 parameters"


def workers(scheduler: str | None = None, lengths: tuple[int, int] = (160, 960)) -> str:
    """Two lengths of run, so that start-up cancels."""
    Path("space.pcs").write_text("x real [0, 1] [0.5]\n")
    source = {"command": f"{compiled(PROGRAM)} 5 300000", "space": "space.pcs"}
    how = {"workers": 16, "scheduler": scheduler}
    short, long = (timed_training(source, n, out=f"out-{n}", **how) for n in lengths)
    asleep = 0.3 * (lengths[1] - lengths[0])
    return f"16 workers are {asleep / (long - short):.1f} times as fast as one can be"


def slurm_workers() -> str:
    from dask_jobqueue import SLURMCluster

    job = {"cores": 4, "processes": 4, "job_cpu": 1, "memory": "3GB"}
    with SLURMCluster(**job, scheduler_options={"host": "127.0.0.1"}) as cluster:
        cluster.scale(jobs=4)
        cluster.wait_for_workers(16)
        workers(cluster.scheduler_address, (64, 96))  # They outlive a run, and keep its imports.
        return workers(cluster.scheduler_address)


def batched() -> str:
    from dacbench_candid import registry

    lines = []
    for name, episodes in (("cma-step", 4000), ("de", 800)):
        env = registry.find(name).benchmark().get_environment()
        timed_training(name, 32)
        kind, inside, played = type(env), 0.0, 0
        original = kind.start_episodes

        def clocked(function):
            def call(*arguments):
                nonlocal inside
                started = time.perf_counter()
                result = function(*arguments)
                inside += time.perf_counter() - started
                return result

            return call

        def start(self, instances, seeds, original=original):
            nonlocal played
            played += len(seeds)
            batch = clocked(original)(self, instances, seeds)
            batch.step = clocked(batch.step)
            return batch

        kind.start_episodes = start
        seconds = timed_training(name, episodes)
        lines.append(
            f"{name}: {played / seconds:.0f} episodes/s, {inside / seconds:.0%} in the env"
        )
    return "; ".join(lines)


def optimiser() -> str:
    from scipy.optimize import differential_evolution

    from dacbench_candid.de import minimise

    def ripples(x):
        return x @ x - np.cos(9 * x[0])

    bounds, costs = [(-5, 5)] * 10, []
    minimise(ripples, bounds, 500)
    for run in (minimise, lambda *given: differential_evolution(*given, maxiter=132, tol=0)):
        started = time.perf_counter()
        evaluations = run(ripples, bounds).nfev
        costs.append(1e6 * (time.perf_counter() - started) / evaluations)
    return f"{costs[0]:.1f} µs an evaluation, SciPy {costs[1]:.1f}; {peak_megabytes():.0f} MB"


def in_a_new_folder(name: str) -> str:
    with tempfile.TemporaryDirectory() as folder:
        os.chdir(folder)
        return {**MEASURES, "slurm_workers": slurm_workers}[name]()


MEASURES = {
    each.__name__: each
    for each in (overhead, longer_overhead, pipe, exported, workers, batched, optimiser)
}

if __name__ == "__main__":
    for wanted in sys.argv[1:] or MEASURES:
        print(f"{wanted}: {fresh(in_a_new_folder, wanted)}", flush=True)
