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
from baselines.reporting.markup import markdown
from baselines.reporting.style import drawing

CUTOFF = 1.0
BUDGETS = (5, 10, 20, 40, 80)
COUP = {"method": "coup", "utility_scale": 0.02, "first_cap": 0.001}
ALPHAS = (0.3, 0.2, 0.1, 0.05)


def acband(times: np.ndarray, alpha: float, n0: str | None, seed: int) -> tuple[int, float]:
    """As in the paper: capped races of two, δ = 0.05, and all instances as the budget."""
    race, (arms, instances) = RecordedRace(times, CUTOFF), map(range, times.shape)
    tuner = ACBand(arms, instances, alpha, k=2, n0=n0, statistic="win-frequency", seed=seed)
    return tuner.optimize_races(race).incumbent, race.cpu_seconds


def configured(
    times: np.ndarray, configs: list[dict], options: dict, seed: int
) -> tuple[int, float]:
    place = {id(config): index for index, config in enumerate(configs)}

    def runtime(config: dict, instance: int, cap: float) -> float:
        return time if (time := times[place[id(config)], instance]) < cap else math.inf

    instances = range(times.shape[1])
    result = configure(runtime, configs, instances, cutoff=CUTOFF, seed=seed, **options)
    return place[id(result.incumbent)], result.spent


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
        **{
            name: {
                f"{s} s": (configured, times, configs, {"method": method, "seconds": s})
                for s in BUDGETS
            }
            for name, method in (
                ("configure", "auto"),
                ("Hyperband", "hyperband"),
            )
        },
        **{
            name: {"γ = 0.05": (configured, times, configs, {"method": name, "time_slice": 0.02})}
            for name in ("CAR++", "ICAR")
        },
        "configure, guided": {
            f"{s} s": (configured, times, configs, {"method": "guided", "seconds": s})
            for s in BUDGETS
        },
        "COUP": {f"{s} s": (configured, times, configs, {**COUP, "seconds": s}) for s in BUDGETS},
        "Random search": {f"{s} s": (random_search, times, s) for s in BUDGETS},
    }
    points = []
    for name, settings in methods.items():
        for label, (method, *arguments) in settings.items():
            seeds = range(repeats // 5 if "CAR" in name else repeats)
            arms, spent = zip(*(method(*arguments, seed) for seed in seeds), strict=True)
            gaps = 100 * (totals[list(arms)] / totals.min() - 1)
            points.append((name, label, np.mean(spent), gaps.mean(), sem(gaps)))
    rows = [[n, label, f"{s:.1f}", f"{g:.1f} ± {e:.1f}"] for n, label, s, g, e in points]
    print(markdown([["Method", "Setting", "CPU s", "Gap, %"], *rows]))
    print(f"The median configuration's gap is {100 * (np.median(totals) / totals.min() - 1):.0f}%.")
    if figure:
        draw(points, figure)


def draw(points: list[tuple], figure: Path) -> None:
    with drawing((6.4, 3.8), figure) as canvas:
        axes = canvas.subplots()
        for name in dict.fromkeys(point[0] for point in points):
            _, _, x, y, error = zip(*(p for p in points if p[0] == name), strict=True)
            style = "" if "AC-Band" in name else "--" if name in ("COUP", "Random search") else "-"
            marker = "s" if "CAR" in name else "^" if "AC-Band" in name else "o"
            axes.errorbar(x, y, error, marker=marker, ms=5, lw=1.2, ls=style, label=name)
        axes.set(xscale="log", xlabel="CPU seconds", ylabel="gap to the best configuration, %")
        axes.set_ylim(bottom=-2)
        axes.legend()


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("table", type=Path)
    parser.add_argument("--figure", type=Path)
    parser.add_argument("--repeats", type=int, default=50)
    main(**vars(parser.parse_args()))
