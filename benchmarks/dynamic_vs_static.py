"""The table of docs/static.md. Usage: python benchmarks/dynamic_vs_static.py [DIR]"""

import sys

from baselines.report import comparisons
from baselines.report.markup import markdown
from baselines.report.sources import read_results
from baselines.report.tables import number

METHODS = ("random", "static", "IQL", "SAQL")


def table(source: str = "dynamic-vs-static") -> str:
    results = read_results([source])
    verdicts = comparisons.versus_static(results).set_index(["benchmark", "learner"])
    groups = results.by_benchmark()
    rows = [["Benchmark", "Steps", *METHODS, "SAQL − static [95% CI]", "SAQL", "IQL"]]
    for panel in results.figures["dynamic-vs-static"]["panels"]:
        name = panel["benchmark"]
        series = {each.label: each for each in groups[name]}
        means = [number(series[m].finals(series[m].splits[0]).mean()) for m in METHODS]
        saql, iql = (verdicts.loc[name, learner] for learner in ("SAQL", "IQL"))
        difference = f"{number(saql.difference)} [{number(saql.low)}, {number(saql.high)}]"
        steps = f"{series['SAQL'].settings.steps:,}"
        rows.append([name, steps, *means, difference, saql.verdict, iql.verdict])
    return markdown(rows)


if __name__ == "__main__":
    print(table(*sys.argv[1:]))
