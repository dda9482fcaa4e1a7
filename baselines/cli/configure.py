"""`candid configure`"""

import shlex
from contextlib import ExitStack
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer
from typer import Option

from baselines.cli import options as o
from baselines.cli.console import progress_bar, show_plan, show_report, show_table

if TYPE_CHECKING:
    from baselines.acband.programs.program import ProgramResult, ProgramSearch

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
        float | None, Option(help="The budget in seconds of runs: for runtime, unless --objective.")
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
    method: Annotated[
        str | None,
        Option(help="anytime, guided, ac-band, random, hyperband or coup.  [default: as suits]"),
    ] = None,
    repeats: Annotated[
        int | None, Option(min=1, help="For guided and random: instances for each configuration.")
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
        ),
    ] = False,
    validate: Annotated[
        bool,
        Option("--validate", help="Only compare the --initial configurations with the default."),
    ] = False,
    seed: Annotated[int | None, Option(min=0, help="Seeds the search.  [default: 0]")] = None,
    workers: o.Workers = None,
    scheduler: o.Scheduler = None,
    accept_changes: o.AcceptChanges = False,
) -> None:
    """Configure any program: find the parameters with the lowest runtime or cost."""
    flags = dict(locals())
    from baselines.acband import AbortError
    from baselines.acband.programs.validation import DefaultFailedError
    from baselines.api.configuration import configure_program

    codes = o.numbers("--success-codes", success_codes)
    fields = {
        **{name: flags[name] for name in _SCENARIO_FIELDS},
        "default": dict(text.partition("=")[::2] for text in default or ()),
        "success_codes": [codes] if isinstance(codes, int) else codes,
        "cpu_time": cpu_time or None,
        "deterministic": deterministic or None,
        "method_options": {"alpha": alpha, "k": k, "n0": o.first_epoch(n0)},
    }
    try:
        with ExitStack() as bar:
            watcher = _Watcher(bar, "Validating" if validate else "Configuring")
            if validate:
                _validate(scenario, fields, watcher, flags)
                return
            how = {name: flags[name] for name in ("out", "scheduler", "explain", "accept_changes")}
            found = configure_program(
                scenario, on_plan=watcher.announce, on_run=watcher.count, **how, **fields
            )
            watcher.update(1)
    except (AbortError, DefaultFailedError) as error:
        typer.echo(f"Error: {error}", err=True)
        raise typer.Exit(1) from None
    _show(found, watcher.program, out)


class _Watcher:
    """Shows the plan, the first failures, and a bar."""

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
        if reason := getattr(cost, "reason", None):
            self._failures += 1
            if self._failures <= _FAILURES_SHOWN:
                typer.echo(f"Failed: {reason}", err=True)
        self.update(self.program.search.spent / self.program.search.budget.total)


def _validate(
    scenario: Path | None, fields: dict[str, Any], watcher: _Watcher, flags: dict[str, Any]
) -> None:
    from baselines.acband.programs.program import ProgramSearch
    from baselines.api.configuration import make_scenario, validate_program
    from baselines.reporting.configuration import cost_name, scores_table

    made = make_scenario(scenario, **fields)
    if not (made.runs or made.seconds):  # It needs no budget.
        objective = made.objective or ("runtime" if made.cutoff else "quality")
        made = replace(made, runs=1, objective=objective)
    program = ProgramSearch(made, flags["out"], flags["accept_changes"])
    watcher.begin(program)
    scores = validate_program(program, flags["out"], flags["scheduler"], watcher.count)
    watcher.update(1)
    show_table("Validation", scores_table(scores, cost_name(program)))


def _show(found: "ProgramResult", program: "ProgramSearch", out: Path) -> None:
    from baselines.reporting.configuration import incumbent_arguments, result_tables, what_was_spent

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
    typer.echo(what_was_spent(result, program))
    if result.failures:
        typer.echo(f"{result.failures} runs failed; their output is in {out / 'failures'}.")
    for caption, rows in result_tables(found, program):
        show_table(caption, rows)
    typer.echo(f"Incumbent: {shlex.join(incumbent_arguments(found, program))}")
    show_report(out)
    if result.accidents or result.interrupted or found.test_accidents:
        raise typer.Exit(1)
