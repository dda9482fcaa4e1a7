"""Training speed as ratios to this machine's matmul limit. Run it on an idle machine.

Usage: python benchmarks/speed.py [--only targets rivals workers scaling].
The rivals, which run with the targets, need the `compare` extra.
Each case runs in a fresh single-threaded process, through the code path of `candid train`.
"""

import argparse
import os
import resource
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

for _name in ("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS"):
    os.environ[_name] = "1"
os.environ["PYTHONWARNINGS"] = "ignore::UserWarning"  # DACBench lists its absent extras.

import loky  # noqa: E402
import numpy as np  # noqa: E402
from threadpoolctl import threadpool_info  # noqa: E402

from baselines.report.markup import markdown  # noqa: E402


def product_seconds(rows: int, inner: int, columns: int) -> float:
    """numpy's median CPU time for one float32 product, into a buffer that is already mapped."""
    rng = np.random.default_rng(0)
    left, right = rng.random((rows, inner), np.float32), rng.random((inner, columns), np.float32)
    out, times = left @ right, []
    for _ in range(15):
        started = time.process_time()
        np.matmul(left, right, out=out)
        times.append(time.process_time() - started)
    return float(np.median(times))


def flop_rate() -> float:
    return 2 * 1024**3 / product_seconds(1024, 1024, 1024)


def peak_megabytes() -> float:
    return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / (
        1e6 if sys.platform == "darwin" else 1e3
    )


def ours(
    learner: str,
    seeds: int,
    episodes: int,
    start_at: float = 0,
    engine: str = "auto",
    **benchmark: Any,
) -> dict:
    """CPU seconds a seed and step past the warm-up, with evaluations and a checkpoint.

    A run is paused after its warm-up, then timed for `episodes` more; the timed part also loads
    one checkpoint and writes one. ε is held at a full run's mean, so that acting costs the same.
    """
    from baselines import make_settings
    from baselines.learners import get_learner
    from baselines.runs.planning import Planner, make_tasks
    from baselines.runs.store import Store
    from baselines.runs.tasks import Task
    from baselines.training import sizing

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
        cpu, wall = time.process_time(), time.perf_counter()
        for task in tasks:
            Task(task.root, settings, task.seeds, until=300 + episodes)()
        cpu, wall = time.process_time() - cpu, time.perf_counter() - wall
    layout = sizing.make_layout(get_learner(learner), planner.problem(settings), settings)
    steps = seeds * episodes * 10
    flops = sizing.update_flops(layout, settings)
    return {"step": cpu / steps, "wall": wall / steps, "flops": flops, "peak": peak_megabytes()}


def plain_loop(steps: int = 1000) -> float:
    """5D SAQL with one nn.Module and one Adam a head: acting, replay and updates, no evaluation."""
    import torch
    from plain_saql import PlainSAQL

    from dacbench_candid import PiecewiseLinearBenchmark

    env, rng = PiecewiseLinearBenchmark().get_benchmark(), np.random.default_rng(0)
    plain = PlainSAQL(9, [3] * 5, 7.75901e-5)
    replay = [torch.zeros(2500, *shape) for shape in ((9,), (5,), (), (), (9,), (5,))]
    replay[1] = replay[1].long()

    @torch.no_grad()
    def greedy(state: torch.Tensor) -> torch.Tensor:
        action = torch.zeros(1, 5, dtype=torch.long)
        for m in range(5):
            action[0, m] = plain.q(plain.heads, m, state[None], action).argmax()
        return action[0]

    state, started = torch.tensor(env.reset()[0]).float(), 0.0
    for step in range(2500 + steps):
        if step == 2500:
            started = time.process_time()
        explore = step < 2500 or rng.random() < 0.12
        action = torch.tensor(env.action_space.sample()) if explore else greedy(state)
        seen, reward, _, over, _ = env.step(action.numpy())
        following = torch.tensor(seen).float()
        record = (state, action, reward, 0.908612 * (not over), following, greedy(following))
        for column, value in zip(replay, record, strict=True):
            column[step % 2500] = value
        state = torch.tensor(env.reset()[0]).float() if over else following
        if step >= 2500:
            plain.update([[c[rows] for c in replay] for rows in torch.randint(2500, (5, 67))])
            if step % 12 == 0:
                plain.move_target(0.619696)
    return (time.process_time() - started) / steps


