"""`configure_program`: all that `candid configure` does."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import replace
from pathlib import Path
from typing import Any

from baselines.acband import Scenario, Trial, read_instance_list, read_scenario, read_space
from baselines.acband.programs.program import ProgramResult, ProgramSearch
from baselines.acband.programs.scenario import default_of
from baselines.acband.programs.scenario_files.configurations import read_configurations
from baselines.acband.programs.validation import TestScore
from baselines.executors import Threads, open_executor
from baselines.reporting.configuration import write_configuration, write_validation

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
    changes = given.pop("default", {})
    if isinstance(scenario, Scenario):
        made = replace(scenario, **given)
    elif scenario is not None:
        made = read_scenario(scenario, **given)
    elif missing := sorted({"command", "space", "instances"} - given.keys()):
        raise ValueError(f"give --{missing[0]}, or a --scenario")
    else:
        made = Scenario(**given)
    starts = [*made.initial]
    for each in initial:
        starts += (
            read_configurations(Path(each), made.space) if isinstance(each, str | Path) else [each]
        )
    return replace(made, default={**made.default, **changes}, initial=starts)


def configure_program(
    scenario: Scenario | str | Path | None = None,
    *,
    out: str | Path,
    scheduler: str | None = None,
    explain: bool = False,
    accept_changes: bool = False,
    on_plan: Callable[[ProgramSearch], None] = lambda _: None,
    on_run: OnRun = lambda *_: None,
    **fields: Any,
) -> ProgramResult:
    """Configure a program, and write the result into `out`. The same call again carries on.

    Args:
        scenario: A `Scenario`, or the file of one for irace or SMAC.
        explain: Also measure earlier leaders, and an ablation from the default. These runs are
            on the test instances, and come on top of the budget.
        accept_changes: Go on in `out` although the program or an instance has changed.
        on_plan: Sees the search once it is checked, before any run.
        on_run: Sees each trial and its cost.
        fields: Those of `Scenario`, such as `command`, `space`, `instances` and `runs`. A space,
            instances and initial configurations may be given as files.
    """
    folder = Path(out).expanduser()
    program = ProgramSearch(make_scenario(scenario, **fields), folder, accept_changes)
    on_plan(program)
    with open_executor(program.scenario.workers, scheduler, Threads) as pool:
        found = program.run(pool, on_run, explain)
    write_configuration(found, program, folder)
    return found


def validate_program(
    program: ProgramSearch, out: Path, scheduler: str | None, on_run: OnRun
) -> dict[str, TestScore]:
    """The default and the scenario's `initial` configurations, without a search."""
    scenario = program.scenario
    named = {
        f"configuration {number}": default_of(scenario.space, each)
        for number, each in enumerate(scenario.initial, start=1)
    }
    with open_executor(scenario.workers, scheduler, Threads) as pool:
        scores = program.validate({"default": program.default, **named}, pool, on_run)
    write_validation(scores, program, out)
    return scores
