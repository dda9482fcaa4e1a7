"""What the commands print, and how they end."""

from __future__ import annotations

import functools
import os
import signal
import sys
import threading
import time
import warnings
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import typer

from baselines import NEEDS_TORCH

_SECONDS_TO_A_FIRST_LINE = 3
_SECONDS_BETWEEN_LOG_LINES = 30


class _Terminated(KeyboardInterrupt):
    pass


def _terminate(*_: Any) -> None:
    raise _Terminated


def guarded(command: Callable[..., None]) -> Callable[..., None]:
    """Exit with 2 for bad input, 1 for a fault of the system, and 130 or 143 on a signal."""

    @functools.wraps(command)
    def run(*args: Any, **kwargs: Any) -> None:
        from baselines.settings.errors import explain

        if threading.current_thread() is threading.main_thread():
            signal.signal(signal.SIGTERM, _terminate)
        try:
            with warnings.catch_warnings():
                warnings.showwarning = _warn_once()
                command(*args, **kwargs)
        except KeyboardInterrupt as error:
            typer.echo("Stopped. The same command carries on from the last checkpoint.", err=True)
            raise typer.Exit(143 if isinstance(error, _Terminated) else 130) from None
        except (ValueError, OSError, ModuleNotFoundError) as error:
            no_torch = isinstance(error, ModuleNotFoundError) and error.name == "torch"
            if os.environ.get("CANDID_DEBUG"):
                raise
            typer.echo(f"Error: {NEEDS_TORCH if no_torch else explain(error)}", err=True)
            is_input = not isinstance(error, OSError) or isinstance(error, FileNotFoundError)
            raise typer.Exit(2 if is_input else 1) from None

    return run


def _warn_once() -> Callable[..., None]:
    seen = set()

    def show(message: Any, *_: Any, **__: Any) -> None:
        if str(message) not in seen:
            seen.add(str(message))
            typer.echo(f"Warning: {message}", err=True)

    return show


@contextmanager
def progress_bar(description: str, lasting: bool = True) -> Iterator[Callable[[float], None]]:
    """A bar on a terminal; in a log file, a line now and then."""
    from rich.console import Console
    from rich.progress import Progress, TimeElapsedColumn

    console = Console(stderr=True)
    columns = (*Progress.get_default_columns(), TimeElapsedColumn())
    look = {"transient": not lasting, "disable": not (lasting or console.is_terminal)}
    with Progress(*columns, console=console, speed_estimate_period=300, **look) as bar:  # type: ignore[arg-type]
        task = bar.add_task(description, total=1)
        due = time.monotonic() + _SECONDS_TO_A_FIRST_LINE

        def update(share: float) -> None:
            nonlocal due
            bar.update(task, completed=share)
            if not console.is_terminal and time.monotonic() > due:
                print(f"{description}: {share:.0%}", file=sys.stderr, flush=True)
                due = time.monotonic() + _SECONDS_BETWEEN_LOG_LINES

        yield update


def show_table(caption: str, rows: Sequence[Sequence[object]]) -> None:
    """The first row is the header."""
    from rich import box
    from rich.console import Console
    from rich.table import Table

    table = Table(box=box.SIMPLE_HEAD)
    for place, name in enumerate(rows[0]):
        table.add_column(str(name), justify="right" if place else "left", overflow="fold")
    for row in rows[1:]:
        table.add_row(*map(str, row))
    console = Console(markup=False, emoji=False, highlight=False)
    if not console.is_terminal:
        console.width = 200
    typer.echo(caption)
    console.print(table)


def show_plan(search: Any) -> None:
    """What a configurator will do. AC-Band has all its rounds planned ahead."""
    plan = getattr(search, "plan", None)
    text = search.summary()
    if plan is None or len(plan.rounds) < 2:
        typer.echo(text)
        return
    rows: list[list[object]] = [
        ["epoch", "round", "configurations", "groups", "group size", "go on", "plays a group"]
    ]
    for number, epoch in enumerate(plan.epochs, start=1):
        for stage in epoch.rounds:
            rows.append([number, len(rows), *vars(stage).values()])
    show_table(text, rows)


def show_report(folder: Path) -> None:
    typer.echo(f"The report is {folder / 'report.html'}")


def duration(seconds: float) -> str:
    if seconds < 100:
        return f"{seconds:.0f} s"
    return f"{seconds / 60:.0f} min" if seconds < 6000 else f"{seconds / 3600:.1f} h"
