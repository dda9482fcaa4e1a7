"""The files that `candid configure` leaves: its answer, and why to trust it."""

from __future__ import annotations

import math
import shlex
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from baselines.acband import SearchResult
from baselines.acband.programs.program import ProgramResult, ProgramSearch
from baselines.acband.programs.validation import TestScore
from baselines.formats.plain import plain
from baselines.formats.versions import INCUMBENT
from baselines.reporting import markup, statistics
from baselines.reporting.markup import Rows
from baselines.reporting.page import write_page
from baselines.reporting.searches import MOST_PARAMETERS_SHOWN, draw_search
from baselines.reporting.searches.parameters import draw_bars
from baselines.reporting.searches.view import SearchView
from baselines.reporting.style import drawing


def cost_name(program: ProgramSearch) -> str:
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
    if high < 0:
        return "better"
    return "worse" if low > 0 else "no clear difference"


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


def result_tables(found: ProgramResult, program: ProgramSearch) -> list[tuple[str, Rows]]:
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
            for name, share in list(found.importance.items())[:MOST_PARAMETERS_SHOWN]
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


def incumbent_arguments(found: ProgramResult, program: ProgramSearch) -> list[str]:
    command = program.command
    return command.arguments(found.search.incumbent, "{instance}", "{seed}", command.cutoff, "{id}")


def write_configuration(found: ProgramResult, program: ProgramSearch, out: Path) -> None:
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
    if not result.history:
        return
    view = _view(result, program)
    markup.write_csv(out / "runs.csv", view.table("instance"))
    sections = [markup.heading("Verdict"), markup.bullets(_in_words(found, program))]
    if result.incumbent is not None:
        sections += ["The incumbent:", markup.code(shlex.join(incumbent_arguments(found, program)))]
        sections += [markup.heading("Figures"), *draw_search(view, found.importance, out)]
        sections += _explanation(found, program, out)
    for caption, rows in result_tables(found, program):
        sections += [markup.heading(caption), markup.markdown(rows)]
    if found.test:
        write_scores(out / "test.csv", found.test, program.test_instances)
    write_page(out, "Configuration", sections)


def write_validation(scores: Mapping[str, TestScore], program: ProgramSearch, out: Path) -> None:
    write_scores(
        out / "validation.csv", scores, program.test_instances or program.scenario.instances
    )
    if not (out / "incumbent.json").exists():  # A search's own page stays.
        write_page(out, "Validation", [markup.markdown(scores_table(scores, cost_name(program)))])


def _view(result: SearchResult, program: ProgramSearch) -> SearchView:
    is_tournament = result.method == "ac-band"
    return SearchView(
        "AC-Band" if is_tournament else result.method,
        result,
        program.scenario.space,
        program.search.budget,
        objective="seconds" if program.command.objective == "runtime" else "cost",
        default="default",
        is_tournament=is_tournament,
        is_race=is_tournament and program.search.budget.is_timed,
    )


def what_was_spent(result: SearchResult, program: ProgramSearch) -> str:
    tried = len({trial.arm for trial, _ in result.history})
    spent = f"{len(result.history)} runs"
    if program.search.budget.unit != "runs":
        spent += f" and {result.spent:.0f} {program.search.budget.unit}"
    return f"The {result.method} search tried {tried} configurations in {spent}. {result.guarantee}"


def _in_words(found: ProgramResult, program: ProgramSearch) -> list[str]:
    lines = []
    if found.test:
        default = found.test["default"]
        incumbent = found.test["incumbent"]
        lines.append(
            f"The incumbent against the default, on {len(default.costs)} test instances: "
            f"{verdict(incumbent, default)}. The cost is {incumbent.cost:.4g} "
            f"against {default.cost:.4g} ({cost_name(program)})."
        )
    elif found.search.incumbent is not None:
        lines.append("There are no test instances, so the incumbent was not measured afresh.")
    return [*lines, *filter(None, [found.search.caveat()]), what_was_spent(found.search, program)]


def _explanation(found: ProgramResult, program: ProgramSearch, out: Path) -> Iterator[str]:
    cost = cost_name(program)
    if found.ablation:
        instances = program.test_instances or program.scenario.instances
        write_scores(out / "ablation.csv", found.ablation, instances)
        draw_bars({name: s.cost for name, s in found.ablation.items()}, cost, out / "ablation.png")
        yield markup.picture("From the default to the incumbent.", out / "ablation.png", out)
    if found.trajectory:
        with drawing((5.5, 3.4), out / "trajectory.png") as figure:
            axes = figure.subplots()
            axes.plot(list(found.trajectory), [s.cost for s in found.trajectory.values()], "o-")
            axes.set(xlabel=program.search.budget.unit, ylabel=f"the leader's {cost}")
        yield markup.picture("Earlier leaders, measured afresh.", out / "trajectory.png", out)
