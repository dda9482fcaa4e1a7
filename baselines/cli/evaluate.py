"""`candid evaluate`"""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer
from typer import Argument, Option

from baselines.cli import options as o
from baselines.cli.console import show_table

if TYPE_CHECKING:
    from baselines.config import BenchmarkSettings


def evaluate(
    policy: Annotated[Path, Argument(help="A policy file, or a folder that holds one.")],
    instances: Annotated[Path | None, Option(help="Score on this instance file.")] = None,
    split: Annotated[str | None, Option(help="train or test.  [default: test, if any]")] = None,
    benchmark: o.Benchmark = None,
    dim: o.Dim = None,
    n_actions: o.NActions = None,
    importance_decay: o.Decay = None,
    importances: o.Importances = None,
    size: o.Size = None,
    option: o.BenchmarkOption = None,
    episodes: Annotated[int | None, Option(min=1, help="Play at least this many.")] = None,
    seed: Annotated[int, Option(min=0, help="Seeds a stochastic env.")] = 0,
    out: Annotated[Path | None, Option(help="Write returns.csv and pictures here.")] = None,
    draw: Annotated[int, Option(min=0, max=100, help="Episodes to draw into --out.")] = 4,
) -> None:
    """Score a saved policy, by default on the benchmark that it was trained on."""
    flags = o.benchmark_flags(locals())
    import pandas as pd

    from baselines.report.episodes import draw_episodes
    from baselines.report.tables import write_csv
    from baselines.training.evaluation import score
    from baselines.training.policy import load
    from baselines.training.problem import Problem
    from baselines.training.randomness import stream

    if instances and split == "test":
        raise ValueError("give --instances or --split, not both")
    loaded = load(policy)
    settings = _benchmark(loaded.origin, flags)
    problem = Problem(settings)
    if problem.n_actions != loaded.layout.n_actions:
        raise ValueError(
            f"the benchmark has the action counts {list(problem.n_actions)}; "
            f"this policy was trained on {list(loaded.layout.n_actions)}"
        )
    split = split or ("test" if "test" in problem.splits and not instances else "train")
    if split not in problem.splits:
        raise ValueError(f"the split is {split!r}; this benchmark has {list(problem.splits)}")
    result = score(loaded.act_batch, problem, split, stream(seed, "evaluate"), episodes)
    values = {"policy": result.mean, **problem.references(split)}
    where = instances or f"the {split} set"
    show_table(
        f"{settings.label}: {result.returns.size} episodes on {where}",
        [["", "mean return"], *([name, f"{value:.4f}"] for name, value in values.items())],
    )
    for name, value in result.info.items():
        typer.echo(f"The policy's mean {name}: {value:.1f}")
    if out:
        out.mkdir(parents=True, exist_ok=True)
        table = {"instance": problem.instance_ids(split), "return": result.per_instance}
        write_csv(out / "returns.csv", pd.DataFrame(table))
        draw_episodes(loaded, problem, split, draw, seed, out)
        typer.echo(f"Returns and pictures are in {out}.")


def _benchmark(origin: dict[str, Any], flags: dict[str, Any]) -> "BenchmarkSettings":
    """The policy's own benchmark with the flags on top, unless they name another."""
    from baselines.config import OWN_BENCHMARKS, BenchmarkSettings
    from baselines.training.benchmarks import is_dacbench

    trained_on = origin.get("settings", {}).get("benchmark")
    if "name" in flags and not (trained_on and trained_on["name"] == flags["name"]):
        return BenchmarkSettings.model_validate(flags)
    # A colleague's file must not decide what is imported, or what it is called with.
    harmless = trained_on and (
        trained_on["name"] in OWN_BENCHMARKS
        or (is_dacbench(trained_on["name"]) and not trained_on["options"])
    )
    if "name" not in flags and not harmless:
        was = f"was trained on {trained_on['name']}" if trained_on else "does not name its env"
        raise ValueError(f"this policy {was}; name the env with --benchmark")
    for key, replaced in (
        ("importances", "importance_decay"),
        ("importance_decay", "importances"),
        ("instances", "test_instances"),
    ):
        if key in flags:
            trained_on.pop(replaced, None)
    return BenchmarkSettings.model_validate({**trained_on, **flags})
