"""`candid report`"""

import re
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer
from typer import Argument, Option

from baselines.cli import options as o
from baselines.cli.console import show_report, show_table

if TYPE_CHECKING:
    from baselines.reporting.verdicts import Verdicts

_MOST_BENCHMARKS_IN_DETAIL = 4


def report(
    sources: Annotated[
        list[str],
        Argument(
            help="Result folders, exported or CSV files, or shipped results: suite, paper, ..."
        ),
    ],
    out: Annotated[Path | None, Option(help="[default: report/ in the first folder]")] = None,
    compare: Annotated[
        list[str] | None, Option(help="Add these results' runs on the same benchmarks.")
    ] = None,
    split: Annotated[str | None, Option(help="The split to draw.  [default: test]")] = None,
    metric: o.Metric = None,
    export: Annotated[Path | None, Option(help="Write all curves to one compact file.")] = None,
    tensorboard: Annotated[
        bool, Option("--tensorboard", help="Also write TensorBoard event files.")
    ] = False,
    learner: Annotated[
        list[str] | None,
        Option(help="Only this name or label, in the tables' tests too. Repeatable."),
    ] = None,
    label: Annotated[
        list[str] | None, Option(metavar="OLD=NEW", help="Rename a learner. Repeatable.")
    ] = None,
    width: Annotated[
        float | None, Option(help="Each figure's width, in inches. The legend then goes below.")
    ] = None,
    font_size: Annotated[float, Option(help="The size of the figures' text, in points.")] = 9,
    log: Annotated[
        str | None, Option(help="Logarithmic axes: x, y or xy. Symmetric, if values are negative.")
    ] = None,
    xlabel: Annotated[str | None, Option(help="The label of the curves' horizontal axes.")] = None,
    ylabel: Annotated[str | None, Option(help="The label of the curves' vertical axes.")] = None,
    title: Annotated[bool, Option(help="Put titles on the figures.")] = True,
) -> None:
    """Draw curves and write tables, also of a study that is still running."""
    from baselines.reporting import writing

    options: dict[str, Any] = {
        "compare": compare or (),
        "split": split,
        "metric": metric,
        "export": export,
    }
    options |= {"width": width, "font_size": font_size, "log": log, "title": title}
    options |= {"xlabel": xlabel, "ylabel": ylabel, "learners": learner}
    options["labels"] = dict(map(_renaming, label or ()))
    made = writing.report(sources, out=out, tensorboard=tensorboard, **options)
    show_verdicts(made.verdicts)
    typer.echo(f"Figures and tables are in {made.folder}.")
    show_report(made.folder)


def show_verdicts(verdicts: "Verdicts") -> None:
    """Print the scoreboard, each benchmark's tables and verdicts, and the caveats."""
    from baselines.reporting.caveats import caveats, policy_remarks
    from baselines.reporting.ladder import ladder
    from baselines.reporting.scoreboard import scoreboard
    from baselines.reporting.tables import all_tables

    board = scoreboard(verdicts)
    if board:
        for place, rows in enumerate(board.narrow_tables()):
            show_table("Scores by task" if place else "Scoreboard", rows)
        typer.echo("\n".join([board.table.caption, *board.table.notes, ""]))
        for table in board.tables[1:]:
            show_table(table.caption, table.rows)
    if board and len(verdicts.results.by_benchmark()) > _MOST_BENCHMARKS_IN_DETAIL:
        typer.echo("The report has each benchmark's tables and verdicts.")
    else:
        for caption, rows in all_tables(verdicts):
            show_table(caption, rows)
        for benchmark, answers in ladder(verdicts).items():
            typer.echo("\n  ".join([f"{benchmark}, in plain words:", *answers]))
        for remark in policy_remarks(verdicts.results):
            typer.echo(remark)
    for note in caveats(verdicts.results):
        typer.echo(note)


def _renaming(text: str) -> tuple[str, str]:
    # A label such as "SAQL (lr=0.1)" has its own sign in brackets, where it does not count.
    if not (found := re.fullmatch(r"((?:\([^)]*\)|[^=])+)=(.+)", text)):
        raise ValueError(f"--label is {text!r}; it must be OLD=NEW")
    return found[1], found[2].strip()
