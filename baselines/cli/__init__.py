"""The `candid` command: parse, call, render. Heavy imports stay inside the commands."""

import io
import sys
from collections.abc import Callable
from importlib import metadata
from typing import Annotated

import typer
from typer.core import TyperCommand

from baselines.cli import (
    configure,
    evaluate,
    explain,
    export,
    importance,
    instances,
    report,
    study,
    train,
    tune,
)
from baselines.cli.console import guarded
from baselines.cli.settings import ListsSettings
from baselines.garbage import collect_garbage_rarely

app = typer.Typer(
    help="Learn to control an algorithm, compare with static settings, or configure a solver.",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
    rich_markup_mode="markdown",
)


def _add(
    command: Callable[..., None], example: str = "", cls: type[TyperCommand] = TyperCommand
) -> None:
    epilog = f"Example: `candid {command.__name__} {example}`" if example else None
    app.command(cls=cls, epilog=epilog)(guarded(command))


_add(
    train.train,
    "ddqn iql saql simsdqn --dim 2 --episodes 2000 --seeds 3 --out out/paper",
    ListsSettings,
)
_add(
    tune.tune,
    "saql --dim 2 --episodes 600 --method ac-band --runs 40 --out out/search",
    ListsSettings,
)
_add(
    configure.configure,
    "--command 'solver {instance} {parameters}' --space p.pcs --instances train --cutoff 60 "
    "--seconds 36000 --out out/solver",
)
_add(study.study)
_add(report.report)
_add(evaluate.evaluate)
_add(explain.explain)
_add(export.export)
_add(export.header)
_add(importance.importance)
app.add_typer(instances.app, name="instances")


def _show_version(wanted: bool) -> None:
    if wanted:
        typer.echo(f"dacbench-candid {metadata.version('dacbench-candid')}")
        raise typer.Exit


@app.callback()
def _options(
    version: Annotated[
        bool,
        typer.Option("--version", callback=_show_version, is_eager=True, help="Show the version."),
    ] = False,
) -> None:
    pass


def main() -> None:
    collect_garbage_rarely()
    if isinstance(sys.stdout, io.TextIOWrapper):  # A log in a legacy encoding has no λ.
        sys.stdout.reconfigure(errors="backslashreplace")
    app(prog_name="candid")
