"""Other libraries' models, and plain functions, as controllers of an env."""

from __future__ import annotations

import inspect
from collections.abc import Callable
from typing import Any

import numpy as np

from baselines.problems.conventions import action_masks_of, takes_keyword

Controller = Callable[[Any, int], Any]
"""A function from the env's own observation, and the steps taken, to its own action."""


def as_controller(method: Any, env: Any) -> Controller:
    """Return what plays a model with `predict`, or a function of one or two arguments."""
    if hasattr(method, "predict"):
        return _predicting(method, env)
    if not callable(method):
        raise ValueError(
            f"the policy is {method!r}; it must be ours, a callable, or have `predict`"
        )
    try:
        signature = inspect.signature(method)
        signature.bind(None)
        if hasattr(getattr(method, "__self__", None), "act_batch"):  # `act` of one of our policies.
            return method
    except TypeError:
        return method
    except ValueError:  # A built-in has no signature.
        pass
    return lambda observation, _: method(observation)


def _predicting(model: Any, env: Any) -> Controller:
    """Give a model what it had in training: its memory, normalised inputs, and the masks."""
    state = None
    normaliser = _normaliser(model)
    masks = _masks(model, env)

    def act(observation: Any, step: int) -> Any:
        nonlocal state
        inputs: dict[str, Any] = {"action_masks": masks()} if masks else {}
        if step and state is not None:
            inputs |= {"state": state, "episode_start": np.array([False])}
        seen = observation if normaliser is None else normaliser.normalize_obs(observation)
        action, state = model.predict(seen, deterministic=True, **inputs)
        return action

    return act


def _masks(model: Any, env: Any) -> Callable[[], Any] | None:
    masks = action_masks_of(env)
    if masks is None and "action_masks" in inspect.signature(model.predict).parameters:
        raise ValueError(
            "this model takes action masks, but the env has no method action_masks; "
            "give the env with the wrappers that it had in training"
        )
    return masks if takes_keyword(model.predict, "action_masks") else None


def _normaliser(model: Any) -> Any:
    normaliser = getattr(model, "get_vec_normalize_env", lambda: None)()
    if normaliser is None and _was_trained_normalised(model):
        raise ValueError(
            "this model was trained on normalised observations, and its file lacks the statistics; "
            "load it with them: load(path, env=VecNormalize.load(statistics, envs))"
        )
    return normaliser


def _was_trained_normalised(model: Any) -> bool:
    """Read the traces that `VecNormalize` leaves in a model of Stable-Baselines3.

    An on-policy model keeps a raw observation only under a normaliser. An off-policy model always
    keeps one, so it is known only by a last input that its env could not have given.
    """
    if getattr(model, "_last_original_obs", None) is None:
        return False
    if not hasattr(model, "replay_buffer"):
        return True
    space = model.observation_space
    seen = model._last_obs
    raw = model._last_original_obs
    parts = [(space, seen, raw)]
    if isinstance(seen, dict):
        parts = [(space[key], seen[key], raw[key]) for key in seen]
    return any(
        _is_outside(part, own_seen) and not _is_outside(part, own_raw)
        for part, own_seen, own_raw in parts
    )


def _is_outside(space: Any, observations: np.ndarray) -> bool:
    if not hasattr(space, "low"):
        return False
    return bool(((observations < space.low) | (observations > space.high)).any())
