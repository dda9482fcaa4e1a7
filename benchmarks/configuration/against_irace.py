"""`configure` and irace on the synthetic targets, with equal budgets.

Usage: python benchmarks/configuration/against_irace.py CACHE [--only irace|anytime|guided]
irace needs `Rscript` with the package irace on the PATH. The cache makes it resumable. The anytime
search was developed on the variants 0 to 9, and these are others.
"""

import argparse
import json
import math
import subprocess
import tempfile
import warnings
from pathlib import Path

import numpy as np
from targets import CUTOFF, INSTANCES, Target, suite

from baselines.acband import configure
from baselines.spaces.reading import parse_space

VARIANTS = range(100, 105)
BUDGETS = {False: (1_000, 5_000), True: (3_000, 10_000)}
CRASH_COST = 1e9


def irace(target: Target, budget: int, seed: int) -> dict:
    with tempfile.TemporaryDirectory() as folder:
        Path(folder, "parameters.txt").write_text(target.parameters() + "\n")
        start = ""
        if default := target.default():
            start = f"{folder}/start.txt"
            Path(start).write_text(f"{' '.join(default)}\n{' '.join(map(str, default.values()))}\n")
        unit = "seconds" if target.is_runtime else "runs"
        script = Path(__file__).with_name("irace_peer.R")
        arguments = [script, f"{folder}/parameters.txt", budget, unit, CUTOFF, seed, start]
        pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
        with subprocess.Popen(["Rscript", *map(str, arguments)], **pipes) as process:
            for line in process.stdout:
                kind, *words = line.split() or [""]
                config = dict(
                    word.split("=") for word in words if kind in ("RUN", "BEST") and "=" in word
                )
                if kind == "BEST":
                    return config
                if kind == "RUN":
                    cost = target.run(config, int(words[0]), int(words[1]))
                    print(
                        cost if math.isfinite(cost) else CRASH_COST, file=process.stdin, flush=True
                    )
    raise RuntimeError("irace ended without a result")


def ours(target: Target, budget: int, seed: int, method: str) -> dict:
    def cost(config, instance, cap=None, seed=0):
        return target.run(config, instance, seed)

    space = parse_space(target.parameters())
    limits = (
        {"seconds": budget, "cutoff": CUTOFF, "penalty": 10}
        if target.is_runtime
        else {"runs": budget}
    )
    default = target.default() or space.get_default_configuration()
    found = configure(
        cost, space, range(INSTANCES), seed=seed, default=default, method=method, **limits
    )
    return found.incumbent


def main(cache: Path, only: list[str] | None) -> None:
    warnings.simplefilter("ignore")
    methods = only or ["irace", "anytime"]
    lines = cache.read_text().splitlines() if cache.exists() else []
    known = {tuple(key): value for key, value in map(json.loads, lines)}

    def distance(method: str, name: str, budget: int, variant: int) -> float:
        key, target = (method, name, budget, variant), suite(variant)[name]
        if key not in known:
            task = target, budget, variant
            known[key] = target.distance(irace(*task) if method == "irace" else ours(*task, method))
            with cache.open("a") as file:
                print(json.dumps([key, known[key]]), file=file)
        return known[key]

    print("| Target | Budget | " + " | ".join(methods) + " |\n" + "|---" * (2 + len(methods)) + "|")
    rows = []
    for name, target in suite(0).items():
        for budget in BUDGETS[target.is_runtime]:
            means = [np.mean([distance(m, name, budget, v) for v in VARIANTS]) for m in methods]
            unit = " s" if target.is_runtime else ""
            print(f"| {name} | {budget:,}{unit} | " + " | ".join(f"{m:.3g}" for m in means) + " |")
            rows.append(means)
    ratios = np.exp(np.log(np.array(rows) / np.array(rows)[:, :1]).mean(0))
    print(
        f"| Over {methods[0]}, geometric mean | | " + " | ".join(f"{r:.2f}" for r in ratios) + " |"
    )


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("cache", type=Path)
    parser.add_argument("--only", action="append")
    main(**vars(parser.parse_args()))
