"""The table and the figure of docs/tuned.md."""

import argparse
from pathlib import Path

from baselines.reporting.curves import draw_curves
from baselines.reporting.markup import markdown
from baselines.reporting.results import LEARNER_TITLES
from baselines.reporting.sources import read_results
from baselines.settings.config import as_benchmark

COLUMNS = {
    "5D": {},
    "10D": {"dim": 10},
    "20D": {"dim": 20},
    "10 actions": {"n_actions": 10},
    "λ = 0.7": {"importance_decay": 0.7},
    "Sigmoid": "sigmoid",
}


def rows(results):
    groups = [results.by_benchmark()[as_benchmark(each).label] for each in COLUMNS.values()]

    def cell(group, learner):
        for series in (s for s in group if s.settings.learner == learner):
            finals = series.finals("test")
            return f"{finals.mean():.2f} ± {finals.std(ddof=1):.2f}" + "*" * (len(finals) < 5)
        return ""

    table = [[title, *(cell(g, name) for g in groups)] for name, title in LEARNER_TITLES.items()]
    optima = [f"{group[0].references['test']['optimal']:.2f}" for group in groups]
    return [["Learner", *COLUMNS], *(row for row in table if any(row[1:])), ["Optimum", *optima]]


def draw(results, path):
    labels = [as_benchmark(COLUMNS[name]).label for name in ("5D", "10D", "Sigmoid")]
    draw_curves([(label, results.by_benchmark()[label], []) for label in labels], path)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("sources", nargs="*", default=["tuned"], help="by default, our own runs")
    parser.add_argument("--figure", type=Path)
    arguments = parser.parse_args()
    results = read_results(arguments.sources)
    print(markdown(rows(results)))
    if arguments.figure:
        draw(results, arguments.figure)
