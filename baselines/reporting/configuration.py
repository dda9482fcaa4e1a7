"""The files that `candid configure` leaves: its answer, and why to trust it."""

from __future__ import annotations

import math
import shlex
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np
import pandas as pd
from matplotlib.figure import Figure

from baselines.acband import SearchResult
from baselines.acband.core import comparison
from baselines.acband.core.comparison import printable
from baselines.acband.core.validation import Scores, pooled
from baselines.acband.programs.program import ProgramResult, ProgramSearch
from baselines.display import Displayed, Part, Table
from baselines.formats.plain import plain
from baselines.formats.versions import INCUMBENT
from baselines.reporting import markup
from baselines.reporting.page import write_page
from baselines.reporting.searches import MOST_PARAMETERS_SHOWN, draw_search
from baselines.reporting.searches.parameters import draw_bars
from baselines.reporting.searches.progress import draw_progress
from baselines.reporting.searches.view import SearchView
from baselines.reporting.style import COLOURS, drawing


@dataclass(frozen=True, repr=False)
class ConfiguredProgram(Displayed, ProgramResult):
    """What `configure_program` found. It displays as the verdict, a table and a figure."""

    program: ProgramSearch = field(kw_only=True)

    def _parts(self) -> Iterator[Part]:
        yield from verdict(self, self.program)
        if self.search.incumbent is not None:
            yield f"Incumbent: {shlex.join(incumbent_arguments(self, self.program))}"
        yield from _test_tables(self.test_sets, cost_name(self.program))[-1:]

    def _figures(self) -> Iterator[Figure]:
        if self.test_sets:
            yield draw_instances(self.test_sets)
        elif self.search.incumbent is not None:
            yield draw_progress(_view(self.search, self.program))


def cost_name(program: ProgramSearch) -> str:
    command = program.command
    return f"PAR{command.penalty:g}, s" if command.objective == "runtime" else "mean cost"


def verdict(found: ProgramResult, program: ProgramSearch) -> list[str]:
    """Write the sentences that the terminal, the page and a notebook all give."""
    result = found.search
    tried = len({trial.arm for trial, _ in result.history})
    spent = f"{len(result.history)} runs"
    if program.search.budget.unit != "runs":
        spent += f" and {result.spent:.0f} {program.search.budget.unit}"
    lines = []
    if found.test_sets:
        lines = comparison.findings(found.test_sets, "incumbent", "The incumbent")
    elif result.incumbent is not None:
        lines = ["There are no test instances, so the incumbent was not measured afresh."]
    search = f"The {result.method} search tried {tried} configurations in {spent}."
    lines += [*result.remarks(), f"{search} {result.guarantee}".strip()]
    return list(map(printable, lines))


def validation_verdict(test_sets: Mapping[str, Scores]) -> list[str]:
    _, *names = next(iter(test_sets.values()))
    return [line for name in names for line in comparison.findings(test_sets, name, name.title())]


def validation_tables(test_sets: Mapping[str, Scores], program: ProgramSearch) -> list[Table]:
    return _test_tables(test_sets, cost_name(program), "test" if program.test_sets else "training")


def _test_tables(test_sets: Mapping[str, Scores], cost: str, kind: str = "test") -> list[Table]:
    """Tabulate all instances together, and then each configuration by set and family."""
    if not test_sets:
        return []
    groups = comparison.groups_of(test_sets)
    scores = groups[0].scores
    caption = f"On {len(scores['default'].instances)} {kind} instances"
    others = list(scores)[1:] if len(groups) > 1 else []
    by_set = [comparison.sets_table(groups, name) for name in others]
    return [comparison.scores_table(caption, scores, cost), *by_set]


def result_tables(found: ProgramResult, program: ProgramSearch) -> list[Table]:
    cost = cost_name(program)
    tests = sum(map(len, program.test_sets.values()))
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
        tables.append(Table(caption, [["parameter", "share", "default", "incumbent"], *rows]))
    explained = {
        f"The leader after so many {unit}, on {where}": found.trajectory,
        f"From the default to the incumbent, one change after another, on {where}": found.ablation,
    }
    tables += [
        comparison.scores_table(text, each, cost) for text, each in explained.items() if each
    ]
    return tables + _test_tables(found.test_sets, cost)


def _sections(tables: list[Table]) -> Iterator[str]:
    for table in tables:
        yield markup.heading(table.caption)
        yield markup.markdown([list(map(str, row)) for row in table.rows])


