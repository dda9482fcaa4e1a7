"""`configure_program`: all that `candid configure` does."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import replace
from pathlib import Path
from typing import Any

from baselines.acband import Scenario, Trial, read_instance_list, read_scenario, read_space
from baselines.acband.programs.program import Program, ProgramResult, TestScore
from baselines.acband.programs.scenario import default_of
from baselines.acband.programs.scenario_files import read_configurations
from baselines.executors import Dask, Executor, Threads
from baselines.reporting.configuration import write_configuration, write_scores

OnRun = Callable[[Trial, Any], None]


def make_scenario(scenario: Scenario | str | Path | None = None, **fields: Any) -> Scenario:
    """A scenario or its file, with the given fields on top. Files among those are read."""
    given = {name: value for name, value in fields.items() if value is not None}
    readers = {
        "space": read_space,
        "instances": read_instance_list,
        "test_instances": read_instance_list,
    }
    for name, read in readers.items():
        if isinstance(given.get(name), str | Path):
            given[name] = read(given[name])
    if given.keys() & {"runs", "seconds"}:
        given = {"runs": None, "seconds": None, **given}
    initial = given.pop("initial", ())
    if scenario is None:
        for name in sorted({"command", "space", "instances"} - given.keys()):
            raise ValueError(f"give --{name}, or a --scenario")
        made = Scenario(**given)
    else:
        known = scenario if isinstance(scenario, Scenario) else read_scenario(scenario)
        made = replace(known, **{**given, "default": {**known.default, **given.get("default", {})}})
    starts = [*made.initial]
    for each in initial:
        starts += (
            read_configurations(Path(each), made.space) if isinstance(each, str | Path) else [each]
        )
    return replace(made, initial=starts)


def _pool(scenario: Scenario, scheduler: str | None) -> Executor:
    return Dask(scheduler, scenario.workers) if scheduler else Threads(scenario.workers)


def run_program(
    program: Program, out: Path, scheduler: str | None, explain: bool, on_run: OnRun
) -> ProgramResult:
    with _pool(program.scenario, scheduler) as pool:
        found = program.run(pool, on_run, explain)
    write_configuration(found, program, out)
    return found


def validate_program(
    program: Program, out: Path, scheduler: str | None, on_run: OnRun
) -> dict[str, TestScore]:
    """The default and the scenario's `initial` configurations, without a search."""
    scenario = program.scenario
    named = {
        f"configuration {n}": default_of(scenario.space, each)
        for n, each in enumerate(scenario.initial, start=1)
    }
    with _pool(scenario, scheduler) as pool:
        scores = program.validate({"default": program.default, **named}, pool, on_run)
    write_scores(out / "validation.csv", scores, program.test_instances or scenario.instances)
    return scores


def configure_program(
    scenario: Scenario | str | Path | None = None,
    *,
    out: str | Path,
    scheduler: str | None = None,
    explain: bool = False,
    on_run: OnRun = lambda *_: None,
    **fields: Any,
) -> ProgramResult:
    """Configure a program, and write the result into `out`. The same call again carries on.

    Args:
        scenario: A `Scenario`, or the file of one for irace or SMAC.
        explain: Also measure earlier leaders, and an ablation from the default. These runs are
            on the test instances, and come on top of the budget.
        on_run: Sees each trial and its cost.
        fields: Those of `Scenario`, such as `command`, `space`, `instances` and `runs`. A space,
            instances and initial configurations may be given as files.
    """
    folder = Path(out).expanduser()
    program = Program(make_scenario(scenario, **fields), folder)
    return run_program(program, folder, scheduler, explain, on_run)
