"""`candid configure`"""

import shlex
from contextlib import ExitStack
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer
from typer import Option

from baselines.cli import options as o
from baselines.cli.console import progress_bar, show_plan, show_report, show_table
from baselines.settings.searches import SEARCHES

if TYPE_CHECKING:
    from baselines.acband.programs.program import ProgramResult, ProgramSearch
    from baselines.acband.programs.scenario import Scenario

_FAILURES_SHOWN = 3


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
        list[str] | None,
        Option(
            metavar="[NAME=]PATH",
            help="Compare the incumbent with the default on these. Repeat it for several sets.",
        ),
    ] = None,
    seconds: Annotated[
        float | None, Option(help="The budget in seconds of runs: for runtime, unless --objective.")
    ] = None,
    runs: Annotated[
        int | None, Option(min=1, help="The budget in runs: for a quality, unless --objective.")
    ] = None,
    objective: Annotated[
        str | None,
        Option(
            help="runtime or quality; lower is better.  [default: by the budget]",
            rich_help_panel=o.PROGRAM,
        ),
    ] = None,
    cutoff: Annotated[
        float | None, Option(help="The wall-clock seconds that one run may take.")
    ] = None,
    memory: Annotated[
        float | None,
        Option(
            help="Resident megabytes for a run and its children, checked every 0.25 s.",
            rich_help_panel=o.PROGRAM,
        ),
    ] = None,
    penalty: Annotated[
        float | None,
        Option(
            min=1,
            help="A timeout, and a crash under --seconds, counts this many cutoffs.  [default: 10]",
            rich_help_panel=o.PROGRAM,
        ),
    ] = None,
    cpu_time: Annotated[
        bool, Option("--cpu-time", help="Measure and cap CPU time.", rich_help_panel=o.PROGRAM)
    ] = False,
    protocol: Annotated[
        str | None,
        Option(
            help="How it reports: smac, smac3, irace, number, labelled or exit.  [default: auto]",
            rich_help_panel=o.PROGRAM,
        ),
    ] = None,
    switch: Annotated[
        str | None,
        Option(
            help="How {parameters} writes one.  [default: --{name}={value}]",
            rich_help_panel=o.PROGRAM,
        ),
    ] = None,
    default: Annotated[
        list[str] | None,
        Option(metavar="NAME=VALUE", help="Change the space's default.", rich_help_panel=o.SEARCH),
    ] = None,
    initial: Annotated[
        list[Path] | None,
        Option(
            help="Configurations to begin with: irace's table, or an incumbent.json. Repeatable.",
            rich_help_panel=o.SEARCH,
        ),
    ] = None,
    success_codes: Annotated[
        str | None,
        Option(help="The exit statuses of success.  [default: 0,10,20]", rich_help_panel=o.PROGRAM),
    ] = None,
    deterministic: Annotated[
        bool,
        Option(
            "--deterministic",
            help="No configuration runs twice on one instance.",
            rich_help_panel=o.PROGRAM,
        ),
    ] = False,
    method: Annotated[
        str | None,
        Option(
            help=f"One of {', '.join(SEARCHES)}.  [default: as suits]",
            rich_help_panel=o.SEARCH,
        ),
    ] = None,
    repeats: Annotated[
        int | None,
        Option(
            min=1,
            help="For guided and random: instances for each configuration.",
            rich_help_panel=o.SEARCH,
        ),
    ] = None,
    statistic: Annotated[
        str | None,
        Option(
            help="For random and ac-band: rank by the mean or the median.  [default: mean]",
            rich_help_panel=o.SEARCH,
        ),
    ] = None,
    alpha: o.Alpha = None,
    k: o.K = None,
    n0: o.N0 = None,
    explain: Annotated[
        bool,
        Option(
            "--explain",
            help="Also measure earlier leaders, and the path from the default to the incumbent, "
            "one parameter at a time. These runs come on top of the budget.",
            rich_help_panel=o.SEARCH,
        ),
    ] = False,
    validate: Annotated[
        bool,
        Option(
            "--validate",
            help="Only compare the --initial configurations with the default.",
            rich_help_panel=o.SEARCH,
        ),
    ] = False,
    seed: Annotated[
        int | None, Option(min=0, help="Seeds the search.  [default: 0]", rich_help_panel=o.SEARCH)
    ] = None,
    workers: o.Workers = None,
    scheduler: o.Scheduler = None,
    accept_changes: o.AcceptChanges = False,
) -> None:
    """Configure any program: find the parameters with the lowest runtime or cost."""
    from baselines.acband import AbortError
    from baselines.acband.programs.first_runs import DefaultFailedError
    from baselines.api.configuration import configure_program, make_scenario, scenario_to_validate

    codes = o.numbers("--success-codes", success_codes)
    chosen = make_scenario(
        scenario,
        command=command,
        space=space,
        instances=instances,
        test_instances=o.test_sets(test_instances),
        seconds=seconds,
        runs=runs,
        objective=objective,
        cutoff=cutoff,
        memory=memory,
        penalty=penalty,
        cpu_time=cpu_time or None,
        protocol=protocol,
        switch=switch,
        default=dict(text.partition("=")[::2] for text in default or ()),
        initial=initial,
        success_codes=[codes] if isinstance(codes, int) else codes,
        deterministic=deterministic or None,
        method=method,
        repeats=repeats,
        method_options={"alpha": alpha, "k": k, "n0": o.first_epoch(n0), "statistic": statistic},
        seed=seed,
        workers=workers,
    )
    try:
        if validate:
            _validate(scenario_to_validate(chosen, initial or ()), out, scheduler, accept_changes)
            return
        with ExitStack() as bar:
            watcher = _Watcher(bar, "Configuring")
            found = configure_program(
                chosen,
                out=out,
                scheduler=scheduler,
                explain=explain,
                accept_changes=accept_changes,
                on_plan=watcher.announce,
                on_run=watcher.count,
            )
            watcher.update(1)
    except (AbortError, DefaultFailedError) as error:
        typer.echo(f"Error: {error}", err=True)
        raise typer.Exit(1) from None
    _show(found, watcher.program, out)


