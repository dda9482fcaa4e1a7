"""Configurators at equal numbers of runs, on ARLBench's tables of 12 RL tasks.

Usage: python benchmarks/configuration/arlbench.py FOLDER [--cache FILE], where FOLDER holds two
tables from the branch `experiments` of github.com/automl/arlbench. Needs the `compare` extra.

curves.csv.gz    task, config, seed, r1 … r10: the return after each tenth of a run
configs.csv.gz   task, config, and a column for each parameter; empty where it is inactive

A run looks up one configuration under one of ten recorded seeds. A configuration's true quality
is its mean final return. Regret is 0 for a task's best one and 1 for its worst.
"""

import argparse
import json
import logging
import math
import tempfile
import warnings
from collections import defaultdict
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pandas as pd

from baselines.acband import ACBand, RandomSearch, acband_plan, configure

BUDGETS = (10, 30, 100)
SEEDS = range(10**6)


@dataclass
class Task:
    returns: np.ndarray
    """[configuration, seed, tenth of a run]"""
    configs: pd.DataFrame

    def cost(self, config: int, seed: int, tenths: int = 10) -> float:
        return -self.returns[config, seed % 10, tenths - 1]

    def regret(self, config: int) -> float:
        quality = self.returns[..., -1].mean(1)
        return (quality.max() - quality[config]) / np.ptp(quality)

    def cube(self) -> np.ndarray:
        """For the peers: the parameters that are always active, by rank, as our model has them."""
        ranks = self.configs.dropna(axis=1).astype(float).rank(method="dense") - 1
        return (ranks / ranks.max()).dropna(axis=1).to_numpy()


def read_tasks(folder: Path) -> dict[str, Task]:
    curves, configs = (pd.read_csv(folder / f"{name}.csv.gz") for name in ("curves", "configs"))
    tasks = {}
    for name, rows in curves.sort_values(["config", "seed"]).groupby("task"):
        values = rows.filter(regex=r"^r\d").to_numpy().reshape(-1, 10, 10)
        own = configs[configs.task == name].set_index("config").drop(columns="task")
        tasks[name] = Task(
            np.nan_to_num(values, nan=np.nanmin(values)), own.dropna(axis=1, how="all")
        )
    return tasks


def ours(task: Task, seed: int) -> list[int]:
    space = task.configs.to_dict("records")
    place = {id(config): index for index, config in enumerate(space)}

    def cost(config: dict, instance: int) -> float:
        return task.cost(place[id(config)], instance)

    return [
        place[id(configure(cost, space, range(10), runs=n, seed=seed).incumbent)] for n in BUDGETS
    ]


def published(task: Task, seed: int) -> list[int]:
    """`ACBand` at the smallest α whose least budget fits."""
    alphas = [
        next(a for a in np.arange(0.01, 1, 0.005) if acband_plan(a).runs <= n) for n in BUDGETS
    ]
    tuners = [ACBand(range(256), SEEDS, a, budget=acband_plan(a).budget, seed=seed) for a in alphas]
    return [tuner.optimize(task.cost).incumbent for tuner in tuners]


def random_search(repeats: int):
    def search(task: Task, seed: int) -> list[int]:
        tuners = [RandomSearch(range(256), SEEDS, n, repeats, seed) for n in BUDGETS]
        return [tuner.optimize(task.cost).incumbent for tuner in tuners]

    return search


