"""`configure` choosing among the solvers of three SAT competitions, by their recorded runtimes.

Usage: python benchmarks/configuration/aslib.py FOLDER, where FOLDER holds a CSV of instances ×
solvers for each scenario, as convert_aslib.py writes it.
The gap is the chosen solver's total runtime over the best one's.
"""

import argparse
import math
from pathlib import Path

import numpy as np
import pandas as pd
from scipy.stats import sem

from baselines.acband import configure

SCENARIOS = {"SAT18-EXP": (5000, 19.1), "SAT16-MAIN": (5000, 15.6), "SAT15-INDU": (3600, 6.4)}
"""The cutoff in seconds, and the budget in CPU days."""


def search(table: np.ndarray, cutoff: float, seconds: float, seed: int) -> tuple[float, float]:
    def runtime(solver: int, instance: int, cap: float) -> float:
        return table[instance, solver] if table[instance, solver] < cap else math.inf

    solvers, instances = (range(size) for size in table.shape[::-1])
    result = configure(runtime, solvers, instances, cutoff=cutoff, seconds=seconds, seed=seed)
    totals = table.sum(0)
    return 100 * (totals[result.incumbent] / totals.min() - 1), result.spent


def main(folder: Path, repeats: int) -> None:
    print("| Scenario | Budget, CPU days | Most spent | Gap, % |\n|---|---|---|---|")
    for name, (cutoff, days) in SCENARIOS.items():
        table = pd.read_csv(folder / f"{name}.csv", index_col=0).to_numpy(float)
        gaps, spent = np.transpose([search(table, cutoff, days * 86400, s) for s in range(repeats)])
        print(
            f"| {name} | {days} | {spent.max() / 86400:.2f} | {gaps.mean():.2f} ± {sem(gaps):.2f} |"
        )


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--repeats", type=int, default=200)
    main(**vars(parser.parse_args()))
