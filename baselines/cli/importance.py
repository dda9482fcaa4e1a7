"""`candid importance`"""

from pathlib import Path
from typing import Annotated, Any

import typer
from typer import Option

from baselines.cli import options as o
from baselines.cli.console import show_table


@o.with_benchmark_flags
def importance(
    benchmark: dict[str, Any],
    bins: o.Bins = None,
    samples: Annotated[int | None, Option(help="[default: 2000 batched, else 200]")] = None,
    seed: Annotated[int, Option(min=0)] = 0,
    figure: Annotated[Path | None, Option(help="Draw the result into this PNG or PDF.")] = None,
) -> None:
    """Estimate each action dimension's importance, and their interactions."""
    from baselines.problems.importance import estimate_importance
    from baselines.problems.problem import Problem
    from baselines.reporting.importance import draw_importance
    from baselines.settings.bins import read_bins
    from baselines.settings.config import as_benchmark

    chosen = as_benchmark(benchmark)
    with Problem(chosen, bins=read_bins(bins or {})) as problem:
        result = estimate_importance(problem, samples, seed)
        names = problem.dimension_names()
    rows: list[list[object]] = [["dimension", "total effect", *(f"with {m}" for m in result.order)]]
    for m in result.order:
        pairs = ["" if m == j else f"{result.interactions[m, j]:.3f}" for j in result.order]
        effect = f"{result.total[m]:.3f} ± {result.standard_error[m]:.3f}"
        rows.append([f"{m}: {names[m]}", effect, *pairs])
    show_table(f"{chosen.label}: shares of the variance in return (± standard error)", rows)
    if result.total.any():
        typer.echo(f"Most important first: --order {','.join(map(str, result.order))}")
    else:
        typer.echo("No constant action changed the return, so there is no order to recommend.")
    if figure:
        draw_importance(result, names, figure)
