"""The table of docs/moead.md. Usage: python benchmarks/moead/table.py [RESULTS ...]"""

import sys

import numpy as np

from baselines.reporting.instances import by_instance
from baselines.reporting.markup import markdown
from baselines.reporting.sources import read_results
from baselines.reporting.statistics import mean_interval

PROBLEMS = ["DTLZ2", "WFG4", "WFG6", "DTLZ4", "WFG5", "WFG7", "WFG8", "WFG9"]
# Table 1 of Lu et al. (NeurIPS 2025, arXiv 2510.23535): means of 10 runs.
PUBLISHED = {
    "MOEA/D": [4.599, 5.751, 6.864, 6.790, 6.381, 5.814, 8.710, 5.827],
    "SAQL": [4.698, 6.241, 5.676, 8.589, 4.954, 4.975, 9.023, 7.291],
    "VDN": [3.958, 5.687, 5.444, 4.647, 4.780, 4.432, 8.552, 8.023],
    "SADN": [3.874, 5.213, 4.837, 7.852, 4.793, 4.060, 7.891, 4.249],
    "ACE": [4.063, 5.751, 5.490, 4.650, 4.791, 4.447, 8.387, 4.477],
}


def means_by_seed(series):
    """Of the lowest IGD × 100, over the problems."""
    means = {}
    for seed, run in series.episodes.items():
        problems = [igds for split in run.values() for igds in split["best_igd"].values()]
        means[seed] = 100 * np.mean([np.mean(igds) for igds in problems])
    return means


def paired_difference(series, constant):
    own = means_by_seed(series)
    others = means_by_seed(constant)
    if series is constant or own.keys() != others.keys():
        return ""
    differences = np.array([own[seed] - others[seed] for seed in own])
    low, high = mean_interval(differences)
    return f"{differences.mean():.2f} [{low:.2f}, {high:.2f}]"


def all_rows(results):
    table = [["IGD × 100", *PROBLEMS, "Mean", "− best static [95% CI]", "Medians", "Last"]]
    (constant,) = (s for s in results.series.values() if s.label == "best static")
    for name, values in PUBLISHED.items():
        cells = [f"{value:.2f}" for value in (*values, np.mean(values))]
        table.append([f"Published: {name}", *cells, "", "", ""])
    found = by_instance(results)
    for benchmark, group in results.by_benchmark().items():
        for series in group:
            own = found[(found.benchmark == benchmark) & (found.learner == series.label)]
            own = own.set_index(["figure", "instance"])[["mean", "median"]] * 100
            lowest, options = own.loc["best_igd"].loc[PROBLEMS], series.settings.benchmark.options
            kinds = ["held"] * ("state" in options) + ["wide"] * ("actions" in options)
            table.append(
                [
                    ", ".join([series.label, *kinds]),
                    *(f"{value:.2f}" for value in (*lowest["mean"], lowest["mean"].mean())),
                    paired_difference(series, constant),
                    f"{lowest['median'].mean():.2f}",
                    f"{own.loc['igd']['mean'].mean():.2f}",
                ]
            )
    return table


def rows(results):
    """Of the problems it keeps DTLZ4, where the methods differ most."""
    table = all_rows(results)
    kept = [i for i, name in enumerate(table[0]) if name == "DTLZ4" or name not in PROBLEMS]
    return [[row[i] for i in kept] for row in table]


if __name__ == "__main__":
    results = read_results(sys.argv[1:] or ["moead"])
    print(markdown(rows(results)), markdown(all_rows(results)), sep="\n\n")
