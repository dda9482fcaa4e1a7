"""The paper's loop against this machine's matmul limit, on two workers, and at larger sizes."""

import subprocess
import sys
import tempfile
import time
from pathlib import Path
from typing import Any

import loky
import numpy as np

from baselines.reporting.markup import markdown
from timing.clock import SQUARE, beside_product, fresh, peak_megabytes
from timing.rivals import plain_loop, stable_baselines


def ours(
    learner: str,
    seeds: int,
    episodes: int,
    start_at: float = 0,
    engine: str = "auto",
    product: tuple[int, int, int] = SQUARE,
    **benchmark: Any,
) -> dict:
    """CPU seconds a seed and step past the warm-up, with evaluations and a checkpoint.

    A run is paused after its warm-up, then timed for `episodes` more; the timed part also loads
    one checkpoint and writes one. ε is held at a full run's mean, so that acting costs the same.
    """
    from baselines import make_settings
    from baselines.learners import get_learner
    from baselines.methods.q import sizing
    from baselines.runs.planning import Planner, make_tasks
    from baselines.runs.store import Store
    from baselines.runs.tasks import Task

    settings = make_settings(learner, benchmark, episodes=10**6)
    hyper = settings.hyperparameters
    mean_e = hyper.end_e + (hyper.start_e - hyper.end_e) / 4
    # The warm-up ends at an evaluation, so that the timed part has its due share of them.
    settings = make_settings(
        learner, benchmark, episodes=10**6, start_e=mean_e, learning_starts=3000, engine=engine
    )
    planner = Planner()
    job = planner.check(settings, range(seeds))
    with tempfile.TemporaryDirectory() as folder:
        store = Store(folder)
        planner.register(store, job)
        tasks = make_tasks(store, [job], workers=1)
        for task in tasks:
            Task(task.root, settings, task.seeds, until=300)()
        time.sleep(max(0, start_at - time.time()))
        going_on = [Task(t.root, settings, t.seeds, until=300 + episodes) for t in tasks]
        wall = time.perf_counter()
        timed = beside_product(lambda: [task() for task in going_on], product)
        wall = time.perf_counter() - wall
    layout = sizing.make_layout(get_learner(learner), planner.problem(settings), settings)
    steps = seeds * episodes * 10
    flops = sizing.update_flops(layout, settings)
    return timed | {
        "step": timed["seconds"] / steps,
        "wall": wall / steps,
        "flops": flops,
        "peak": peak_megabytes(),
    }


def two_workers(pairs: int = 5) -> None:
    """Two workers' throughput over one's, on 4 seeds each. They alternate, so drift cancels."""
    with loky.ProcessPoolExecutor(2) as pool:

        def seconds(workers: int) -> list[float]:
            start_at = time.time() + 1.5
            futures = [pool.submit(ours, "saql", 4, 100, start_at) for _ in range(workers)]
            return [future.result()["wall"] for future in futures]

        seconds(2)  # Both workers import everything.
        ratios = [2 * seconds(1)[0] / max(seconds(2)) for _ in range(pairs)]
    spread = f"{min(ratios):.2f} to {max(ratios):.2f} in {pairs} pairs"
    print(f"Two workers: {np.median(ratios):.2f} × one ({spread})\n", flush=True)


def messages(pairs: int = 3) -> None:
    """`saql-messages` over SAQL, each with its tuned preset. They alternate, so drift cancels."""
    from baselines import train

    def seconds(learner: str, dim: int, episodes: int = 2000) -> float:
        started = time.process_time()
        settings = {"preset": "tuned", "episodes": episodes, "eval_every": 1000}
        train(learner, {"dim": dim}, seeds=1, workers=1, **settings)
        return time.process_time() - started

    for learner in ("saql", "saql-messages"):
        seconds(learner, 5, 300)  # Imports and oracles.
    for dim in (5, 10, 20):
        ratios = [seconds("saql-messages", dim) / seconds("saql", dim) for _ in range(pairs)]
        print(f"saql-messages at {dim}D: {np.median(ratios):.2f} × SAQL's time", flush=True)


def help_seconds() -> float:
    times = []
    for _ in range(5):
        started = time.perf_counter()
        command = [Path(sys.executable).with_name("candid"), "--help"]
        subprocess.run(command, check=True, capture_output=True)
        times.append(time.perf_counter() - started)
    return float(np.median(times))


def targets(rivals: bool) -> None:
    rows, rates = [["case", "ms a seed and step", "limit, ms", "ratio"]], []

    def add(name: str, result: dict, flops: float) -> None:
        step, limit = result["step"], flops / result["rate"]
        rates.append(result["rate"] / 1e9)
        rows.append([name, f"{step * 1e3:.2f}", f"{limit * 1e3:.2f}", f"{step / limit:.2f}"])

    def measure(name: str, *args: Any, **benchmark: Any) -> float:
        result = fresh(ours, *args, **benchmark)
        add(name, result, result["flops"])
        return result["flops"]

    saql = measure("5D SAQL, 8 seeds", "saql", 8, 200)
    measure("5D SAQL, 1 seed", "saql", 1, 600)
    measure("5D SAQL, 1 seed, autograd engine", "saql", 1, 100, engine="autograd")
    ddqn = measure("5D DDQN, 8 seeds", "ddqn", 8, 100)
    wide = fresh(ours, "ddqn", 1, 100, product=(220, 84, 59049), dim=10)
    add("10D DDQN, against its one product", wide, 2 * 220 * 84 * 59049)
    if rivals:
        add("5D SAQL, plain torch loop", fresh(plain_loop), saql)
        add("5D DQN, Stable-Baselines3", fresh(stable_baselines), ddqn)
    print(markdown(rows), end="\n\n")
    print(f"numpy's rate: {min(rates):.0f} to {max(rates):.0f} GFLOP/s")
    print(f"10D DDQN's peak memory: {wide['peak'] / 1e3:.2f} GB")
    print(f"candid --help: {help_seconds():.2f} s\n", flush=True)


def scaling() -> None:
    from dacbench_candid.instance_files import write_instances
    from dacbench_candid.piecewise_linear.instances import SCHEMA, generate_instances

    rows = [["5D SAQL, 2 seeds", "work", "time", "peak memory"]]
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "many.csv")
        write_instances(path, generate_instances(3000), SCHEMA)
        base = fresh(ours, "saql", 2, 100)
        rows.append(
            [
                "as usual",
                "1",
                f"{base['step'] * 1e3:.2f} ms a seed and step",
                f"{base['peak']:.0f} MB",
            ]
        )
        for name, seeds, evaluated, benchmark in (
            ("20 seeds", 20, 1, {}),
            ("50 dimensions", 2, 1, {"dim": 50}),
            ("3,000 + 3,000 instances", 2, 10, {"instances": path, "test_instances": path}),
        ):
            result = fresh(ours, "saql", seeds, 100, **benchmark)
            # An evaluation is 6,000 forward rows in 1,000 steps; an update is about 5 × 67.
            work = result["flops"] / base["flops"] * (335 + 6 * evaluated) / 341 * seeds / 2
            ratios = (
                work,
                result["step"] * result["rate"] / (base["step"] * base["rate"]) * seeds / 2,
                result["peak"] / base["peak"],
            )
            rows.append([name, *(f"{ratio:.2f} ×" for ratio in ratios)])
    print(markdown(rows))
