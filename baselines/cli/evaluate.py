"""`candid evaluate`"""

from pathlib import Path
from typing import Annotated, Any

import typer
from typer import Argument, Option

from baselines.cli import options as o
from baselines.cli.console import show_table


@o.with_benchmark_flags
def evaluate(
    benchmark: dict[str, Any],
    policy: Annotated[Path, Argument(help="A policy file, or a folder that holds one or many.")],
    split: Annotated[
        str | None, Option(help="train, test, or a test set's name.  [default: test, if any]")
    ] = None,
    learner: Annotated[
        list[str] | None, Option(help="module:Class of a learner with a network of its own.")
    ] = None,
    episodes: Annotated[int | None, Option(min=1, help="Play at least this many.")] = None,
    seed: Annotated[int, Option(min=0, help="Seeds a stochastic env.")] = 0,
    out: Annotated[Path | None, Option(help="Write returns.csv and pictures here.")] = None,
    draw: Annotated[int, Option(min=0, max=100, help="Episodes to draw into --out.")] = 4,
) -> None:
    """Score saved policies, by default where each was trained; or on --instances."""
    import pandas as pd

    from baselines.api import evaluation
    from baselines.policies.base import find_policies
    from baselines.policies.loading import load
    from baselines.reporting.markup import write_csv

    instances = benchmark.get("instances")
    if instances and split == "test":
        raise ValueError("give --instances or --split, not both")
    paths = find_policies(policy)
    scores = {}
    for path in paths:
        name = (
            "policy"
            if len(paths) == 1
            else str(path.parent.relative_to(policy)).removeprefix("runs/")
        )
        folder = out and (out if len(paths) == 1 else out / name)
        loaded = load(path, learner)
        scores[name] = evaluation.evaluate(
            loaded,
            benchmark,
            split or ("train" if instances else None),
            seed,
            episodes=episodes,
            pictures=folder,
            draw=draw,
        )
        if loaded.kind == "constant":
            typer.echo(f"{name} always plays {loaded.action}")
    for label in dict.fromkeys(score.benchmark for score in scores.values()):
        _show({n: s for n, s in scores.items() if s.benchmark == label}, instances)
    if out:
        out.mkdir(parents=True, exist_ok=True)
        tables = [
            {
                **({"policy": name} if len(paths) > 1 else {}),
                **{"instance": score.instance_ids, "return": score.per_instance},
                **{key: values.mean(0) for key, values in score.figures.items()},
            }
            for name, score in scores.items()
        ]
        write_csv(out / "returns.csv", pd.concat(map(pd.DataFrame, tables)))
        typer.echo(f"Returns and pictures are in {out}.")


def _show(scores: dict[str, Any], instances: Path | None) -> None:
    from baselines.reporting.numerals import number

    first = next(iter(scores.values()))
    keys = list(first.info)
    rows = [["", "mean return", *(f"mean {key}" for key in keys)]]
    for name, score in scores.items():
        rows.append(
            [
                name,
                number(score.mean, 2),
                *(f"{score.info.get(key, float('nan')):.5g}" for key in keys),
            ]
        )
    rows += [[name, number(value, 2)] for name, value in first.references.items()]
    where = instances or f"the {first.split} set"
    show_table(f"{first.benchmark}: {first.returns.size} episodes on {where}", rows)
