"""`candid explain`"""

from pathlib import Path
from typing import Annotated, Any

import typer
from typer import Argument, Option

from baselines.cli import options as o


@o.with_benchmark_flags
def explain(
    benchmark: dict[str, Any],
    policy: Annotated[Path, Argument(help="A policy file, or a folder of runs.")],
    out: Annotated[
        Path | None, Option(help="[default: explanation, in the folder of runs]")
    ] = None,
    split: Annotated[
        str | None, Option(help="train, test, or a test set's name.  [default: test, if any]")
    ] = None,
    learner: Annotated[
        list[str] | None, Option(help="module:Class of a learner with a network of its own.")
    ] = None,
    episodes: Annotated[int, Option(min=1, help="For each policy that is played.")] = 50,
    seed: Annotated[int, Option(min=0, help="Seeds a stochastic env.")] = 0,
) -> None:
    """Show what a policy sets, what it depends on, and how it responds."""
    from baselines.api import explanation

    found = explanation.explain(
        policy, benchmark, out=out, split=split, episodes=episodes, seed=seed, learner=learner
    )
    typer.echo("\n\n".join(part for part in found.page.split("\n\n") if not part.startswith("![")))
    typer.echo(f"The page and its pictures are in {found.folder}.")
