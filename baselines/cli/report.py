"""`candid report`"""

import re
from pathlib import Path
from typing import Annotated, Any

import typer
from typer import Argument, Option

from baselines.cli import options as o
from baselines.cli.console import show_report, show_results


def report(
    sources: Annotated[
        list[str],
        Argument(help="Result folders, exported or CSV files, or shipped results: paper, ..."),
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
        float | None, Option(help="Of each figure, in inches. The legend then goes below.")
    ] = None,
    font_size: Annotated[float, Option(help="In points.")] = 9,
    log: Annotated[
        str | None, Option(help="Logarithmic axes: x, y or xy. Symmetric, if values are negative.")
    ] = None,
    xlabel: Annotated[str | None, Option(help="For the curves' horizontal axes.")] = None,
    ylabel: Annotated[str | None, Option(help="For the curves' vertical axes.")] = None,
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
    show_results(made.results, metric)
    typer.echo(f"Figures and tables are in {made.folder}.")
    show_report(made.folder)


def _renaming(text: str) -> tuple[str, str]:
    # A label such as "SAQL (lr=0.1)" has its own sign in brackets, where it does not count.
    if not (found := re.fullmatch(r"((?:\([^)]*\)|[^=])+)=(.+)", text)):
        raise ValueError(f"--label is {text!r}; it must be OLD=NEW")
    return found[1], found[2].strip()
