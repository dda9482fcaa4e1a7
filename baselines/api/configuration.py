"""`configure_program`: all that `candid configure` does."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

from baselines.acband import Scenario, Trial, read_instance_list, read_scenario, read_space
from baselines.acband.core.journal import recorded_settings
from baselines.acband.core.validation import Scores
from baselines.acband.programs.program import ProgramSearch
from baselines.acband.programs.scenario import default_of
from baselines.acband.programs.scenario_files.configurations import read_configurations
from baselines.executors import Threads, open_executor
from baselines.reporting.configuration import (
    ConfiguredProgram,
    write_configuration,
    write_validation,
)

OnRun = Callable[[Trial, Any], None]


def make_scenario(scenario: Scenario | str | Path | None = None, **fields: Any) -> Scenario:
    """Read a scenario, and put the given fields on top. Files among those are read too."""
    given = {name: value for name, value in fields.items() if value is not None}
    readers = {
        "space": read_space,
        "instances": read_instance_list,
        "test_instances": read_instance_list,
    }
    for name, read in readers.items():
        if isinstance(given.get(name), str | Path):
            given[name] = read(given[name])
    if isinstance(given.get("test_instances"), Mapping):
        given["test_instances"] = {
            name: read_instance_list(each) if isinstance(each, str | Path) else each
            for name, each in given["test_instances"].items()
        }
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
) -> ConfiguredProgram:
    """Configure a program, and write the result into `out`. The same call again carries on.

    Args:
        scenario: A `Scenario`, or the file of one for irace or SMAC.
        explain: Also measure earlier leaders, and an ablation from the default. These runs are
            on the test instances, and come on top of the budget.
        accept_changes: Go on in `out` although the program has changed, or instances were edited
            or added.
        on_plan: Sees the search once it is checked, before any run.
        on_run: Sees each trial and its cost.
        fields: Those of `Scenario`, such as `command`, `space`, `instances` and `runs`. A space,
            instances and initial configurations may be given as files. `test_instances` may map
            names to several sets.
    """
    folder = Path(out).expanduser()
    program = ProgramSearch(make_scenario(scenario, **fields), folder, accept_changes)
    on_plan(program)
    with open_executor(program.scenario.workers, scheduler, Threads) as pool:
        found = program.run(pool, on_run, explain)
    write_configuration(found, program, folder)
    return ConfiguredProgram(**vars(found), program=program)


def scenario_to_validate(scenario: Scenario, initial: Sequence[Path]) -> Scenario:
    """Complete a scenario that has no budget, and so may not show its objective.

    An `incumbent.json` among the `initial` files is judged by the objective of its own search.
    """
    if scenario.runs or scenario.seconds:
        return scenario
    searches = (recorded_settings(file.with_name("journal.jsonl")) for file in initial)
    objectives = {settings.get("objective") for settings in searches if settings}
    objective = scenario.objective or (objectives.pop() if len(objectives) == 1 else None)
    if objective is None and scenario.cutoff:
        raise ValueError(
            "to validate, say what to compare: --objective runtime or --objective quality"
        )
    return replace(scenario, runs=1, objective=objective or "quality")


def validate_program(
    program: ProgramSearch, out: Path, scheduler: str | None, on_run: OnRun
) -> dict[str, Scores]:
    """Measure the default and the scenario's `initial` configurations, without a search."""
    scenario = program.scenario
    named = {
        f"configuration {number}": default_of(scenario.space, each)
        for number, each in enumerate(scenario.initial, start=1)
    }
    with open_executor(scenario.workers, scheduler, Threads) as pool:
        scores = program.validate({"default": program.default, **named}, pool, on_run)
    write_validation(scores, program, out)
    return scores
