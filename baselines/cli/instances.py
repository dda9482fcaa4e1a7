"""`candid instances`"""

from pathlib import Path
from typing import Annotated, Any

import typer
from typer import Argument, Option

from baselines.cli import options as o
from baselines.cli.console import guarded

app = typer.Typer(
    help="Generate, check and plot instance sets.", no_args_is_help=True, rich_markup_mode=None
)
Benchmark = Annotated[str, Option(help="piecewise-linear, sigmoid or onemax-ga.")]
File = Annotated[Path, Argument(help="An instance file.")]
_PLOTTED = 300


def _schema(benchmark: str, dim: int | None) -> tuple[str, Any]:
    from baselines.config import OWN_BENCHMARKS, BenchmarkSettings
    from baselines.messages import unknown
    from baselines.training.benchmarks import dacbench

    settings = BenchmarkSettings(name=benchmark, dim=dim)
    if settings.name not in OWN_BENCHMARKS:
        raise ValueError(unknown("benchmark", benchmark, OWN_BENCHMARKS))
    cls = getattr(dacbench.benchmarks, OWN_BENCHMARKS[settings.name][0])
    return settings.name, cls(config={"dimension": dim} if dim else None).instance_schema()


@app.command()
@guarded
def generate(
    file: File,
    count: Annotated[int, Option(help="The number of instances.")] = 300,
    seed: Annotated[int, Option(min=0, help="0 and 1 give the paper's train and test sets.")] = 0,
    benchmark: Benchmark = "piecewise-linear",
    dim: o.Dim = None,
    force: Annotated[bool, Option("--force", help="Replace the file if it exists.")] = False,
) -> None:
    """Write random instances."""
    if file.exists() and not force:
        raise ValueError(f"{file} exists; pass --force to replace it")
    name, schema = _schema(benchmark, dim)
    from dacbench_candid import piecewise_linear, sigmoid
    from dacbench_candid.instance_files import write_instances

    if name == "onemax-ga":
        raise ValueError("a OneMax instance is just a size; pass --size to train instead")
    if name == "sigmoid":
        write_instances(file, sigmoid.generate_instances(count, seed, dim or 5), schema)
    else:
        write_instances(file, piecewise_linear.generate_instances(count, seed), schema)
    typer.echo(f"Wrote {count} instances to {file}.")


@app.command()
@guarded
def check(
    file: File,
    benchmark: Benchmark = "piecewise-linear",
    dim: o.Dim = None,
    show: Annotated[bool, Option("--show", help="Print every instance as it was read.")] = False,
) -> None:
    """Read a file, and name the line and the cause of any fault."""
    _, schema = _schema(benchmark, dim)
    from dacbench_candid.instance_files import read_instances

    instances = read_instances(file, schema)
    for key in sorted(instances) if show else ():
        typer.echo(f"{key}: {instances[key]}")
    typer.echo(f"{len(instances)} valid instances, with ids {min(instances)} to {max(instances)}.")


@app.command()
@guarded
def plot(
    file: File,
    out: Annotated[Path, Option(help="The PNG or PDF to write.")],
    benchmark: Benchmark = "piecewise-linear",
    dim: o.Dim = None,
) -> None:
    """Draw the first 300 instances of a file."""
    name, schema = _schema(benchmark, dim)
    from baselines.report.episodes import draw_instances
    from dacbench_candid.instance_files import read_instances

    instances = list(read_instances(file, schema).values())
    draw_instances(name, instances[:_PLOTTED], out)
    typer.echo(f"Drew {min(len(instances), _PLOTTED)} of {len(instances)} instances into {out}.")
