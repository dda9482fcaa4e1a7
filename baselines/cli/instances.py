"""`candid instances`"""

from pathlib import Path
from typing import Annotated, Any

import typer
from typer import Argument, Option

from baselines.cli import options as o
from baselines.cli.console import guarded

app = typer.Typer(help="Generate, check and plot instance sets.", no_args_is_help=True)
Benchmark = Annotated[str, Option(help="One of ours; to check a file, also one of DACBench's.")]
File = Annotated[Path, Argument(help="An instance file.")]
_PLOTTED = 300


def _schema(benchmark: str, dim: int | None) -> tuple[str, Any]:
    from baselines.settings.config import BenchmarkSettings
    from baselines.settings.dacbench_imports import name_key, registry
    from baselines.settings.errors import unknown
    from dacbench_candid.upstream.instances import SCHEMAS

    settings = BenchmarkSettings(name=benchmark, dim=dim)
    if entry := registry.find(benchmark):
        return entry.name, entry.benchmark(
            config={"dimension": dim} if dim else None
        ).instance_schema()
    for name, schema in SCHEMAS.items():
        if name_key(name) == settings.key:
            config = {"config_space": range(dim or 2), "discrete": None, "omit_instance_type": True}
            return benchmark, schema({**config, "cutoff": 64})
    known = [
        *(entry.name for entry in registry.entries()),
        *(n.removesuffix("Benchmark") for n in SCHEMAS),
    ]
    raise ValueError(unknown("benchmark", benchmark, known))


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
    from baselines.settings.dacbench_imports import registry
    from dacbench_candid.instance_files import write_instances

    entry = registry.find(name)
    if not (entry and entry.generate):
        hint = "; pass --size to train instead" if entry and "size" in entry.settings else ""
        raise ValueError(f"{name} has no generator of instances{hint}")
    write_instances(file, entry.generate(count, seed, dim), schema)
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
    if show:
        for key in sorted(instances):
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
    from baselines.reporting.episodes import draw_instances
    from dacbench_candid.instance_files import read_instances

    instances = list(read_instances(file, schema).values())
    draw_instances(name, instances[:_PLOTTED], out)
    typer.echo(f"Drew {min(len(instances), _PLOTTED)} of {len(instances)} instances into {out}.")