def stable_baselines(steps: int = 1000) -> float:
    """DQN on the 243 joint actions, with DDQN's network, batch and update rate; no evaluation."""
    import gymnasium

    from dacbench_candid import PiecewiseLinearBenchmark

    # After ours, whose hook lets DACBench be imported beside torch.
    from stable_baselines3 import DQN  # isort: skip

    class Flat(gymnasium.ActionWrapper):
        def action(self, action: int) -> tuple:
            return np.unravel_index(action, (3,) * 5)

    env = Flat(PiecewiseLinearBenchmark().get_benchmark())
    env.action_space = gymnasium.spaces.Discrete(243)
    model = DQN(
        "MlpPolicy",
        env,
        **{"learning_rate": 1e-4, "buffer_size": 2500, "learning_starts": 2500, "batch_size": 220},
        **{"train_freq": 1, "target_update_interval": 15, "tau": 0.26, "seed": 0, "device": "cpu"},
        policy_kwargs={"net_arch": [120, 84]},
    ).learn(2510)
    started = time.process_time()
    model.learn(steps, reset_num_timesteps=False)
    return (time.process_time() - started) / steps


def fresh(function: Callable, *args: Any, **kwargs: Any) -> Any:
    with loky.ProcessPoolExecutor(1) as pool:
        return pool.submit(function, *args, **kwargs).result()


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


def help_seconds() -> float:
    times = []
    for _ in range(5):
        started = time.perf_counter()
        command = [Path(sys.executable).with_name("candid"), "--help"]
        subprocess.run(command, check=True, capture_output=True)
        times.append(time.perf_counter() - started)
    return float(np.median(times))


def targets(rivals: bool) -> None:
    rows, results = [["case", "ms a seed and step", "limit, ms", "ratio"]], {}

    def measure(name: str, *args: Any, **benchmark: Any) -> None:
        before = flop_rate()
        result = results[name] = fresh(ours, *args, **benchmark)
        # The rate is taken on both sides of each case, since a shared machine's speed drifts.
        result["limit"] = result["flops"] / ((before + flop_rate()) / 2)
        add(name, result["step"], result["limit"])

    def add(name: str, step: float, limit: float) -> None:
        rows.append([name, f"{step * 1e3:.2f}", f"{limit * 1e3:.2f}", f"{step / limit:.2f}"])

    measure("5D SAQL, 8 seeds", "saql", 8, 200)
    measure("5D SAQL, 1 seed", "saql", 1, 600)
    measure("5D IQL, 8 seeds", "iql", 8, 100)
    measure("5D simSDQN, 8 seeds", "simsdqn", 8, 100)
    measure("5D DDQN, 8 seeds", "ddqn", 8, 100)
    measure("10D SAQL, 8 seeds", "saql", 8, 100, dim=10)
    measure("5D SAQL, 1 seed, autograd engine", "saql", 1, 100, engine="autograd")
    before, wide = product_seconds(220, 84, 59049), fresh(ours, "ddqn", 1, 100, dim=10)
    product = (before + product_seconds(220, 84, 59049)) / 2
    add("10D DDQN, against its one product", wide["step"], product)
    if rivals:
        add("5D SAQL, plain torch loop", fresh(plain_loop), results["5D SAQL, 8 seeds"]["limit"])
        add(
            "5D DQN, Stable-Baselines3",
            fresh(stable_baselines),
            results["5D DDQN, 8 seeds"]["limit"],
        )
    one = results["5D SAQL, 8 seeds"]
    print(markdown(rows), end="\n\n")
    print(f"numpy's rate: {one['flops'] / one['limit'] / 1e9:.0f} GFLOP/s")
    print("BLAS kernels:", *{pool.get("architecture") for pool in threadpool_info()} - {None})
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
                result["step"] / base["step"] * seeds / 2,
                result["peak"] / base["peak"],
            )
            rows.append([name, *(f"{ratio:.2f} ×" for ratio in ratios)])
    print(markdown(rows))


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parts = ["targets", "rivals", "workers", "scaling"]
    parser.add_argument("--only", nargs="+", choices=parts, default=parts)
    only = parser.parse_args().only
    if "targets" in only:
        targets("rivals" in only)
    if "workers" in only:
        two_workers()
    if "scaling" in only:
        scaling()