def hyperband(task: Task, seed: int) -> list[int]:
    """η = 3 on 1, 3 and 10 tenths of a run. Survivors resume, and pay only for the rest."""
    rng, found = np.random.default_rng(seed), []
    for budget in BUDGETS:
        left, finals, bracket = 10 * budget, {}, 0
        while left >= 10:
            ladder = (1, 3, 10)[bracket % 3 :]
            count = math.ceil(3 / len(ladder) * 3 ** (len(ladder) - 1))
            arms = list(
                zip(rng.integers(256, size=count), rng.integers(10, size=count), strict=True)
            )
            for before, tenths in zip((0, *ladder), ladder, strict=False):
                arms = arms[: left // (tenths - before)]
                left -= len(arms) * (tenths - before)
                arms.sort(key=lambda arm: task.cost(*arm, tenths))
                finals |= {arm: task.cost(*arm) for arm in arms if tenths == 10}
                arms = arms[: max(1, len(arms) // 3)]
            bracket += 1
        found.append(int(min(finals, key=finals.get)[0]))
    return found


def tpe(task: Task, seed: int) -> list[int]:
    """At its defaults. A proposal is snapped to the nearest recorded configuration."""
    import optuna

    optuna.logging.set_verbosity(optuna.logging.ERROR)
    study = optuna.create_study(sampler=optuna.samplers.TPESampler(seed=seed))
    points, rng, seen, found = task.cube(), np.random.default_rng(seed), defaultdict(list), []
    for run in range(1, max(BUDGETS) + 1):
        trial = study.ask()
        proposal = [trial.suggest_float(f"x{d}", 0, 1) for d in range(points.shape[1])]
        config = int(np.square(points - proposal).sum(1).argmin())
        seen[config].append(task.cost(config, rng.integers(10)))
        study.tell(trial, seen[config][-1])
        if run in BUDGETS:
            found.append(min(seen, key=lambda key: np.mean(seen[key])))
    return found


def smac(task: Task, seed: int) -> list[int]:
    """SMAC3's facade for hyperparameters, told each budget. Proposals are snapped as for TPE."""
    from ConfigSpace import ConfigurationSpace
    from smac import HyperparameterOptimizationFacade, Scenario

    logging.disable(logging.WARNING)
    points, found = task.cube(), []
    names = [f"x{d:02d}" for d in range(points.shape[1])]

    def nearest(config) -> int:
        return int(np.square(points - [config[name] for name in names]).sum(1).argmin())

    def cost(config, seed: int = 0) -> float:
        return task.cost(nearest(config), seed)

    for budget in BUDGETS:
        with tempfile.TemporaryDirectory() as folder:
            space = ConfigurationSpace(dict.fromkeys(names, (0.0, 1.0)), seed=seed)
            scenario = Scenario(space, n_trials=budget, seed=seed, output_directory=Path(folder))
            facade = HyperparameterOptimizationFacade(scenario, cost, logging_level=False)
            found.append(nearest(facade.optimize()))
    return found


METHODS = {
    "`configure`": (ours, 30),
    "`ACBand`, as published": (published, 30),
    "Random search": (random_search(1), 30),
    "Random search, 3 runs each": (random_search(3), 30),
    "Hyperband": (hyperband, 30),
    "Optuna's TPE": (tpe, 10),
    "SMAC3": (smac, 3),
}
"""Each with its number of repeats a task."""


def main(folder: Path, cache: Path | None, only: list[str] | None) -> None:
    warnings.simplefilter("ignore")
    tasks, known = read_tasks(folder), {}
    if cache and cache.exists():
        known = {
            tuple(key): value for key, value in map(json.loads, cache.read_text().splitlines())
        }
    print(
        "| Method | Repeats | "
        + " | ".join(f"{n} runs" for n in BUDGETS)
        + " |\n"
        + "|---" * 5
        + "|"
    )
    for label, (method, repeats) in METHODS.items():
        if only and not any(word.casefold() in label.casefold() for word in only):
            continue
        regrets = np.empty((repeats, len(tasks), len(BUDGETS)))
        for seed in range(repeats):
            for place, (name, task) in enumerate(tasks.items()):
                if (key := (label, name, seed)) not in known:
                    known[key] = [task.regret(c) for c in method(task, 100 * seed + place)]
                    if cache:
                        with cache.open("a") as file:
                            print(json.dumps([key, known[key]]), file=file)
                regrets[seed, place] = known[key]
        # The tasks are fixed, so only the repeats add error.
        errors = np.sqrt(regrets.var(0, ddof=1).sum(0) / repeats) / len(tasks)
        cells = [f"{m:.3f} ± {e:.3f}" for m, e in zip(regrets.mean((0, 1)), errors, strict=True)]
        print(f"| {label} | {repeats} | {' | '.join(cells)} |", flush=True)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--cache", type=Path, help="keeps finished searches, so that it resumes")
    parser.add_argument("--only", nargs="+", help="parts of the methods' names")
    main(**vars(parser.parse_args()))
