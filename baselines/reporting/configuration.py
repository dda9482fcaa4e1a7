"""The files that `candid configure` leaves: its answer, and why to trust it."""

from __future__ import annotations

import math
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from baselines.acband.programs.program import Program, ProgramResult, TestScore
from baselines.formats.files import write_atomically
from baselines.formats.plain import plain
from baselines.formats.versions import INCUMBENT
from baselines.reporting import markup, statistics
from baselines.reporting.markup import Rows
from baselines.reporting.searches import draw_costs, runs_table
from baselines.reporting.style import drawing

_MOST_PARAMETERS_SHOWN = 15


def cost_name(program: Program) -> str:
    command = program.command
    return f"PAR{command.penalty:g}, s" if command.objective == "runtime" else "mean cost"


def paired(score: TestScore, baseline: TestScore) -> tuple[float, float, float]:
    """The mean difference over the instances, and its 95% interval. NaN if a cost is missing."""
    differences = np.subtract(score.costs, baseline.costs)
    return float(differences.mean()), *statistics.mean_interval(differences)


def verdict(score: TestScore, baseline: TestScore) -> str:
    difference, low, high = paired(score, baseline)
    if math.isnan(difference):
        return "no mean: some runs failed"
    if math.isnan(low):
        return "needs more instances"
    return "better" if high < 0 else "worse" if low > 0 else "no clear difference"


def scores_table(scores: Mapping[Any, TestScore], cost: str) -> Rows:
    """Each against the first."""
    baseline = next(iter(scores.values()))
    rows = [["", cost, "timeouts", "failures", "minus the first [95% CI]", "verdict"]]
    for place, (name, score) in enumerate(scores.items()):
        difference, low, high = paired(score, baseline)
        interval = "" if math.isnan(low) else f" [{low:.4g}, {high:.4g}]"
        against = [
            "-" if math.isnan(difference) else f"{difference:.4g}{interval}",
            verdict(score, baseline),
        ]
        shown = "-" if math.isnan(score.cost) else f"{score.cost:.4g}"
        label = name if isinstance(name, str) else f"{name:.0f}"
        counts = [str(score.timeouts), str(score.failures)]
        rows.append([label, shown, *counts, *(against if place else ["", ""])])
    return rows


def result_tables(found: ProgramResult, program: Program) -> list[tuple[str, Rows]]:
    cost = cost_name(program)
    tests = len(program.test_instances)
    where = f"{tests} test instances" if tests else "the training instances"
    unit = program.search.budget.unit
    tables = []
    if found.importance:
        incumbent = found.search.incumbent
        default = program.default
        rows = [
            [name, f"{share:.0%}", str(default.get(name, "-")), str(incumbent.get(name, "-"))]
            for name, share in list(found.importance.items())[:_MOST_PARAMETERS_SHOWN]
        ]
        caption = "Which parameters matter, by a model of the runs' order"
        tables.append((caption, [["parameter", "share", "default", "incumbent"], *rows]))
    captions: dict[str, Any] = {
        f"The leader after so many {unit}, on {where}": found.trajectory,
        f"From the default to the incumbent, one change after another, on {where}": found.ablation,
        f"On {where}": found.test,
    }
    return tables + [(text, scores_table(each, cost)) for text, each in captions.items() if each]


def write_scores(path: Path, scores: Mapping[Any, TestScore], instances: Sequence[str]) -> None:
    names = [str(name).encode(errors="backslashreplace").decode() for name in instances]
    costs = {str(name): score.costs for name, score in scores.items()}
    markup.write_csv(path, pd.DataFrame({"instance": names, **costs}))


def incumbent_arguments(found: ProgramResult, program: Program) -> list[str]:
    command = program.command
    return command.arguments(found.search.incumbent, "{instance}", "{seed}", command.cutoff, "{id}")


def write_configuration(found: ProgramResult, program: Program, out: Path) -> None:
    result = found.search
    if result.incumbent is not None:  # First, since nothing else is as dear to lose.
        scores = {name: None if math.isnan(s.cost) else s.cost for name, s in found.test.items()}
        content = {
            "configuration": plain(result.incumbent),
            "command": incumbent_arguments(found, program),
            "test": scores,
            "elites": plain(result.elites),
        }
        INCUMBENT.write(out / "incumbent.json", content)
    name = "AC-Band" if result.method == "guided" else result.method
    markup.write_csv(out / "runs.csv", runs_table({name: result}, "instance"))
    if result.incumbent is None:
        return
    cost = cost_name(program)
    unit = program.search.budget.unit
    screened = "mean capped runtime" if program.command.objective == "runtime" else cost
    draw_costs(result, out / "costs.png", unit, screened, has_default=True)
    pages = ["# Configuration", markup.markdown_text(result.guarantee)]
    for caption, rows in result_tables(found, program):
        pages += [f"## {markup.markdown_text(caption)}", markup.markdown(rows)]
    write_atomically(out / "summary.md", "\n\n".join(pages) + "\n")
    instances = program.test_instances or program.scenario.instances
    if found.test:
        write_scores(out / "test.csv", found.test, instances)
    if found.importance:
        shares = dict(list(found.importance.items())[:_MOST_PARAMETERS_SHOWN])
        _draw_bars(shares, "share of the effects", out / "importance.png")
    if found.ablation:
        write_scores(out / "ablation.csv", found.ablation, instances)
        _draw_bars({name: s.cost for name, s in found.ablation.items()}, cost, out / "ablation.png")
    if found.trajectory:
        with drawing((5.5, 3.4), out / "trajectory.png") as figure:
            axes = figure.subplots()
            axes.plot(list(found.trajectory), [s.cost for s in found.trajectory.values()], "o-")
            axes.set(xlabel=unit, ylabel=f"the leader's {cost}")


def _draw_bars(values: Mapping[str, float], label: str, path: Path) -> None:
    with drawing((5.5, 1 + 0.25 * len(values)), path) as figure:
        axes = figure.subplots()
        axes.barh(
            range(len(values)), list(values.values()), tick_label=[name[:40] for name in values]
        )
        axes.invert_yaxis()
        axes.set(xlabel=label)
