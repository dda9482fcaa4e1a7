"""`evaluate`. It needs no torch, unless the policy does."""

from __future__ import annotations

import warnings
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import numpy as np

from baselines.api.context import split_benchmark
from baselines.api.scores import Evaluation, store_score
from baselines.formats.versions import POLICY
from baselines.methods.registry import ENTRIES
from baselines.policies.base import POLICY_FILE, Policy, find_policies
from baselines.policies.fitting import adopt
from baselines.policies.loading import load
from baselines.problems.controllers import as_controller
from baselines.problems.conventions import refuse_normalisers
from baselines.problems.evaluation import (
    Progress,
    by_instance,
    common_stream,
    score_controller,
    score_policy,
    trace,
)
from baselines.problems.making import is_dacbench
from baselines.problems.problem import Problem
from baselines.problems.randomness import env_seed
from baselines.reporting.episodes import draw_episode, draw_policy
from baselines.reporting.results import outside_settings
from baselines.runs import trust
from baselines.runs.provenance import Provenance
from baselines.runs.store import SettingFolder, Store
from baselines.settings.config import BenchmarkSettings, as_benchmark
from baselines.settings.dacbench_imports import registry
from dacbench_candid.base import CandidEnv

_OWN_WORDS = (("state", "scale-free"), ("state", "absolute"), ("reward", "log-regret"))
"""Options that this package gives to DACBench's benchmarks."""
_RAW_FITNESS = {"f(x)", "Fitness"}
"""Its names in the observations of Theory and of the GA."""
_NOT_LEARNED_FROM_OBSERVATIONS = ("constant", "random", "reference", "rule", "schedule")


@np.errstate(under="ignore")
def evaluate(
    policy: Any,
    benchmark: Any = None,
    split: str | None = None,
    seed: int = 0,
    *,
    episodes: int | None = None,
    max_episode_steps: int | None = None,
    out: str | Path | None = None,
    label: str | None = None,
    step: int = 0,
    learner: Any = None,
    pictures: str | Path | None = None,
    draw: int = 4,
    accept_changes: bool = False,
    progress: Progress | None = None,
) -> Evaluation:
    """Score any method on the episodes on which the runs with this seed are compared.

    On Theory and the OneMax GA, one of our policies that chooses by its observation alone is
    scored exactly, and no episode is played.

    Args:
        policy: One of ours, or its file or folder; a model with `predict`, as Stable-Baselines3's;
            or a callable from the env's observation to its action. A callable that needs a
            second argument gets the steps taken in this episode.
        benchmark: As for `train`. By default, the one that our policy was trained on.
        split: By default `test`, or `train` where there is no test set.
        episodes: The least number. By default as in the runs that `out` holds on this benchmark,
            or in our policy's own run if that had `common_episodes`.
        max_episode_steps: By default as in our policy's run, or in those in `out`.
        out: With `label`, a folder of runs to store the score in, for reports to show.
        step: The training steps that the method has had. Several make a curve.
        learner: The class, for the file of a policy with a network of its own.
        pictures: A folder to draw `draw` episodes of our policy into.
        accept_changes: Store the score although the benchmark has changed since the runs in `out`.
        progress: A function that is told the share of the episodes that is played.
    """
    if (out is None) != (label is None):
        raise ValueError("to store the score, give both `out` and `label`")
    is_own = isinstance(policy, str | Path) and is_own_run(find_policies(policy)[0])
    if isinstance(policy, str | Path):
        policy = load(policy, learner)
    ours = isinstance(policy, Policy)
    own = (policy.origin.get("settings") or {}) if ours else {}
    chosen = None
    source: Any = None
    if benchmark is None or isinstance(benchmark, str | Mapping | BenchmarkSettings):
        chosen = benchmark_of(own.get("benchmark"), benchmark, is_own)
    elif out is None:
        source = benchmark
    else:
        chosen, source = split_benchmark(benchmark, out)
    known = None if out is None else Provenance(Store(out), accept_changes)
    alike = own if own or not (out and chosen) else _neighbour(Store(out), chosen)
    limit = max_episode_steps or alike.get("max_episode_steps", 1_000_000)
    if out is not None or alike.get("common_episodes"):
        episodes = episodes or alike.get("eval_episodes")
    holdout = alike.get("holdout", 0.0) if split == "validation" or out else 0.0
    source = chosen if source is None else source
    with Problem(source, holdout, bins=own.get("bins")) as problem:
        split = _chosen_split(problem, split)
        refuse_normalisers(problem.env)
        if known and chosen:
            known.check_benchmark(chosen, problem, limit)
            known.write()
        how = problem, split, common_stream(seed), episodes, limit, progress
        if ours:
            adopt(problem, policy)
            _warn_of_other_size(policy, chosen)
            result = score_policy(policy.precise(), *how)
        else:
            result = score_controller(as_controller(policy, problem.env), *how)
        if pictures is not None and ours:
            _draw(policy, problem, split, draw, seed, limit, Path(pictures))
        evaluation = Evaluation(
            **vars(result),
            split=split,
            benchmark=chosen.label if chosen else "",
            instance_ids=problem.instance_ids(split),
            references=problem.references(split, limit),
            by_instance=by_instance(result, problem, split),
            notes=dict(problem.oracle.notes) if problem.oracle else {},
        )
    if known and label is not None and chosen:
        entry = ENTRIES.get(own.get("learner", ""))
        settings = outside_settings(label, chosen)
        facts = known.adopt(known.store.folder(settings), chosen)
        facts["rung"] = entry.rung.value if entry else None
        store_score(known.store, settings, evaluation, seed, step, facts)
        known.write_after_runs()
    return evaluation


