"""`candid report`"""

from pathlib import Path
from typing import Annotated

import typer
from typer import Argument, Option

from baselines.cli import options as o
from baselines.cli.console import show_results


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
) -> None:
    """Draw curves and write tables, also of a study that is still running."""
    from baselines.report import writing

    options = {"compare": compare or (), "split": split, "metric": metric, "export": export}
    made = writing.report(sources, out=out, tensorboard=tensorboard, **options)  # type: ignore[arg-type]
    show_results(made.results, metric)
    typer.echo(f"Figures and tables are in {made.folder}.")
