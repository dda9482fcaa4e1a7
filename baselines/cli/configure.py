"""`candid configure`"""

import math
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer
from typer import Option

from baselines.cli import options as o
from baselines.cli.console import guarantee, progress_bar, show_table

if TYPE_CHECKING:
    from baselines.acband.program import ProgramResult

_FAILURES_SHOWN = 3


def configure(
    command: Annotated[
        str,
        Option(help="With {instance}, {seed}, {cutoff}, {parameters}, or a parameter's {name}."),
    ],
    space: Annotated[Path, Option(help="A .pcs, irace, or ConfigSpace JSON or YAML file.")],
    instances: Annotated[
        Path, Option(help="A list of instances, one a line, or a folder of them.")
    ],
    out: o.Out,
    test_instances: Annotated[
        Path | None, Option(help="Compare with the default on these.")
    ] = None,
    seconds: Annotated[
        float | None, Option(help="The budget for runtime: all runs' seconds.")
    ] = None,
    runs: Annotated[int | None, Option(min=1, help="The budget in runs, for a quality.")] = None,
    objective: Annotated[
        str | None, Option(help="runtime or quality; lower is better.  [default: by the budget]")
    ] = None,
    cutoff: Annotated[float | None, Option(help="The seconds that one run may take.")] = None,
    memory: Annotated[float | None, Option(help="The megabytes that one run may take.")] = None,
    penalty: Annotated[float, Option(min=1, help="A timeout counts this many cutoffs.")] = 10,
    switch: Annotated[
        str, Option(help="How {parameters} writes one, such as '-{name} {value}'.")
    ] = "--{name}={value}",
    default: Annotated[
        list[str] | None, Option(metavar="NAME=VALUE", help="Change the space's default.")
    ] = None,
    success_codes: Annotated[str, Option(help="The exit statuses of success.")] = "0,10,20",
    repeats: Annotated[
        int | None, Option(min=1, help="Under --runs, instances for each new configuration.")
    ] = None,
    seed: Annotated[int, Option(min=0, help="Seeds the search.")] = 0,
    workers: o.Workers = None,
    scheduler: o.Scheduler = None,
) -> None:
    """Configure any program: find the parameters with the lowest runtime or cost."""
    from baselines.acband import (
        AbortError,
        Failed,
        configurator,
        program,
        read_instance_list,
        read_space,
    )
    from baselines.acband.targets.command import GIVEN, Command
    from baselines.acband.targets.template import Template
    from baselines.executors import Dask, Threads

    goal: Any = (objective or ("runtime" if runs is None else "quality")).casefold()
    _check_limits(goal, seconds, runs, cutoff, memory)
    parameters, training = read_space(space), read_instance_list(instances)
    tests = read_instance_list(test_instances) if test_instances else []
    if shared := set(tests) & set(training):
        typer.echo(f"Warning: {len(shared)} test instances are training instances too.", err=True)
    own = {
        name: (hp.meta or {})["switch"]
        for name, hp in parameters.items()
        if "switch" in (hp.meta or {})
    }
    template = Template(command, switch, own)
    template.check(parameters, GIVEN)
    if "parameters" not in template.names and (
        unused := [n for n in parameters if n not in template.names]
    ):
        raise ValueError(
            f"the command has no place for {unused[0]}; add {{parameters}} or {{{unused[0]}}}"
        )
    if "instance" not in template.names and len(training) > 1:
        raise ValueError("the command has no {instance}")
    codes = o.numbers("--success-codes", success_codes)
    limits = (
        cutoff or math.inf,
        memory and int(memory * 10**6),
        codes if isinstance(codes, list) else [codes],
    )
    target = Command(template, goal, *limits, out.resolve() / "failures", penalty)  # type: ignore[arg-type]
    start = program.default_of(parameters, dict(text.partition("=")[::2] for text in default or ()))
    budget: dict[str, Any] = {"runs": runs, "repeats": repeats}
    if runs is None:
        budget = {"seconds": seconds, "cutoff": cutoff, "penalty": penalty}
    search = configurator(parameters, training, seed=seed, default=start, **budget)
    failures = []

    def on_run(_: Any, cost: Any) -> None:
        if isinstance(cost, Failed):
            failures.append(cost)
            if len(failures) <= _FAILURES_SHOWN:
                typer.echo(f"Failed: {cost.reason}", err=True)
        update(search.spent / (runs or seconds or 1))

    pool = Dask(scheduler, workers) if scheduler else Threads(workers)
    try:
        with pool, progress_bar("Configuring") as update:
            found = program.configure_program(
                target, search, start, tests, out / "journal.jsonl", pool, on_run
            )
    except (AbortError, program.DefaultFailedError) as error:
        typer.echo(f"Error: {error}", err=True)
        raise typer.Exit(1) from None
    _finish(found, target, out, "runs" if runs else "seconds", tests)


def _check_limits(goal: str, seconds: Any, runs: Any, cutoff: Any, memory: Any) -> None:
    if goal not in ("runtime", "quality"):
        raise ValueError(f"the objective is {goal!r}; it must be runtime or quality")
    if (seconds is None) == (runs is None):
        raise ValueError("give the budget as --seconds (for runtime) or as --runs (for a quality)")
    if goal == "quality" and runs is None:
        raise ValueError("a quality's budget is in --runs")
    if goal == "runtime" and cutoff is None:
        raise ValueError("runtime needs a --cutoff: the seconds that one run may take")
    for flag, value in (("--cutoff", cutoff), ("--memory", memory)):
        if value is not None and not 0 < value < math.inf:
            raise ValueError(f"{flag} is {value}; it must be a finite number above 0")


def _finish(found: "ProgramResult", target: Any, out: Path, unit: str, tests: list[str]) -> None:
    import shlex

    import pandas as pd

    from baselines.acband.sampling import plain
    from baselines.formats.versions import INCUMBENT
    from baselines.report.markup import write_csv
    from baselines.report.searches import draw_costs, runs_table

    result = found.search
    write_csv(out / "runs.csv", runs_table({"AC-Band": result}, "instance"))
    if caveat := result.caveat():
        typer.echo(f"Warning: {caveat}", err=True)
    if result.incumbent is None:
        raise typer.Exit(1)
    timed = target.objective == "runtime"
    draw_costs(
        result, out / "costs.png", unit, "mean capped runtime" if timed else "mean cost", True
    )
    arguments = target.arguments(result.incumbent, "{instance}", "{seed}", target.cutoff)
    scores = {name: standing.cost for name, standing in found.test.items()}
    content = {"configuration": plain(result.incumbent), "command": arguments, "test": scores}
    INCUMBENT.write(out / "incumbent.json", content)
    typer.echo(
        f"{len(result.screening)} configurations, {len(result.history)} runs, "
        f"{result.spent:.0f} {unit} spent. {guarantee(result.alpha, 0.05)}"
    )
    if result.failures:
        typer.echo(f"{result.failures} runs failed; their output is in {out / 'failures'}.")
    if found.test:
        costs = {name: standing.costs for name, standing in found.test.items()}
        write_csv(out / "test.csv", pd.DataFrame({"instance": tests, **costs}))
        rows: list[list[object]] = [
            ["", f"PAR{target.penalty:g}, s" if timed else "mean cost", "timeouts", "failures"]
        ]
        rows += [[name, f"{s.cost:.4g}", s.timeouts, s.failures] for name, s in found.test.items()]
        show_table(f"On {len(tests)} test instances", rows)
    typer.echo(f"Incumbent: {shlex.join(arguments)}")
    if result.accidents or found.test_accidents:
        raise typer.Exit(1)
