"""The `candid` command: parse, call, render. Heavy imports stay inside the commands."""

from __future__ import annotations

import io
import sys

import typer

from baselines.cli import configure, evaluate, importance, instances, report, study, train, tune
from baselines.cli.console import guarded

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
    importance.importance,
):
    app.command()(guarded(_command))
app.add_typer(instances.app, name="instances")


def main() -> None:
    if isinstance(sys.stdout, io.TextIOWrapper):  # A log in a legacy encoding has no λ.
        sys.stdout.reconfigure(errors="backslashreplace")
    app(prog_name="candid")
