"""The table of docs/tuned.md. Usage: python benchmarks/tuned.py [RESULTS ...]"""

import sys

from baselines.report.markup import markdown
from baselines.report.results import LEARNER_TITLES
from baselines.report.sources import read_results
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


if __name__ == "__main__":
    print(markdown(rows(read_results(sys.argv[1:] or ["tuned"]))))