class _Watcher:
    """A display of the plan, the first failures, and a bar."""

    def __init__(self, bar: ExitStack, description: str) -> None:
        self._bar = bar
        self._description = description
        self._failures = 0

    def begin(self, program: "ProgramSearch") -> None:
        self.program = program
        self.update = self._bar.enter_context(progress_bar(self._description))

    def announce(self, program: "ProgramSearch") -> None:
        show_plan(program.search.first)
        self.begin(program)

    def count(self, _: Any, cost: Any) -> None:
        if hasattr(cost, "is_timeout"):
            self._failures += 1
            if self._failures <= _FAILURES_SHOWN:
                typer.echo(f"{'Timeout' if cost.is_timeout else 'Failed'}: {cost.reason}", err=True)
        self.update(self.program.search.spent / self.program.search.budget.total)


def _validate(scenario: "Scenario", out: Path, scheduler: str | None, accept_changes: bool) -> None:
    from baselines.acband.programs.program import ProgramSearch
    from baselines.api.configuration import validate_program
    from baselines.reporting.configuration import validation_tables, validation_verdict

    program = ProgramSearch(scenario, out, accept_changes)
    with ExitStack() as bar:
        watcher = _Watcher(bar, "Validating")
        watcher.begin(program)
        scores = validate_program(program, out, scheduler, watcher.count)
        watcher.update(1)
    for table in validation_tables(scores, program):
        show_table(table.caption, table.rows)
    for line in validation_verdict(scores):
        typer.echo(line)


def _show(found: "ProgramResult", program: "ProgramSearch", out: Path) -> None:
    from baselines.reporting.configuration import incumbent_arguments, result_tables, verdict

    result = found.search
    for table in result_tables(found, program):
        show_table(table.caption, table.rows)
    for line in verdict(found, program):
        typer.echo(line, err=result.incumbent is None)
    if result.failures:
        typer.echo(f"The output of the runs without a cost is in {out / 'failures'}.")
    if result.incumbent is None:
        raise typer.Exit(1)
    typer.echo(f"Incumbent: {shlex.join(incumbent_arguments(found, program))}")
    show_report(out)
    if result.accidents or result.interrupted or found.test_accidents:
        raise typer.Exit(1)
