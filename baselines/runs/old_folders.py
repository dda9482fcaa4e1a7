"""Checking a user's benchmark against folders that were begun before there were probe episodes."""

from __future__ import annotations

import dataclasses
import hashlib
import math
import os
from collections.abc import Iterator, Mapping, Sequence
from numbers import Real
from pathlib import Path
from typing import Any

import numpy as np

from baselines.formats.files import file_digest
from baselines.policies.loading import load
from baselines.problems.evaluation import common_stream, score_policy
from baselines.problems.problem import Problem
from baselines.runs import records
from baselines.runs.store import RunFolder, SettingFolder
from baselines.settings.config import BenchmarkSettings, RunSettings

_TOLERANCE = 1e-4


def differences(
    folders: Sequence[SettingFolder], benchmark: BenchmarkSettings, problem: Problem
) -> list[str]:
    """Describe what has changed for one benchmark's folders, if none of them has probes yet."""
    descriptions = [folder.description() for folder in folders]
    if not folders or any("probes" in each for each in descriptions):
        return []
    if not records.is_users(benchmark):
        return []
    for description in descriptions:
        stored = description.get("instances_digest")
        is_compared = ":" in benchmark.name and "benchmark_fingerprint" not in description
        if stored and is_compared and stored != _instances_digest(problem):
            return ["the set of instances has changed"]
    for folder in folders:
        settings = folder.settings().replace(benchmark=benchmark)  # Its files may have moved.
        for run in folder.runs():
            if (found := _rescored(settings, run)) is not None:
                return found
    return []


def _rescored(settings: RunSettings, run: RunFolder) -> list[str] | None:
    """Repeat a run's last evaluation in place of probes. Gives None if the run cannot tell."""
    result = run.result() or {}
    finals = {row["split"]: row for row in result.get("curve", [])}
    stored = finals if settings.common_episodes else result.get("common", {})
    if not stored or result["failure"]:
        return None
    split = list(stored)[-1]
    limits = settings.eval_episodes, settings.max_episode_steps
    was = stored[split]["mean_return"]
    with Problem.of(settings) as problem:

        def score() -> float:
            policy = load(run.policy_path)
            policy.bind(problem.rules)
            episodes = common_stream(run.seed)
            return score_policy(policy.precise(), problem, split, episodes, *limits).mean

        try:
            now = score()
        except Exception:  # As for a policy that needs its class.
            return None
        if math.isclose(now, was, rel_tol=_TOLERANCE, abs_tol=1e-9) or score() != now:
            return []
    change = f"it was {was:.7g}, and is now {now:.7g}"
    return [f"the {split} return of {settings.learner}, seed {run.seed}, has changed: {change}"]


def _instances_digest(problem: Problem) -> str:
    """Digest as release 0.3.0 did: files by their content. Other objects count by their type."""
    digest = hashlib.sha256()
    for split in problem.splits:
        for part in _data(list(problem.instances(split).values())):
            digest.update(part)
    return digest.hexdigest()[:16]


def _data(value: Any, depth: int = 6) -> Iterator[bytes]:
    is_record = dataclasses.is_dataclass(value)
    if isinstance(value, str | os.PathLike):
        path = getattr(value, "path", value)
        yield file_digest(Path(path)).encode() if os.path.isfile(path) else os.fsencode(value)  # noqa: PTH113
    elif isinstance(value, Real | np.ndarray) and np.asarray(value).dtype.kind in "biuf":
        with np.errstate(over="ignore"):
            yield np.asarray(value, np.float32).tobytes()
    elif depth and (is_record or isinstance(value, list | tuple | Mapping)):
        fields = getattr(value, "__dict__", ()) if is_record else value
        for part in fields.values() if isinstance(fields, Mapping) else fields:
            yield from _data(part, depth - 1)
        yield b";"
    else:
        yield getattr(value, "__qualname__", type(value).__qualname__).encode()
