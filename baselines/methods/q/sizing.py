"""A run's layout and its cost, known before anything is allocated."""

from __future__ import annotations

import itertools

import torch

from baselines import memory
from baselines.engines.replay import Replay
from baselines.layout import Layout
from baselines.learners import Learner
from baselines.methods.base import check_device_name
from baselines.problems.envs import NativeEnvs, envs_class
from baselines.problems.problem import Problem
from baselines.settings.config import RunSettings

# Replay records hold a joint action's index as a float32.
_MAX_OUTPUTS = 2**24
# Past this many parameters a stack falls out of the cache, and is slower than two smaller ones.
_STACK_PARAMETERS = 550_000
_MAX_STACK = 8
# A cluster's workers check for themselves; this only keeps the plan within reason.
_REMOTE_BYTES = 10**12


def make_layout(
    learner: Learner, problem: Problem, settings: RunSettings, order: tuple[int, ...] | None = None
) -> Layout:
    """`order` is the estimate that `settings.order == "auto"` stands for."""
    natural = tuple(range(len(problem.n_actions)))
    if isinstance(settings.order, tuple):
        order = settings.order
        if tuple(sorted(order)) != natural:
            raise ValueError(f"order is {list(order)}; it must have each of {list(natural)} once")
    elif settings.order == "reversed":
        order = natural[::-1]
    hide = settings.hyperparameters.hide_previous_action
    return Layout(
        heads=learner.heads,
        n_features=problem.n_features,
        n_actions=problem.n_actions,
        order=order or natural,
        hidden=settings.hyperparameters.hidden,
        hidden_features=problem.previous_action_features() if hide else (),
    )


def memory_needed(layout: Layout, settings: RunSettings) -> int:
    """Bytes for one seed, at the peak while a checkpoint is written."""
    hyper = settings.hyperparameters
    # Weights, target, gradient and two moments; the checkpoint copies four of them twice.
    networks = 13 * layout.n_parameters
    replay = 3 * hyper.replay_size * Replay.record_size(layout)
    batch = layout.n_heads * hyper.batch_size * (4 * sum(layout.hidden) + 128 + layout.n_inputs)
    return 4 * (networks + replay + batch)


def check_device(device: str, here: bool = True) -> None:
    """`here` says that the runs will be made on this machine."""
    check_device_name(device)
    if here and device != "cpu" and (torch.device(device).index or 0) >= torch.cuda.device_count():
        raise ValueError(f"the device is {device}, but this torch finds no such CUDA GPU; use cpu")


def check_memory(
    layout: Layout, settings: RunSettings, device: str = "cpu", here: bool = True
) -> None:
    free = memory.available_to_one() if here else _REMOTE_BYTES
    if here and device != "cpu":
        free = min(free, torch.cuda.mem_get_info(torch.device(device).index or 0)[0])
    needed = memory_needed(layout, settings)
    outputs = max(layout.outputs)
    if needed <= free and outputs <= _MAX_OUTPUTS:
        return
    advice = "Lower width, batch_size or replay_size"
    if layout.heads == "joint" and outputs > 10_000:
        advice = (
            "Use saql, simsdqn, iql, vdn, qmix or saql-vdn, which need "
            f"{sum(layout.n_actions):,} outputs, or fewer dimensions or actions"
        )
    raise ValueError(
        f"{settings.learner} is too large here: {outputs:,} outputs (at most {_MAX_OUTPUTS:,}) "
        f"and {layout.n_parameters:,} parameters need {needed // 10**6:,} MB a seed, and "
        f"{free // 10**6:,} MB is free. {advice}"
    )


def can_stack(problem: Problem, settings: RunSettings) -> bool:
    """Whether the envs of several seeds keep in step."""
    in_step = settings.steps is not None or problem.horizon is not None
    if not (in_step and problem.lockstep):
        return False
    return envs_class(problem, settings, settings.hyperparameters.n_envs) is not NativeEnvs


def largest_stack(layout: Layout, problem: Problem, settings: RunSettings, device: str) -> int:
    """How many seeds should step together in the stacked engine."""
    if not can_stack(problem, settings):
        return 1
    if device != "cpu":
        return max(1, min(64, 2**31 // memory_needed(layout, settings)))
    return max(1, min(_MAX_STACK, _STACK_PARAMETERS // layout.n_parameters))


def update_flops(layout: Layout, settings: RunSettings) -> float:
    """The products of one plain update: three forward passes and one backward."""
    first = layout.hidden[0]
    hidden = layout.hidden
    inputs = int(layout.visible().sum()) - layout.n_heads
    middle = layout.n_heads * sum(a * b for a, b in itertools.pairwise(hidden))
    weights = inputs * first + middle + hidden[-1] * sum(layout.outputs)
    return 2.0 * settings.hyperparameters.batch_size * (5 * weights - inputs * first)
