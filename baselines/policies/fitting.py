"""Whether a policy fits an env that it may not have been trained on."""

from __future__ import annotations

import numpy as np

from baselines.policies.base import Policy
from baselines.policies.fixed import ConstantPolicy, RandomPolicy
from baselines.policies.rule import RulePolicy
from baselines.problems.conventions import refuse_masks, translates_actions
from baselines.problems.parameters import Parameter, parameters_of
from baselines.problems.problem import Problem
from baselines.settings.dacbench_imports import name_key

# Stored policies have DACBench's names for these envs' observations, which we correct.
_RENAMED = ("luby", "functionapproximation")


def adopt(problem: Problem, policy: Policy) -> None:
    """Make the problem take this policy's actions, or raise ValueError if it does not fit."""
    refuse_masks(problem.env, problem.player.info)
    trained = parameters_of(policy.action_space)
    _check_actions(trained, problem)
    policy.bind(problem.rules)
    if not isinstance(policy, ConstantPolicy | RandomPolicy):
        _check_observation(policy, problem)
    if "range" in map(_form, trained):  # Its values count, even if this env has other bounds.
        problem.action_space = policy.action_space


def _form(parameter: Parameter) -> int | str:
    return "range" if parameter.bins or parameter.kind == "real" else parameter.count


def _fits(own: Parameter, here: Parameter) -> bool:
    if _form(own) == _form(here) or (own.bins and here.kind == "integer"):
        return True
    # A stored policy may lack an integer's top value, as DACBench's mixed spaces do.
    are_integers = own.kind == here.kind == "integer"
    return are_integers and own.low == here.low and own.high == here.high - 1


def _check_actions(trained: list[Parameter], problem: Problem) -> None:
    here = problem.actions.parameters
    if len(trained) != len(here) or not all(map(_fits, trained, here)):
        raise ValueError(
            f"the benchmark has the action counts {[*map(_form, here)]}; "
            f"this policy was trained on {[*map(_form, trained)]}"
        )
    for own, other in zip(trained, here, strict=True):
        are_labelled = own.name == other.name and own.labels and other.labels
        if are_labelled and list(own.labels) != list(other.labels):
            raise ValueError(
                f"the choices of {own.name} are {list(other.labels)}; "
                f"this policy was trained on {list(own.labels)}"
            )
        has_other_bounds = own.low < own.high and (own.low, own.high) != (other.low, other.high)
        if own.kind == "real" and has_other_bounds and translates_actions(problem.env):
            raise ValueError(
                f"this policy sets {own.name} from {own.low:g} to {own.high:g}, but an action "
                f"wrapper takes {other.low:g} to {other.high:g}; remove the wrapper"
            )


def _check_observation(policy: Policy, problem: Problem) -> None:
    trained = policy.observation_space.get("names")
    here = problem.observation_space.get("names")
    is_renamed = name_key(type(problem.env.unwrapped).__name__.removesuffix("Env")) in _RENAMED
    if trained and here and trained != here and not is_renamed:
        raise ValueError(
            f"the observation is ({', '.join(here)}), but this policy was trained on "
            f"({', '.join(trained)}); give the benchmark the options that it had in training"
        )
    if not (isinstance(policy, RulePolicy) or hasattr(policy, "reference")):
        with np.errstate(all="ignore"):  # Raises ValueError for another number of entries.
            policy.chooser(1)(np.zeros((1, problem.n_features)), np.zeros(1, int))
