"""Set runs of the paper's studies beside the returns in the paper's figures.

python benchmarks/reproduction.py [DIR...] [--figure FILE]
"""

from __future__ import annotations

import argparse
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from baselines import make_settings
from baselines.reporting.markup import markdown
from baselines.reporting.results import FINISHED, LEARNER_TITLES, Results, title
from baselines.reporting.sources import read_results
from baselines.reporting.style import COLOURS, drawing

TOLERANCE = 0.25
FINAL_EPISODE = 10_000


def _our_point(results: Results, point: dict[str, Any]) -> dict[str, Any]:
    keys = ("dim", "n_actions", "importance_decay")
    benchmark = {"name": point["benchmark"], **{k: point[k] for k in keys if pd.notna(point[k])}}
    settings = make_settings(point["learner"], benchmark, order=point["order"])
    values = recent = pd.Series(dtype=float)
    if series := results.series.get(settings.id):
        rows = series.frame()
        rows = rows[rows.seed.isin(series.seeds(FINISHED)) & (rows.split == point["split"])]
        values = rows[rows.episode == point["episode"]].mean_return
        recent = rows[rows.episode <= point["episode"]].groupby("seed").tail(10).mean_return
    ours = {"seeds": len(values), "ours": values.mean(), "se": values.sem()}
    return {**point, **ours, "recent": recent.mean(), "setting": settings.benchmark.label}


def compare(results: Results) -> pd.DataFrame:
    """One row for each point of the paper's curves. One that several figures show counts once."""
    paper = pd.read_csv(Path(__file__).with_name("paper_returns.csv"), comment="#")
    paper = paper.drop_duplicates(paper.columns.difference(["figure", "paper"]))
    table = pd.DataFrame(_our_point(results, point) for point in paper.to_dict("records"))
    table["difference"] = table.ours - table.paper
    table["agrees"] = table.difference.abs() <= np.fmax(TOLERANCE, 2 * table.se)
    return table


def final_rows(table: pd.DataFrame) -> list[list[str]]:
    rows = [
        ["Figure", "Benchmark", "Learner", "Seeds", "Last 10", "Ours ± se", "Paper", "Difference"]
    ]
    for point in table[table.episode == FINAL_EPISODE].itertuples():
        setting = point.setting + ("" if point.split == "test" else f", {point.split} set")
        learner = title(point.learner) + ("" if point.order == "given" else f", {point.order}")
        final = f"{point.ours:.2f} ± {point.se:.2f}".removesuffix(" ± nan")
        ours = [str(point.seeds), f"{point.recent:.2f}", final]
        difference = f"{round(point.difference, 2) + 0:+.2f}" + ("" if point.agrees else " †")
        if not point.seeds:
            ours, difference = ["", "", "not run"], ""
        rows.append([str(point.figure), setting, learner, *ours, f"{point.paper:.2f}", difference])
    return rows


def short_rows(table: pd.DataFrame) -> list[list[str]]:
    """A row for each setting, with our final return and then the paper's for each learner."""
    learners = ["ddqn", "iql", "saql", "simsdqn"]
    rows = [["Figure", "Benchmark", *map(title, learners)]]
    finals = table[(table.episode == FINAL_EPISODE) & (table.seeds > 0)]
    settings = finals.groupby(["figure", "setting", "split", "order"], sort=False)
    for (figure, setting, split, order), points in settings:
        cells = {p.learner: f"{p.ours:.2f} ({p.paper:.2f})" for p in points.itertuples()}
        notes = [note for note in (split, order) if note not in ("test", "given")]
        name = ", ".join([setting, *notes])
        rows.append([str(figure), name, *(cells.get(learner, "") for learner in learners)])
    return rows


def draw(table: pd.DataFrame, path: Path) -> None:
    episodes = table.groupby("episode")
    with drawing((2.6 * len(episodes) + 1, 2.9), path) as figure:
        panels = figure.subplots(1, len(episodes), sharex=True, sharey=True)
        for axes, (episode, points) in zip(panels, episodes, strict=True):
            axes.axhspan(-TOLERANCE, TOLERANCE, color="0.92", label=f"± {TOLERANCE}")
            for learner, own in points.groupby("learner"):
                colour = COLOURS[list(LEARNER_TITLES).index(learner)]
                look = {"fmt": "o", "ms": 3, "lw": 0.8, "color": colour, "label": title(learner)}
                axes.errorbar(own.paper, own.difference, 2 * own.se, **look)
            axes.set(title=f"{episode:,} episodes", xlabel="the paper's return")
        panels[0].set_ylabel("ours − the paper's, ± 2 se")
        figure.legend(*panels[-1].get_legend_handles_labels(), loc="outside right center")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("sources", nargs="*", default=["paper"], help="by default, our own runs")
    parser.add_argument("--figure", type=Path, help="draw the differences along the curves")
    arguments = parser.parse_args()
    table = compare(read_results(arguments.sources))
    print(markdown(short_rows(table)), markdown(final_rows(table)), sep="\n\n", end="\n\n")
    for episode, points in table[table.seeds > 0].groupby("episode"):
        print(
            f"After {episode:,} episodes {points.agrees.sum()} of {len(points)} agree; "
            f"the mean difference is {points.difference.mean():+.2f}."
        )
    if arguments.figure:
        draw(table, arguments.figure)


if __name__ == "__main__":
    main()
