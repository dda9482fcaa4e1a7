"""AC-Band, random search and Optuna's TPE at equal numbers of runs, on ARLBench's DQN tables.

Usage: python benchmarks/configurators.py FOLDER, where FOLDER holds arlbench_dqn_final.csv
(env, seed, then one column a configuration) and arlbench_dqn_configs.csv (one row a
configuration). The data is from github.com/automl/arlbench. Needs the `compare` extra.

A run looks up one configuration under one of the ten recorded seeds. A configuration's true
quality is its mean over all ten. Regret is 0 for a task's best one and 1 for its worst.
"""

import argparse
from collections import defaultdict
from collections.abc import Callable
from functools import partial
from pathlib import Path

import numpy as np
import optuna
import pandas as pd

from baselines.acband import ACBand, RandomSearch, acband_plan
from baselines.report.tables import markdown
from baselines.study.tuning import BUDGETS

Method = Callable[[np.ndarray, int], int]
"""From returns [seed, configuration] and a repeat's number to the chosen configuration."""
LOG_SCALED = ("buffer_batch_size", "learning_rate")


def play(make: Callable[..., ACBand | RandomSearch], table: np.ndarray, repeat: int) -> int:
    tuner = make(range(table.shape[1]), range(10**6), seed=repeat)
    return tuner.optimize(lambda config, instance: -table[instance % len(table), config]).incumbent


def random_search(runs: int, repeats: int) -> Method:
    return partial(play, partial(RandomSearch, runs=runs, repeats=repeats))


def tpe(configs: pd.DataFrame, table: np.ndarray, repeat: int, runs: int) -> list[int]:
    """The incumbent after each run. A proposal is snapped to the nearest recorded configuration."""
    points = configs.to_numpy()
    study = optuna.create_study(
        direction="maximize", sampler=optuna.samplers.TPESampler(seed=repeat)
    )
    rng, seen, incumbents = np.random.default_rng(repeat), defaultdict(list), []
    for _ in range(runs):
        trial = study.ask()
        proposal = [trial.suggest_float(name, 0, 1) for name in configs]
        config = int(np.square(points - proposal).sum(1).argmin())
        seen[config].append(table[rng.integers(len(table)), config])
        study.tell(trial, seen[config][-1])
        incumbents.append(max(seen, key=lambda key: sum(seen[key]) / len(seen[key])))
    return incumbents


def unit_cube(configs: pd.DataFrame) -> pd.DataFrame:
    """The hyperparameters that every configuration has, each scaled to [0, 1]."""
    values = configs.drop(columns="run_id").dropna(axis=1).astype(float)
    values[list(LOG_SCALED)] = np.log(values[list(LOG_SCALED)])
    return (values - values.min()) / (values.max() - values.min())


def main(folder: Path, repeats: int, tpe_runs: int) -> None:
    optuna.logging.set_verbosity(optuna.logging.ERROR)
    finals = pd.read_csv(folder / "arlbench_dqn_final.csv")
    tables = {env: rows.iloc[:, 2:].to_numpy() for env, rows in finals.groupby("env")}
    configs = unit_cube(pd.read_csv(folder / "arlbench_dqn_configs.csv"))
    # The repeats take the tasks in turn. TPE does not know its budget, so one trace serves all.
    cases = [(list(tables)[repeat % len(tables)], repeat) for repeat in range(repeats)]
    traces = {repeat: tpe(configs, tables[env], repeat, tpe_runs) for env, repeat in cases}

    plans = [(f"`{name}`", alpha, None, plays) for name, (alpha, plays) in BUDGETS.items()]
    plans += [
        (f"the paper's n0 and statistic, α = {alpha}", alpha, "paper", None)
        for alpha in (0.15, 0.05)
    ]
    rows = [["runs", "method", "mean regret ± se", "median rank", *tables]]
    for name, alpha, n0, plays in plans:
        k, statistic = (2, "win-frequency") if n0 else (8, "mean")
        plan = acband_plan(alpha, k=k, n0=n0, budget=plays)
        runs = plan.runs
        acband = partial(ACBand, alpha=alpha, k=k, n0=n0, budget=plan.budget, statistic=statistic)
        methods: dict[str, Method] = {f"AC-Band, {name}": partial(play, acband)}
        for each in (1, 3):
            if runs // each <= len(configs):
                methods[f"random search, {each} a configuration"] = random_search(runs, each)
        if runs <= tpe_runs:
            methods["Optuna TPE"] = lambda _, repeat, runs=runs: traces[repeat][runs - 1]
        for label, method in methods.items():
            scores = []
            for env, repeat in cases:
                quality = tables[env].mean(0)
                found = quality[method(tables[env], repeat)]
                regret = (quality.max() - found) / np.ptp(quality)
                scores.append((env, regret, 1 + (quality > found).sum()))
            frame = pd.DataFrame(scores, columns=["env", "regret", "rank"])
            overall = f"{frame.regret.mean():.3f} ± {frame.regret.sem():.3f}"
            by_task = [f"{value:.3f}" for value in frame.groupby("env").regret.mean()]
            rows.append([str(runs), label, overall, f"{frame['rank'].median():g}", *by_task])
    print(markdown(rows))


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--repeats", type=int, default=100)
    parser.add_argument("--tpe-runs", type=int, default=140, help="skip TPE at larger budgets")
    main(**vars(parser.parse_args()))