def _costs(scores: Scores) -> pd.DataFrame:
    names = list(map(printable, next(iter(scores.values())).instances))
    costs = {str(name): score.costs for name, score in scores.items()}
    return pd.DataFrame({"instance": names, **costs})


def _write_sets(path: Path, test_sets: Mapping[str, Scores]) -> None:
    """Write each instance's costs, and beside that file the comparisons by set and family."""
    table = _costs(pooled(test_sets.values()))
    if len(test_sets) > 1:
        table["set"] = [name for name, s in test_sets.items() for _ in s["default"].instances]
    markup.write_csv(path, table)
    rows = []
    for group in comparison.groups_of(test_sets):
        for name in list(group.scores)[1:]:
            compared = group.comparison(name)
            facts = dict(vars(compared))
            facts["low"], facts["high"] = facts.pop("interval")
            names = {"set": group.name, "configuration": name}
            rows.append({**names, **facts, "verdict": compared.verdict})
    markup.write_csv(path.with_name(f"{path.stem}_sets.csv"), pd.DataFrame(rows))


def draw_instances(test_sets: Mapping[str, Scores], *paths: Path) -> Figure:
    """Plot the incumbent's cost against the default's, with a point for each instance."""
    groups = comparison.groups_of(test_sets)
    sets = dict(test_sets)
    families = {group.name: group.scores for group in groups if group.is_family}
    everything = groups[0].scores
    covered = sum(len(scores["default"].instances) for scores in families.values())
    if covered == len(everything["default"].instances) and len(families) <= len(COLOURS):
        sets = families
    costs = np.array([everything["default"].costs, everything["incumbent"].costs])
    costs = costs[:, ~np.isnan(costs).any(axis=0)]
    with drawing((5.6, 4.2), *paths) as figure:
        axes = figure.subplots()
        points = [
            axes.plot(scores["default"].costs, scores["incumbent"].costs, "o", ms=4, alpha=0.7)[0]
            for scores in sets.values()
        ]
        if costs.size:
            ends = [costs.min(), costs.max()]
            axes.plot(ends, ends, color="black", lw=0.8, zorder=0)
            if 0 < 20 * ends[0] < ends[1]:
                axes.set(xscale="log", yscale="log")
        axes.set(xlabel="the default's cost", ylabel="the incumbent's cost")
        axes.set(title="Below the line, the incumbent is better")
        if len(sets) > 1:
            figure.legend(points, list(map(printable, sets)), loc="outside right center")
    return figure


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
    sections = [markup.heading("Verdict"), markup.bullets(verdict(found, program))]
    if result.incumbent is not None:
        sections += ["The incumbent:", markup.code(shlex.join(incumbent_arguments(found, program)))]
    sections += _sections(result_tables(found, program)[::-1])
    if result.incumbent is not None:
        sections.append(markup.heading("Figures"))
        if found.test_sets:
            _write_sets(out / "test.csv", found.test_sets)
            draw_instances(found.test_sets, out / "test.png")
            caption = "The test instances on which both configurations have a cost."
            sections.append(markup.picture(caption, out / "test.png", out))
        sections += [*draw_search(view, found.importance, out), *_explanation(found, program, out)]
    write_page(out, "Configuration", sections)


def write_validation(test_sets: Mapping[str, Scores], program: ProgramSearch, out: Path) -> None:
    _write_sets(out / "validation.csv", test_sets)
    if not (out / "incumbent.json").exists():  # A search's own page stays.
        tables = _sections(validation_tables(test_sets, program))
        write_page(out, "Validation", [markup.bullets(validation_verdict(test_sets)), *tables])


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


def _explanation(found: ProgramResult, program: ProgramSearch, out: Path) -> Iterator[str]:
    cost = cost_name(program)
    if found.ablation:
        markup.write_csv(out / "ablation.csv", _costs(found.ablation))
        draw_bars({name: s.cost for name, s in found.ablation.items()}, cost, out / "ablation.png")
        yield markup.picture("From the default to the incumbent.", out / "ablation.png", out)
    if found.trajectory:
        with drawing((5.5, 3.4), out / "trajectory.png") as figure:
            axes = figure.subplots()
            axes.plot(list(found.trajectory), [s.cost for s in found.trajectory.values()], "o-")
            axes.set(xlabel=program.search.budget.unit, ylabel=f"the leader's {cost}")
        yield markup.picture("Earlier leaders, measured afresh.", out / "trajectory.png", out)
