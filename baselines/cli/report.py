"""`candid report`"""

from pathlib import Path
from typing import Annotated

import typer
from typer import Argument, Option

from baselines.cli.console import show_results


def report(
    sources: Annotated[
        list[str], Argument(help="Result folders, exported files, or shipped results: paper, ...")
    ],
    out: Annotated[Path | None, Option(help="[default: report/ in the first folder]")] = None,
    compare: Annotated[
        list[str] | None, Option(help="Add these results' runs on the same benchmarks.")
    ] = None,
    split: Annotated[str | None, Option(help="The split to draw.  [default: test]")] = None,
    export: Annotated[Path | None, Option(help="Write all curves to one compact file.")] = None,
    tensorboard: Annotated[
        bool, Option("--tensorboard", help="Also write TensorBoard event files.")
    ] = False,
) -> None:
    """Draw curves and write tables, also of a study that is still running."""
    from baselines.report import tables
    from baselines.report.curves import write_figures
    from baselines.report.results import read_results

    results = read_results(sources, compare or ())
    splits = sorted({name for series in results.series.values() for name in series.splits})
    if split is not None and split not in splits:
        raise ValueError(f"the split is {split!r}; these runs have {', '.join(splits)}")
    if out is None:
        out = Path(sources[0], "report") if Path(sources[0]).is_dir() else Path("report")
    out.mkdir(parents=True, exist_ok=True)
    if tensorboard:
        from baselines.report.tensorboard import export as export_events

        export_events(results, out / "tensorboard")
    if export:
        results.export(export)
    tables.write_csv(out / "curves.csv", tables.curves(results))
    tables.write_tables(results, out)
    write_figures(results, out, split)
    show_results(results)
    typer.echo(f"Figures and tables are in {out}.")
