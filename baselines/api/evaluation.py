"""`evaluate`. It needs no torch, unless the policy does."""

from __future__ import annotations

import inspect
import warnings
from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np

from baselines.methods.registry import ENTRIES
from baselines.policies.base import Policy
from baselines.policies.loading import load
from baselines.problems.evaluation import (
    Controller,
    EpisodeFigures,
    Score,
    by_instance,
    common_stream,
    score_controller,
    score_policy,
    trace,
)
from baselines.problems.making import fingerprint_of, is_dacbench, stored_name
from baselines.problems.parameters import parameters_of
from baselines.problems.problem import Problem
from baselines.problems.randomness import env_seed
from baselines.problems.spaces import Description
from baselines.reporting.episodes import draw_episode, draw_policy
from baselines.reporting.results import outside_settings
from baselines.runs import provenance
from baselines.runs.store import Store, versions
from baselines.settings.config import BenchmarkSettings, as_benchmark
from baselines.settings.dacbench_imports import registry
from dacbench_candid.base import CandidEnv


@dataclass
class Evaluation(Score):
    """`mean` and `per_instance` are of the return; `info` holds the env's own figures."""

    split: str = ""
    benchmark: str = ""
    instance_ids: list[Any] = field(default_factory=list)
    references: dict[str, float] = field(default_factory=dict)
    """The mean returns of the benchmark's oracles."""
    by_instance: EpisodeFigures = field(default_factory=dict)
    """Each episode's figures, where the benchmark reports them instance by instance."""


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
) -> Evaluation:
    """Score any method on the episodes on which the runs with this seed are compared.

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
    """
    if (out is None) != (label is None):
        raise ValueError("to store the score, give both `out` and `label`")
    if isinstance(policy, str | Path):
        policy = load(policy, learner)
    ours = isinstance(policy, Policy)
    own = (policy.origin.get("settings") or {}) if ours else {}
    benchmark = benchmark if out is None else stored_name(benchmark)
    named = benchmark is None or isinstance(benchmark, str | Mapping | BenchmarkSettings)
    if out is not None and not named:
        raise ValueError("`out` needs a benchmark's name or module:Class")
    chosen = benchmark_of(own.get("benchmark"), benchmark) if named else None
    alike = own if own or not (out and chosen) else _neighbour(Store(out), chosen)
    limit = max_episode_steps or alike.get("max_episode_steps", 1_000_000)
    if out is not None or alike.get("common_episodes"):
        episodes = episodes or alike.get("eval_episodes")
    holdout = alike.get("holdout", 0.0) if split == "validation" or out else 0.0
    fingerprint = {}
    if out is not None and chosen:
        fingerprint = fingerprint_of(chosen)
        known = provenance.Provenance(Store(out), accept_changes)
        known.check_benchmark(chosen, fingerprint)
        known.write()
    with Problem(chosen or benchmark, holdout, bins=own.get("bins")) as problem:
        split = split or problem.main_split
        if split not in problem.splits:
            raise ValueError(f"the split is {split!r}; this benchmark has {list(problem.splits)}")
        how = problem, split, common_stream(seed), episodes, limit
        if ours:
            adopt(problem, policy)
            result = score_policy(policy.precise(), *how)
        else:
            result = score_controller(_controller(policy), *how)
        if pictures is not None and ours:
            _draw(policy, problem, split, draw, seed, limit, Path(pictures))
        evaluation = Evaluation(
            **vars(result),
            split=split,
            benchmark=chosen.label if chosen else "",
            instance_ids=problem.instance_ids(split),
            references=problem.references(split, limit),
            by_instance=by_instance(result, problem, split),
        )
    if out is not None and label is not None and chosen:
        entry = ENTRIES.get(own.get("learner", ""))
        facts = {"rung": entry.rung.value if entry else None, provenance.BENCHMARK: fingerprint}
        _store(Store(out), label, chosen, evaluation, seed, step, facts)
    return evaluation


def benchmark_of(
    trained_on: dict[str, Any] | None, given: Any, is_own: bool = False
) -> BenchmarkSettings:
    """The policy's own benchmark with the given settings on top, unless they name another."""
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
    ):
        if key in flags:
            known.pop(replaced, None)
    options = {**known.get("options", {}), **flags.get("options", {})}
    return as_benchmark({**known, **flags, "options": options, "name": known.get("name")})


