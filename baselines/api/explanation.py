"""`explain`"""

from __future__ import annotations

import contextlib
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from baselines.api.evaluation import benchmark_of, is_own_run
from baselines.explaining.findings import Findings, examine
from baselines.explaining.traces import Trials
from baselines.policies.base import POLICY_FILE, Policy, find_policies
from baselines.policies.fitting import adopt
from baselines.policies.loading import load
from baselines.problems.problem import Problem
from baselines.problems.randomness import stream
from baselines.reporting.explanation import write_explanation
from baselines.reporting.pictures import EXPLANATION
from baselines.settings.config import BenchmarkSettings, as_benchmark


@dataclass(frozen=True)
class Explanation:
    folder: Path
    page: str
    """The page, in Markdown."""
    findings: dict[str, Findings]
    """What was found, by the method's name."""


@np.errstate(under="ignore")
def explain(
    policy: Any,
    benchmark: Any = None,
    *,
    out: str | Path | None = None,
    split: str | None = None,
    episodes: int = 50,
    seed: int = 0,
    learner: Any = None,
) -> Explanation:
    """Play a policy, and write a page with pictures of what it does.

    Args:
        policy: A policy, its file, or a folder of runs, of which each method's first seed is
            taken. The other methods in its folder of runs are drawn beside it.
        benchmark: The benchmark to play on, as for `evaluate`. Your own runs need none.
        out: The folder to write to. By default it is `explanation` in the folder of runs, where
            `report` finds it.
    """
    if episodes < 1:
        raise ValueError(f"episodes is {episodes}; it must be at least 1")
    paths = [] if isinstance(policy, Policy) else _first_seeds(Path(policy))
    asked = [load(path, learner) for path in paths] or [policy]
    home = _folder_of_runs(paths[0]) if paths else None
    if out is None and home is None:
        raise ValueError("this policy is in no folder of runs; give --out")
    folder = Path(out) if out is not None else Path(str(home), EXPLANATION)
    if len({repr(_trained_on(each)) for each in asked}) > 1:
        raise ValueError(f"{policy} has runs on several benchmarks; name one, such as {paths[0]}")
    own = asked[0].origin.get("settings") or {}
    is_named = benchmark is None or isinstance(benchmark, str | dict | BenchmarkSettings)
    if is_named:
        benchmark = benchmark_of(
            own.get("benchmark"), benchmark, bool(paths) and is_own_run(paths[0])
        )
    labelled = _labelled([*asked, *(_beside(home, paths, asked[0], learner) if home else ())])
    with Problem(benchmark, own.get("holdout", 0.0)) as problem:
        split = split or problem.main_split
        if split not in problem.splits:
            raise ValueError(f"the split is {split!r}; this benchmark has {list(problem.splits)}")
        seeds = stream(seed, "explain").integers(2**32, size=episodes).tolist()
        trials = Trials(problem, split, seeds, own.get("max_episode_steps", 1_000_000))
        for each in labelled.values():
            adopt(problem, each)
        traces = {label: trials.trace(each) for label, each in labelled.items()}
        static = (labelled["static"], traces["static"]) if "static" in labelled else None
        labels = list(labelled)[: len(asked)]
        dynamic = [name for name in labels if labelled[name].kind not in ("constant", "random")]
        findings = {
            label: examine(labelled[label], traces[label], trials, static)
            for label in dynamic or labels
        }
    title = f"{benchmark.label if is_named else 'The env'}: {episodes} episodes on the {split} set"
    return Explanation(folder, write_explanation(folder, title, findings, traces), findings)


def _first_seeds(path: Path) -> list[Path]:
    firsts: dict[Path, Path] = {}
    for found in sorted(find_policies(path), key=lambda each: (len(each.parent.name), each)):
        firsts.setdefault(found.parent.parent, found)
    return sorted(firsts.values())


def _folder_of_runs(path: Path) -> Path | None:
    parents = path.resolve().parents
    is_stored = path.name == POLICY_FILE and len(parents) > 3 and parents[2].name == "runs"
    return parents[3] if is_stored else None


def _trained_on(policy: Policy) -> dict[str, Any] | None:
    stored = (policy.origin.get("settings") or {}).get("benchmark")
    return stored and as_benchmark(stored).identity()


def _beside(home: Path, paths: list[Path], first: Policy, learner: Any) -> list[Policy]:
    """The other methods' policies on the same benchmark, as far as they can be loaded."""
    taken = {path.resolve().parents[1] for path in paths}
    others = []
    for path in _first_seeds(home / "runs"):
        if path.parents[1] not in taken:
            with contextlib.suppress(ValueError, ModuleNotFoundError):
                others.append(load(path, learner))
    return [other for other in others if _trained_on(other) == _trained_on(first)]


def _labelled(policies: list[Policy]) -> dict[str, Policy]:
    labelled: dict[str, Policy] = {}
    for policy in policies:
        name = (policy.origin.get("settings") or {}).get("learner", policy.kind)
        labelled[f"{name} {len(labelled) + 1}" if name in labelled else name] = policy.precise()
    return labelled
