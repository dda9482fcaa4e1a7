"""Probe episodes: fixed seeds and actions, with what the benchmark answered.

A folder keeps a few. Playing them again shows whether the benchmark still behaves as it did,
whatever it is made of: a notebook's cells, a data file or a shared library.
"""

from __future__ import annotations

import itertools
import math
import time
from collections.abc import Mapping, Sequence
from typing import Any, TypedDict

import numpy as np

from baselines.problems import spaces
from baselines.problems.actions import Actions, read_actions
from baselines.problems.global_state import borrowed_generators
from baselines.problems.player import Player
from baselines.problems.problem import Problem
from baselines.settings.errors import describe_error

_MOST_STEPS = 2_000
_ACTIONS = 17
_ENTRIES_KEPT = 8
_SECONDS_TO_RECORD = 5.0
_TOLERANCE = 1e-5
"""Relative. Processors round differently."""

Answers = dict[str, dict[str, list[float]]]
"""An env's answers, keyed by what was seen, such as "the return", and then by when."""


class Probe(TypedDict):
    """One episode, as it is stored."""

    split: str
    episode: int
    """The place of the episode's instance in the split. It is also the episode's seed."""
    actions: list[list[float]]
    """The actions, which are taken in turn and then from the first again."""
    most_steps: int
    answers: Answers
    """The answers that were the same in two plays."""


def record(problem: Problem, max_steps: int) -> list[Probe]:
    """Play up to three episodes twice each. A slow benchmark gets fewer."""
    sizes = _sizes(problem)
    test = problem.main_split
    starts = dict.fromkeys([("train", 0), (test, sizes[test] // 2), ("train", sizes["train"] - 1)])
    if len(starts) == 1:
        starts = dict.fromkeys(("train", seed) for seed in range(3))
    started = time.monotonic()
    probes = []
    unsteady = set()
    for number, (split, episode) in enumerate(starts):
        try:
            actions = _draw(read_actions(problem.env, {}), np.random.default_rng(number))
            probe = Probe(
                split=split,
                episode=episode,
                actions=actions,
                most_steps=min(max_steps, _MOST_STEPS),
                answers={},
            )
            probe["answers"] = _play(problem, probe)
            again = _play(problem, probe)
        except Exception:  # The planner's own checks say what is wrong with the env.
            continue
        unsteady |= {name for name, seen in probe["answers"].items() if again.get(name) != seen}
        probes.append(probe)
        if time.monotonic() - started > _SECONDS_TO_RECORD:
            break
    for probe in probes:
        probe["answers"] = {k: v for k, v in probe["answers"].items() if k not in unsteady}
    # If neither of these repeats, the env ignores its seed, and all agreement is chance.
    return [] if {"the return", "the observation"} <= unsteady else probes


def replay(problem: Problem, probes: Sequence[Probe]) -> list[str]:
    """Play stored probes, and describe the first that now goes otherwise, twice in a row."""
    for probe in probes:
        if _difference_now(problem, probe) and (found := _difference_now(problem, probe)):
            return [found]
    return []


def differences(first: Sequence[Probe], second: Sequence[Probe]) -> list[str]:
    """Compare the probes of two folders, as far as they played the same."""
    plan = ("split", "episode", "actions", "most_steps")
    found = (
        _difference(one, other["answers"])
        for one, other in itertools.product(first, second)
        if all(one[key] == other[key] for key in plan)  # type: ignore[literal-required]
    )
    return list(filter(None, found))


def _difference_now(problem: Problem, probe: Probe) -> str | None:
    try:
        return _difference(probe, _play(problem, probe))
    except Exception as error:
        return f"{_title(probe)} now fails: {describe_error(error)}"


def _difference(probe: Probe, now: Answers) -> str | None:
    for name, stored in probe["answers"].items():
        for when, was in stored.items():
            found = now.get(name, {}).get(when, was)
            if len(found) != len(was) or not np.allclose(found, was, _TOLERANCE, 1e-12):
                change = f"{name} {when} was {_shown(was)}, and is now {_shown(found)}"
                return f"{_title(probe)} has changed: {change}"
    return None


def _title(probe: Probe) -> str:
    return f"{probe['split']} episode {probe['episode']}, played with the same seed and actions,"


def _shown(numbers: Sequence[float]) -> str:
    text = ", ".join(f"{number:.7g}" for number in numbers)
    return text if len(numbers) == 1 else f"[{text}]"


def _sizes(problem: Problem) -> dict[str, int]:
    return {split: len(places) for split, places in _whole_splits(problem).items()}


def _whole_splits(problem: Problem) -> dict[str, range]:
    """Undo a holdout, since runs with and without one share their probes."""
    splits = dict(problem.splits)
    splits["train"] = range(splits.pop("validation", splits["train"]).stop)
    return splits


def _draw(actions: Actions, rng: np.random.Generator) -> list[list[float]]:
    """Draw without the run's bins, for the same reason. An unbounded range gets small values."""
    rows = np.array([actions.draw(rng) for _ in range(_ACTIONS)])
    for place, dimension in enumerate(actions.dimensions):
        if dimension in actions.unbounded:
            rows[:, place] = np.clip(rng.random(_ACTIONS), dimension.low, dimension.high)
    return rows.tolist()


@borrowed_generators()
def _play(problem: Problem, probe: Probe) -> Answers:
    """Keep the observation and the return after 1, 2, 4, ... steps, and the episode's end."""
    space = read_actions(problem.env, {}).description
    player = Player(problem.env, _whole_splits(problem))
    answers: Answers = {"the return": {}, "the observation": {}}
    total = 0.0
    step = 0
    has_ended = False
    try:
        features = player.reset(probe["split"], probe["episode"], probe["episode"])
        answers["the observation"]["at the start"] = _summary(features)
        rows = itertools.islice(itertools.cycle(probe["actions"]), probe["most_steps"])
        for step, row in enumerate(rows, start=1):
            features, reward, *flags = player.step(spaces.to_action(space, np.array(row)))
            total += reward
            if has_ended := any(flags):
                break
            if step.bit_count() == 1:
                answers["the return"][f"after step {step}"] = [total]
                answers["the observation"][f"after step {step}"] = _summary(features)
        answers["the return"]["at the end"] = [total]
        answers["the number of steps"] = {"at the end": [step]}
        return answers | _figures(player.figures() if has_ended else {})
    finally:
        player.end_episode()


def _summary(features: np.ndarray) -> list[float]:
    """Keep a long observation's first entries, and the size of the rest."""
    rest = features[_ENTRIES_KEPT:].astype(float)
    return features[:_ENTRIES_KEPT].tolist() + ([float(np.abs(rest).sum())] if len(rest) else [])


def _figures(figures: Mapping[str, Any]) -> Answers:
    finite = {name: value for name, value in figures.items() if math.isfinite(value)}
    return {f"the figure {name}": {"at the end": [value]} for name, value in finite.items()}