def _is_inert(options: Mapping[str, Any]) -> bool:
    """DACBench imports what a config names, and a number names nothing."""
    return all(isinstance(value, int | float) for value in options.values())


def _neighbour(store: Store, benchmark: BenchmarkSettings) -> dict[str, Any]:
    """The settings of a run that the folder holds on this benchmark."""
    stored = (folder.settings() for folder in store)
    runs = [run for run in stored if run.benchmark.label == benchmark.label and not run.is_outside]
    return runs[0].model_dump() if runs else {}


def adopt(problem: Problem, policy: Policy) -> None:
    """Make the problem take this policy's actions, or refuse it."""

    def form(space: Description) -> list[Any]:
        return ["range" if p.bins or p.kind == "real" else p.count for p in parameters_of(space)]

    trained = form(policy.action_space)
    here = form(problem.action_space)
    pairs = zip(parameters_of(policy.action_space), problem.actions.parameters, strict=False)
    fits = [
        a == b or (a == "range" and own.bins and p.kind == "integer")
        for a, b, (own, p) in zip(trained, here, pairs, strict=False)
    ]
    if len(trained) != len(here) or not all(fits):
        raise ValueError(
            f"the benchmark has the action counts {here}; this policy was trained on {trained}"
        )
    if "range" in trained:  # Its values, even if this env has other bounds.
        problem.action_space = policy.action_space
    policy.bind(problem.rules)


def _predicting(model: Any) -> Controller:
    """A recurrent model gets back the state that it gave, until the episode ends.

    One that Stable-Baselines3 trained under `VecNormalize` sees observations as it saw them there.
    """
    state = None
    normaliser = getattr(model, "get_vec_normalize_env", lambda: None)()

    def act(observation: Any, step: int) -> Any:
        nonlocal state
        memory: dict[str, Any] = (
            {"state": state, "episode_start": np.array([False])}
            if step and state is not None
            else {}
        )
        seen = observation if normaliser is None else normaliser.normalize_obs(observation)
        action, state = model.predict(seen, deterministic=True, **memory)
        return action

    return act


def _controller(method: Any) -> Controller:
    if hasattr(method, "predict"):
        return _predicting(method)
    if not callable(method):
        raise ValueError(
            f"the policy is {method!r}; it must be ours, a callable, or have `predict`"
        )
    try:
        signature = inspect.signature(method)
        signature.bind(None)
        if isinstance(getattr(method, "__self__", None), Policy):
            return method
    except TypeError:
        return method
    except ValueError:  # A built-in has no signature.
        pass
    return lambda observation, _: method(observation)


def _draw(
    policy: Policy,
    problem: Problem,
    split: str,
    count: int,
    seed: int,
    limit: int,
    folder: Path,
) -> None:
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


def _store(
    store: Store,
    label: str,
    benchmark: BenchmarkSettings,
    found: Evaluation,
    seed: int,
    step: int,
    facts: Mapping[str, Any],
) -> None:
    """A later score for the same seed, split and step replaces the earlier one."""
    settings = outside_settings(label, benchmark)
    split = found.split
    folder = store.folder(settings)
    known = folder.description() if store.is_described(settings) else {}
    store.describe(
        settings,
        **facts,
        references={**known.get("references", {}), split: found.references},
        instance_ids={**known.get("instance_ids", {}), split: found.instance_ids},
    )
    folder.plan_seeds([seed])
    run = folder.run(seed)
    lock = run.lock()
    try:
        result = run.result() or {"curve": [], "final_returns": {}}
        rows = [row for row in result["curve"] if (row["split"], row["step"]) != (split, step)]
        if all(row["step"] < step for row in rows if row["split"] == split):
            result["final_returns"][split] = found.per_instance.tolist()
            result.setdefault("final_figures", {})[split] = {
                k: v.mean(0).tolist() for k, v in found.figures.items()
            }
            result.setdefault("final_episodes", {})[split] = found.by_instance
        rows.append({"episode": 0, "step": step, "split": split, **found.columns()})
        own = {"seed": seed, "versions": versions(), "engine": "none", "failure": None}
        run.write_result({**result, **own, "curve": sorted(rows, key=lambda row: row["step"])})
    finally:
        lock.release()
