"""The `candid` command: parse, call, render. Heavy imports stay inside the commands."""

import io
import sys
from importlib import metadata
from typing import Annotated

import typer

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
from baselines.cli.help import HELP

app = typer.Typer(
    help="Learn to control an algorithm, compare with static settings, or configure a solver.",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
)
for _command in (
    train.train,
    tune.tune,
    configure.configure,
    study.study,
    report.report,
    evaluate.evaluate,
    explain.explain,
    export.export,
    export.header,
    importance.importance,
):
    app.command(cls=HELP.get(_command.__name__))(guarded(_command))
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
    if isinstance(sys.stdout, io.TextIOWrapper):  # A log in a legacy encoding has no λ.
        sys.stdout.reconfigure(errors="backslashreplace")
    app(prog_name="candid")
