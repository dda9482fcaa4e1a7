"""Small networks on many envs at once: CartPole beside rejax, and the GA beside one env."""

import subprocess
import time
from pathlib import Path

import numpy as np

from baselines import train
from baselines.formats.files import DATA
from baselines.reporting.markup import markdown
from timing.clock import beside_product

CARTPOLE = {
    **{"n_envs": 16, "update_every": 16, "width": 64, "batch_size": 128, "replay_size": 16_384},
    **{"learning_starts": 1_024, "lr": 1e-3, "gamma": 0.99, "target_update_freq": 256, "tau": 1},
    **{"start_e": 1, "end_e": 0.05, "eval_episodes": 1},
}


def cartpole(python: str, rounds: int = 5) -> None:
    """The two alternate. Ours is a whole call of `train`, with its checks and one evaluation."""
    rows = [["CartPole, 16 envs", "ours, µs a step and seed", "rejax", "median ratio", "range"]]
    for seeds, steps in ((1, 64_000), (8, 16_000)):
        command = [python, Path(__file__).with_name("rejax_cartpole.py"), str(seeds), str(steps)]
        pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True, "bufsize": 1}
        with subprocess.Popen(command, **pipes) as rejax:
            pairs = []
            for _ in range(rounds):
                print(file=rejax.stdin)
                theirs, started = float(rejax.stdout.readline()), time.process_time()
                train("ddqn", "CartPole-v1", seeds=seeds, steps=steps, eval_every=steps, **CARTPOLE)
                pairs.append([(time.process_time() - started) / steps / seeds, theirs])
        ratios = np.divide(*np.transpose(pairs))
        times = [f"{value * 1e6:.0f}" for value in np.median(pairs, axis=0)]
        spread = f"{ratios.min():.2f} to {ratios.max():.2f}"
        rows.append([f"{seeds} seed(s)", *times, f"{np.median(ratios):.2f}", spread])
    print(markdown(rows), end="\n\n", flush=True)


def genetic_algorithm(seeds: int = 3, steps: int = 40_000) -> None:
    """SAQL with an update every 4 steps, one seed at a time."""
    same = {"steps": steps, "eval_every": steps, "use_test_set": False}
    same["preset"] = DATA / "presets/onemax-ga.toml"
    found: dict[int, list] = {1: [], 16: []}

    def run(seed: int, n_envs: int) -> None:
        runs = []
        timed = beside_product(
            lambda: runs.extend(train("saql", "onemax-ga", seeds=[seed], n_envs=n_envs, **same))
        )
        last, work = runs[0].curve[-1], timed["seconds"] * timed["rate"]
        found[n_envs].append([timed["seconds"], work, last["updates"], last["mean_evaluations"]])

    for seed in range(seeds):
        for n_envs in found:
            run(seed, n_envs)
    rows = [["GA, n_envs", "seconds", "speed-up at equal machine speed", "updates", "evaluations"]]
    for n_envs, table in found.items():
        seconds, work, updates, results = np.transpose(table)
        gain = np.mean(found[1], axis=0)[1] / work.mean()
        each = ", ".join(f"{value:.0f}" for value in results)
        rows.append(
            [str(n_envs), f"{seconds.mean():.1f}", f"{gain:.2f}", f"{updates[0]:.0f}", each]
        )
    print(markdown(rows), end="\n\n", flush=True)
