"""`candid evaluate`"""

from dataclasses import dataclass
from pathlib import Path
from typing import Annotated, Any

import typer
from typer import Argument, Option

from baselines.cli import options as o
from baselines.cli.console import progress_bar, show_table


@dataclass(frozen=True)
class _Job:
    """One policy at one size."""

    name: str
    size: str
    policy: Any
    benchmark: Any


@o.with_benchmark_flags
def evaluate(
    benchmark: dict[str, Any],
    policy: Annotated[Path, Argument(help="A policy file, or a folder that holds one or many.")],
    split: Annotated[
        str | None, Option(help="train, test, or a test set's name.  [default: test, if any]")
    ] = None,
    size: Annotated[
        list[str] | None,
        Option(help="The problem's size. Give it several times for one table by size."),
    ] = None,
    learner: Annotated[
        list[str] | None, Option(help="module:Class of a learner with a network of its own.")
    ] = None,
    episodes: Annotated[int | None, Option(min=1, help="Play at least this many.")] = None,
    seed: Annotated[int, Option(min=0, help="Seeds a stochastic env.")] = 0,
    out: Annotated[Path | None, Option(help="Write returns.csv and pictures here.")] = None,
    draw: Annotated[
        int,
        Option(min=0, max=100, help="Episodes to draw into --out, unless there are several sizes."),
    ] = 4,
) -> None:
    """Score saved policies, by default where each was trained; or on --instances."""
    from baselines.api import evaluation

    instances = benchmark.get("instances")
    if instances and split == "test":
        raise ValueError("give --instances or --split, not both")
    if instances and size:
        raise ValueError("give --instances or --size, not both")
    split = split or ("train" if instances else None)
    sizes = list(dict.fromkeys(size or [""]))
    jobs = _checked_jobs(policy, learner, benchmark, sizes, split)
    has_names = len(jobs) > len(sizes)
    draws = out is not None and len(sizes) == 1
    scores: list[Any] = []
    with progress_bar("Evaluating", lasting=False) as show:
        for job in jobs:
            scores.append(
                evaluation.evaluate(
                    job.policy,
                    job.benchmark,
                    split,
                    seed,
                    episodes=episodes,
                    pictures=Path(str(out), job.name if has_names else "") if draws else None,
                    draw=draw,
                    progress=lambda share: show((len(scores) + share) / len(jobs)),
                )
            )
            show(len(scores) / len(jobs))
    for name, constant in {job.name: job.policy for job in jobs}.items():
        if constant.kind == "constant":
            typer.echo(f"{name} always plays {', '.join(constant.formula().splitlines())}")
    _show(jobs, scores, str(instances or ""))
    if out:
        _write_returns(out, jobs, scores)
        typer.echo(f"Returns{' and pictures' if draws else ''} are in {out}.")


def _checked_jobs(
    root: Path, learner: Any, flags: dict[str, Any], sizes: list[str], split: str | None
) -> list[_Job]:
    """Load every policy, and refuse any that does not fit, before one is played."""
    from baselines.api import evaluation
    from baselines.policies.base import find_policies
    from baselines.policies.loading import load

    paths = find_policies(root)
    jobs = []
    checked = set()
    for path in paths:
        name = "policy"
        if len(paths) > 1:
            name = str(path.parent.relative_to(root)).removeprefix("runs/")
        policy = load(path, learner)
        settings = policy.origin.get("settings") or {}
        is_own = evaluation.is_own_run(path)
        for size in sizes:
            given = {**flags, "size": o.numbers("--size", size)} if size else flags
            benchmark = evaluation.benchmark_of(settings.get("benchmark"), given, is_own)
            form = repr(
                (settings, size, policy.kind, policy.observation_space, policy.action_space)
            )
            if form not in checked:
                evaluation.check_fit(policy, benchmark, split)
                checked.add(form)
            jobs.append(_Job(name, size, policy, benchmark))
    return jobs


def _show(jobs: list[_Job], scores: list[Any], where: str) -> None:
    from baselines.api.scores import score_table, table_by_size

    is_by_size = len({job.size for job in jobs}) > 1
    grouped: dict[str, dict[str, dict[str, Any]]] = {}
    for job, score in zip(jobs, scores, strict=True):
        label = job.benchmark.label
        if is_by_size:
            label = job.benchmark.model_copy(update={"size": None}).label
        grouped.setdefault(label, {}).setdefault(job.size, {})[job.name] = score
    for label, by_size in grouped.items():
        if is_by_size:
            table = table_by_size(label, by_size)
        else:
            table = score_table(by_size[jobs[0].size], where)
        show_table(table.caption, table.rows)


def _write_returns(out: Path, jobs: list[_Job], scores: list[Any]) -> None:
    import pandas as pd

    from baselines.reporting.markup import write_csv

    has_names = len({job.name for job in jobs}) > 1
    has_sizes = len({job.size for job in jobs}) > 1
    tables = []
    for job, score in zip(jobs, scores, strict=True):
        columns: dict[str, Any] = {"policy": job.name} if has_names else {}
        if has_sizes:
            columns["size"] = job.size
        columns |= {"instance": score.instance_ids, "return": score.per_instance}
        columns |= {key: values.mean(0) for key, values in score.figures.items()}
        tables.append(pd.DataFrame(columns))
    out.mkdir(parents=True, exist_ok=True)
    write_csv(out / "returns.csv", pd.concat(tables))
