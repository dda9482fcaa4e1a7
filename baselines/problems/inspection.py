"""What a few random episodes show about an env, before any run starts."""

from __future__ import annotations

import itertools
import time
import warnings
from collections.abc import Iterator, Mapping
from typing import Any

import numpy as np

from baselines.problems import spaces
from baselines.problems.conventions import refuse_masks, refuse_normalisers
from baselines.problems.global_state import borrowed_generators
from baselines.problems.making import instance_content
from baselines.problems.player import Player
from baselines.problems.problem import Problem
from dacbench_candid.external import ProgramError

EPISODES = 3
_MOST_STEPS = 2_000
_STEPS_COMPARED = 20


def _random_steps(problem: Problem, player: Player, episode: int, steps: int) -> Iterator[Any]:
    """Play one random episode, step by step. Use it inside `borrowed_generators`."""
    rng = np.random.default_rng(episode)
    yield player.reset("train", episode, episode, training=True).tolist()
    for _ in range(steps):
        action = spaces.to_action(problem.action_space, problem.actions.draw(rng))
        features, reward, *flags = player.step(action)
        yield features.tolist(), reward
        if any(flags):
            break
    player.end_episode()


@borrowed_generators()
def _random_episode(problem: Problem, episode: int, steps: int) -> list[Any]:
    return list(_random_steps(problem, problem.player, episode, steps))


def copies_disturb_each_other(problem: Problem) -> bool:
    """Whether a program plays otherwise beside a copy of itself, as with one scratch file."""
    if not getattr(problem.env.unwrapped, "is_program", False) or problem.make_env is None:
        return False
    alone = [_random_episode(problem, episode, _STEPS_COMPARED) for episode in (0, 1, 0)]
    if alone[0] != alone[2]:
        return False  # There is no telling.
    players = problem.player, problem.copied_player()
    episodes = [_random_steps(problem, each, n, _STEPS_COMPARED) for n, each in enumerate(players)]
    try:
        with borrowed_generators():
            together = list(itertools.zip_longest(*episodes))
    except ProgramError:
        return True
    finally:
        for player in players:
            player.end_episode()
    return together != list(itertools.zip_longest(*alone[:2]))


def _length_and_quickest_step(problem: Problem, most_steps: int) -> tuple[float, float]:
    """Time a few random episodes. The quickest counts, since others may include compiling."""
    lengths = []
    step_seconds = []
    for episode in range(EPISODES):
        started = time.perf_counter()
        lengths.append(len(_random_episode(problem, episode, most_steps)) - 1)
        step_seconds.append((time.perf_counter() - started) / lengths[-1])
    return sum(lengths) / EPISODES, min(step_seconds)


def episode_length(problem: Problem, max_steps: int) -> float:
    """The horizon, or else the mean length of a few random episodes of at most 2,000 steps."""
    if problem.horizon:
        return min(problem.horizon, max_steps)
    return length_and_step_seconds(problem, max_steps)[0]


def length_and_step_seconds(problem: Problem, max_steps: int) -> tuple[float, float]:
    """Return `episode_length`, and the time of a step in random play."""
    if not problem.horizon:
        return _length_and_quickest_step(problem, min(max_steps, _MOST_STEPS))
    seconds = 0.0 if problem.cheap else _length_and_quickest_step(problem, _STEPS_COMPARED)[1]
    return episode_length(problem, max_steps), seconds


def final_figures(problem: Problem, max_steps: int) -> list[str] | None:
    """The numbers in `info` at the end of a random episode; None if it is too long to wait for."""
    steps = min(max_steps, _MOST_STEPS)
    cut_by_us = len(_random_episode(problem, 0, steps)) > steps < max_steps
    return None if cut_by_us else list(problem.player.figures())


def check_pitfalls(problem: Problem) -> None:
    """Refuse what would make a run's figures wrong, and name what limits their meaning."""
    refuse_normalisers(problem.env)
    refuse_masks(problem.env, problem.player.info)
    if text := _tests_on_training_set(problem):
        warnings.warn(text, stacklevel=2)
    if problem.dynamics is None:
        first, second = (_random_episode(problem, 0, _STEPS_COMPARED) for _ in range(2))
        if first != second:
            warnings.warn(
                "the env plays another episode for the same seed and actions, so runs will not "
                "repeat or resume exactly; draw from self.np_random, random or numpy.random, or in "
                "a program from its {seed}",
                stacklevel=2,
            )


def _tests_on_training_set(problem: Problem) -> str | None:
    # A built-in set of one of ours is meant as it is: the GA's test episodes are fresh draws.
    config = getattr(problem.env.unwrapped, "config", None)
    if problem.main_split == "train" or not isinstance(config, Mapping):
        return None
    paths = config.get("instance_set_path"), config.get("test_set_path")
    if paths == ("built-in", "built-in") and problem.stochastic:
        return None
    train, test = (
        {repr(instance_content(instance)) for instance in problem.instances(split).values()}
        for split in ("train", problem.main_split)
    )
    if not test <= train:
        return None
    return (
        "every test instance is a training instance too, so the test return says nothing about "
        "new instances; give --test-instances"
    )