def _warn_of_other_size(policy: Policy, benchmark: BenchmarkSettings | None) -> None:
    trained_on = (policy.origin.get("settings") or {}).get("benchmark")
    if not (benchmark and trained_on) or policy.kind in _NOT_LEARNED_FROM_OBSERVATIONS:
        return
    sees_fitness = _RAW_FITNESS & set(policy.observation_space.get("names", ()))
    if sees_fitness and benchmark.size != as_benchmark(trained_on).size:
        warnings.warn(
            "this policy sees the raw fitness, which means something else at another size; "
            "to carry a policy over, train it with the option state=scale-free",
            stacklevel=3,
        )


def _chosen_split(problem: Problem, split: str | None) -> str:
    if split and split not in problem.splits:
        raise ValueError(f"the split is {split!r}; this benchmark has {list(problem.splits)}")
    return split or problem.main_split


def check_fit(policy: Policy, benchmark: BenchmarkSettings, split: str | None) -> None:
    """Raise ValueError if `evaluate` would refuse this policy, but play no episode."""
    own = policy.origin.get("settings") or {}
    holdout = own.get("holdout", 0.0) if split == "validation" else 0.0
    with Problem(benchmark, holdout, bins=own.get("bins")) as problem:
        _chosen_split(problem, split)
        adopt(problem, policy)


def is_own_run(path: Path) -> bool:
    """Tell whether this user trained the policy in this file, so that the code it names may run."""
    parents = path.resolve().parents
    if not (path.name == POLICY_FILE and len(parents) > 3 and parents[2].name == "runs"):
        return False
    folder = SettingFolder(parents[1])
    stored = POLICY.read(path)[1].get("origin", {}).get("settings", {}).get("benchmark")
    if not (stored and folder.is_described()):
        return False
    return trust.is_own(as_benchmark(stored), folder.description().get("signature"))


def benchmark_of(
    trained_on: dict[str, Any] | None, given: Any, is_own: bool = False
) -> BenchmarkSettings:
    """Return the policy's benchmark with the given settings on top, unless they name another."""
    if isinstance(given, BenchmarkSettings):
        return given
    flags: dict[str, Any] = {"name": given} if isinstance(given, str) else dict(given or {})
    if "command" in flags:
        return as_benchmark({"space": (trained_on or {}).get("space"), **flags})
    if "name" in flags and not (
        trained_on and as_benchmark(trained_on["name"]).key == as_benchmark(flags["name"]).key
    ):
        return as_benchmark(flags)
    # A colleague's file must not decide what is imported, or what it is called with.
    harmless = trained_on and (
        is_own
        or (registry.find(trained_on["name"]) and not trained_on.get("command"))
        or (is_dacbench(trained_on["name"]) and _is_inert(trained_on["options"]))
    )
    if "name" not in flags and not harmless and (trained_on or not flags):
        was = f"was trained on {trained_on['name']}" if trained_on else "does not name its env"
        raise ValueError(
            f"this policy {was}; name the env with --benchmark, or its program with --command"
        )
    known = dict(trained_on or {})
    for key, replaced in (
        ("importances", "importance_decay"),
        ("importance_decay", "importances"),
        ("instances", "test_instances"),
        ("instances", "test_sets"),
        ("test_instances", "test_sets"),
        ("size", "instances"),
        ("size", "test_instances"),
    ):
        if key in flags:
            known.pop(replaced, None)
    options = {**known.get("options", {}), **flags.get("options", {})}
    return as_benchmark({**known, **flags, "options": options, "name": known.get("name")})


def _is_inert(options: Mapping[str, Any]) -> bool:
    """Tell whether the options name no code. DACBench imports what a config names."""

    def is_numeric(value: Any) -> bool:
        if isinstance(value, list | tuple):
            return all(map(is_numeric, value))
        return isinstance(value, int | float)

    return all(is_numeric(value) or (key, value) in _OWN_WORDS for key, value in options.items())


def _neighbour(store: Store, benchmark: BenchmarkSettings) -> dict[str, Any]:
    """Return the settings of a run that the folder holds on this benchmark."""
    stored = (folder.settings() for folder in store)
    runs = [run for run in stored if run.benchmark.label == benchmark.label and not run.is_outside]
    return runs[0].model_dump() if runs else {}


def _draw(
    policy: Policy,
    problem: Problem,
    split: str,
    count: int,
    seed: int,
    limit: int,
    folder: Path,
) -> None:
    if getattr(policy, "reference", "optimal") != "optimal":
        return  # The GA's formulas leave the grid, so no episode of theirs can be drawn.
    env = problem.env.unwrapped
    if count and not isinstance(env, CandidEnv):
        warnings.warn("only this package's benchmarks can draw episodes", stacklevel=2)
        return
    for episode in range(count if problem.stochastic else min(count, len(problem.splits[split]))):
        trace(
            policy.chooser(1), problem, split, [episode], [env_seed(seed, "draw", episode)], limit
        )
        draw_episode(env, folder / f"episode-{episode}.png")
    if count and not policy.uses_step:
        draw_policy(env, policy.act_batch, folder / "parameters.png")
