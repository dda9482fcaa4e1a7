"""The AC-Band paper's Figure 1 on our table of minisat's runtimes: CPU time against the gap.

Usage: python figure.py runtimes.csv --figure minisat.png. The gap is the chosen configuration's
total runtime over the table's best one's.
"""

import argparse
import math
from pathlib import Path

import numpy as np
import pandas as pd
from scipy.stats import sem

from baselines.acband import ACBand, RecordedRace, acband_plan, configure
from baselines.report.markup import markdown
from baselines.report.style import drawing

CUTOFF = 1.0
BUDGETS = (5, 10, 20, 40, 80)
ALPHAS = (0.3, 0.2, 0.1, 0.05)


def acband(times: np.ndarray, alpha: float, n0: str | None, seed: int) -> tuple[int, float]:
    """As in the paper: capped races of two, δ = 0.05, and all instances as the budget."""
    race, (arms, instances) = RecordedRace(times, CUTOFF), map(range, times.shape)
    tuner = ACBand(arms, instances, alpha, k=2, n0=n0, statistic="win-frequency", seed=seed)
    return tuner.optimize_races(race).incumbent, race.cpu_seconds


def guided(times: np.ndarray, configs: list[dict], seconds: float, seed: int) -> tuple[int, float]:
    place = {id(config): index for index, config in enumerate(configs)}

    def runtime(config: dict, instance: int, cap: float) -> float:
        return time if (time := times[place[id(config)], instance]) < cap else math.inf

    instances = range(times.shape[1])
    result = configure(runtime, configs, instances, cutoff=CUTOFF, seconds=seconds, seed=seed)
    return place[id(result.incumbent)], result.spent


def hyperband(times: np.ndarray, seconds: float, seed: int) -> tuple[int, float]:
    """η = 3, with 3 to 81 instances as the resource. Brackets follow until the time is spent."""
    rng, spent, best = np.random.default_rng(seed), 0.0, (0, 0.0, 0)
    order = rng.permutation(times.shape[1])
    for bracket in range(10**6):
        ladder = (3, 9, 27, 81)[bracket % 4 :]
        arms = rng.choice(
            len(times), math.ceil(4 / len(ladder) * 3 ** (len(ladder) - 1)), replace=False
        )
        for before, count in zip((0, *ladder), ladder, strict=False):
            cost = times[arms][:, order[before:count]].sum()
            if spent + cost > seconds:
                return best[2], spent
            means, spent = times[arms][:, order[:count]].mean(1), spent + cost
            best = max(best, (count, -means.min(), arms[means.argmin()]))
            arms = arms[means.argsort()[: max(1, len(arms) // 3)]]
    raise AssertionError


def random_search(times: np.ndarray, seconds: float, seed: int) -> tuple[int, float]:
    """Each configuration on the same 10 instances; on more, if all fit."""
    rng = np.random.default_rng(seed)
    count = max(10, int(seconds / times.mean() / len(times)))
    arms, instances = (rng.permutation(size) for size in times.shape)
    costs = times[arms][:, instances[:count]].sum(1)
    costs = costs[costs.cumsum() <= seconds]
    return arms[costs.argmin()], costs.sum()


def main(table: Path, figure: Path | None, repeats: int) -> None:
    frame = pd.read_csv(table)
    times = frame.filter(regex=r"^\d+$").to_numpy() / 1000
    configs, totals = frame.filter(regex=r"^\D").to_dict("records"), times.sum(1)
    feasible = [a for a in ALPHAS if acband_plan(a, k=2, n0="paper").min_budget <= times.shape[1]]
    methods = {
        "AC-Band, the paper's n0": {f"α = {a}": (acband, times, a, "paper") for a in feasible},
        "AC-Band, n0 = 2N": {f"α = {a}": (acband, times, a, None) for a in ALPHAS},
        "configure": {f"{s} s": (guided, times, configs, s) for s in BUDGETS},
        "Hyperband": {f"{s} s": (hyperband, times, s) for s in BUDGETS},
        "Random search": {f"{s} s": (random_search, times, s) for s in BUDGETS},
    }
    points = []
    for name, settings in methods.items():
        for label, (method, *arguments) in settings.items():
            arms, spent = zip(*(method(*arguments, seed) for seed in range(repeats)), strict=True)
            gaps = 100 * (totals[list(arms)] / totals.min() - 1)
            points.append((name, label, np.mean(spent), gaps.mean(), sem(gaps)))
    rows = [[n, label, f"{s:.1f}", f"{g:.1f} ± {e:.1f}"] for n, label, s, g, e in points]
    print(markdown([["Method", "Setting", "CPU s", "Gap, %"], *rows]))
    print(f"The median configuration's gap is {100 * (np.median(totals) / totals.min() - 1):.0f}%.")
    with drawing((6.4, 3.8), *([figure] if figure else [])) as canvas:
        axes = canvas.subplots()
        for name in methods:
            _, labels, x, y, error = zip(*(p for p in points if p[0] == name), strict=True)
            line = axes.errorbar(
                x,
                y,
                error,
                marker="o",
                ms=4,
                lw=1.2,
                ls="" if "AC-Band" in name else "-",
                label=name,
            )[0]
            for label, *place in zip(labels, x, y, strict=True) if "AC-Band" in name else ():
                look = {"textcoords": "offset points", "size": 7, "color": line.get_color()}
                side = (6, 0) if "2N" in name else (-34, 0)
                axes.annotate(label, place, side, va="center", **look)
        axes.set(xscale="log", xlabel="CPU seconds", ylabel="gap to the best configuration, %")
        axes.set_xticks(BUDGETS, map(str, BUDGETS))
        axes.minorticks_off()
        axes.set_ylim(bottom=0)
        axes.legend()


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("table", type=Path)
    parser.add_argument("--figure", type=Path)
    parser.add_argument("--repeats", type=int, default=50)
    main(**vars(parser.parse_args()))
