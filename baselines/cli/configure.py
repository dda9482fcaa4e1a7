"""`candid configure`"""

import shlex
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer
from typer import Option

from baselines.cli import options as o
from baselines.cli.console import progress_bar, show_table

if TYPE_CHECKING:
    from baselines.acband.programs.program import Program, ProgramResult

_FAILURES_SHOWN = 3
_SCENARIO_FIELDS = (
    *("command", "space", "instances", "test_instances", "seconds", "runs", "objective", "cutoff"),
    *("memory", "penalty", "switch", "repeats", "seed", "workers", "method", "protocol", "initial"),
)


def configure(
    out: o.Out,
    command: Annotated[
        str | None,
        Option(help="With {instance}, {seed}, {cutoff}, {parameters}, or a parameter's {name}."),
    ] = None,
    space: o.Space = None,
    instances: Annotated[
        Path | None,
        Option(
            help="A folder, a pattern, or a file with one instance a line and # comments. Its "
            "paths start from its folder or the working one."
        ),
    ] = None,
    scenario: Annotated[
        Path | None,
        Option(help="A scenario file of irace, SMAC or AClib. Other flags win over it."),
    ] = None,
    test_instances: Annotated[
        Path | None, Option(help="Compare with the default on these.")
    ] = None,
    seconds: Annotated[
        float | None, Option(help="The budget for runtime: all runs' seconds, but the test runs'.")
    ] = None,
    runs: Annotated[
        int | None, Option(min=1, help="The budget in runs: for a quality, unless --objective.")
    ] = None,
    objective: Annotated[
        str | None, Option(help="runtime or quality; lower is better.  [default: by the budget]")
    ] = None,
    cutoff: Annotated[
        float | None, Option(help="The wall-clock seconds that one run may take.")
    ] = None,
    memory: Annotated[
        float | None,
        Option(help="Resident megabytes for a run and its children, checked every 0.25 s."),
    ] = None,
    penalty: Annotated[
        float | None,
        Option(
            min=1,
            help="A timeout, and a crash under --seconds, counts this many cutoffs.  [default: 10]",
        ),
    ] = None,
    cpu_time: Annotated[bool, Option("--cpu-time", help="Measure and cap CPU time.")] = False,
    protocol: Annotated[
        str | None,
        Option(
            help="How it reports: smac, smac3, irace, number, labelled or exit.  [default: auto]"
        ),
    ] = None,
    switch: Annotated[
        str | None, Option(help="How {parameters} writes one.  [default: --{name}={value}]")
    ] = None,
    default: Annotated[
        list[str] | None, Option(metavar="NAME=VALUE", help="Change the space's default.")
    ] = None,
    initial: Annotated[
        list[Path] | None,
        Option(
            help="Configurations to begin with: irace's table, or an incumbent.json. Repeatable."
        ),
    ] = None,
    success_codes: Annotated[
        str | None, Option(help="The exit statuses of success.  [default: 0,10,20]")
    ] = None,
    deterministic: Annotated[
        bool, Option("--deterministic", help="No configuration runs twice on one instance.")
    ] = False,
    method: o.SearchMethod = None,
    repeats: Annotated[
        int | None, Option(min=1, help="For the guided method: instances for each configuration.")
    ] = None,
    explain: Annotated[
        bool,
        Option(
            "--explain",
            help="Also measure earlier leaders, and the path from the default to the incumbent, "
            "one parameter at a time. These runs come on top of the budget.",
        ),
    ] = False,
    validate: Annotated[
        bool,
        Option("--validate", help="Only compare the --initial configurations with the default."),
    ] = False,
    seed: Annotated[int | None, Option(min=0, help="Seeds the search.  [default: 0]")] = None,
    workers: o.Workers = None,
    scheduler: o.Scheduler = None,
) -> None:
    """Configure any program: find the parameters with the lowest runtime or cost."""
    flags = dict(locals())
    from baselines.acband import AbortError, Failed
    from baselines.acband.programs.program import DefaultFailedError, Program
    from baselines.api import configuration
    from baselines.reporting.configuration import cost_name, scores_table

    codes = o.numbers("--success-codes", success_codes)
    made = configuration.make_scenario(
        scenario,
        **{name: flags[name] for name in _SCENARIO_FIELDS},
        default=dict(text.partition("=")[::2] for text in default or ()),
        success_codes=[codes] if isinstance(codes, int) else codes,
        cpu_time=cpu_time or None,
        deterministic=deterministic or None,
    )
    if validate and not (made.runs or made.seconds):  # It needs no budget.
        made = replace(
            made, runs=1, objective=made.objective or ("runtime" if made.cutoff else "quality")
        )
    program = Program(made, out)
    failures = []

    def on_run(_: Any, cost: Any) -> None:
        if isinstance(cost, Failed):
            failures.append(cost)
            if len(failures) <= _FAILURES_SHOWN:
                typer.echo(f"Failed: {cost.reason}", err=True)
        update(program.search.spent / program.search.budget.total)

    try:
        with progress_bar("Validating" if validate else "Configuring") as update:
            if validate:
                scores = configuration.validate_program(program, out, scheduler, on_run)
            else:
                found = configuration.run_program(program, out, scheduler, explain, on_run)
            update(1)
    except (AbortError, DefaultFailedError) as error:
        typer.echo(f"Error: {error}", err=True)
        raise typer.Exit(1) from None
    if validate:
        show_table("Validation", scores_table(scores, cost_name(program)))
    else:
        _show(found, program, out)


def _show(found: "ProgramResult", program: "Program", out: Path) -> None:
    from baselines.reporting.configuration import incumbent_arguments, result_tables

    result = found.search
    if caveat := result.caveat():
        typer.echo(f"Warning: {caveat}", err=True)
    if result.incumbent is None:
        raise typer.Exit(1)
    if result.is_flat:
        typer.echo(
            "Warning: all configurations cost the same; do the parameters reach the program?",
            err=True,
        )
    tried = len({trial.arm for trial, _ in result.history})
    typer.echo(
        f"{tried} configurations, {len(result.history)} runs, {result.spent:.0f} "
        f"{program.search.budget.unit} spent by the {result.method} search. {result.guarantee}"
    )
    if result.failures:
        typer.echo(f"{result.failures} runs failed; their output is in {out / 'failures'}.")
    for caption, rows in result_tables(found, program):
        show_table(caption, rows)
    typer.echo(f"Incumbent: {shlex.join(incumbent_arguments(found, program))}")
    if result.accidents or result.interrupted or found.test_accidents:
        raise typer.Exit(1)
