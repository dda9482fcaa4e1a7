"""The conventions of other libraries' envs: wrappers, masks and the old Gym interface.

Each is honoured, or else refused by name, so that no env is played otherwise than it was meant.
"""

from __future__ import annotations

import inspect
from collections.abc import Callable, Iterator, Mapping
from typing import Any

import gymnasium

_MASK_KEYS = ("action_mask", "action_masks")
_PORTING = (
    "An env must subclass gymnasium.Env. Its reset(seed=None, options=None) must return "
    "(observation, info), and its step (observation, reward, terminated, truncated, info). "
    "The package shimmy can wrap an old env"
)


class EnvError(ValueError):
    """The env does something that no learner can use."""


def layers(env: Any) -> Iterator[Any]:
    """Yield the wrappers, from the outside in, and last the env itself."""
    yield env
    # `isinstance` would not do: DACBench's wrappers pass for the env that they wrap.
    if issubclass(type(env), gymnasium.Wrapper):
        yield from layers(object.__getattribute__(env, "env"))


def takes_keyword(function: Callable[..., Any], name: str) -> bool:
    try:
        inspect.signature(function).bind_partial(**{name: None})
    except TypeError:
        return False
    return True


def old_gym_error(cause: str) -> EnvError:
    return EnvError(f"the env is in the old Gym style: {cause}. {_PORTING}")


def refuse_old_gym(env: Any) -> None:
    """Refuse an env, or its class, that cannot be called as Gymnasium's are."""
    if not (hasattr(env, "reset") and hasattr(env, "step")):
        return
    cls = env if isinstance(env, type) else type(env)
    if not issubclass(cls, gymnasium.Env):
        if hasattr(env, "num_envs"):
            raise EnvError(f"{cls.__name__} is a vector env; give one env, or what makes one")
        raise old_gym_error(f"{cls.__name__} is not a gymnasium.Env")
    if not isinstance(env, type) and not takes_keyword(env.unwrapped.reset, "seed"):
        raise old_gym_error("its reset takes no seed")


def translates_actions(env: Any) -> bool:
    """Tell whether a wrapper changes actions, so that the inner env's ConfigSpace does not hold."""
    wrapped = any(issubclass(type(layer), gymnasium.ActionWrapper) for layer in layers(env))
    return wrapped or env.action_space != env.unwrapped.action_space


def rules_hold(env: Any) -> bool:
    """Tell whether the inner env's rules would see and choose what they were written for."""
    observes = any(issubclass(type(layer), gymnasium.ObservationWrapper) for layer in layers(env))
    return not (observes or translates_actions(env))


def action_masks_of(env: Any) -> Callable[[], Any] | None:
    """Return the outermost `action_masks` method, where sb3-contrib looks for it too."""
    for layer in layers(env):
        if inspect.getattr_static(layer, "action_masks", ...) is not ...:
            return layer.action_masks if callable(layer.action_masks) else None
    return None


def refuse_masks(env: Any, info: Mapping[str, Any]) -> None:
    """Refuse an env that forbids actions, since our policies choose among all of them."""
    observed = getattr(env.observation_space, "spaces", ())
    # The mask of Gymnasium's own Taxi is a hint: it marks the moves that change nothing.
    is_hint = type(env.unwrapped).__module__.startswith("gymnasium.")
    found = ["its method action_masks"] if action_masks_of(env) else []
    for key in _MASK_KEYS:
        if isinstance(observed, Mapping) and key in observed:
            found.append(f"the key {key} of its observation")
        if key in info and not is_hint:
            found.append(f"the key {key} of its info")
    if found:
        raise EnvError(
            f"the env has action masks ({found[0]}), and this package's methods would ignore them. "
            "Train a masked model elsewhere, and score it with `evaluate`; or, if the env copes "
            "with every action, rename the masks"
        )


def _wrappers_named(env: Any, name: str) -> list[Any]:
    return [layer for layer in layers(env) if name in (cls.__name__ for cls in type(layer).__mro__)]


def refuse_normalised_observations(env: Any) -> None:
    for layer in _wrappers_named(env, "NormalizeObservation"):
        if getattr(layer, "update_running_mean", True):
            raise EnvError(
                "NormalizeObservation keeps statistics that are not saved with a policy, which "
                "would act otherwise once loaded; remove the wrapper, and set standardise = true. "
                "To keep its present statistics, set its update_running_mean to False"
            )


def refuse_normalisers(env: Any) -> None:
    refuse_normalised_observations(env)
    if _wrappers_named(env, "NormalizeReward"):
        raise EnvError(
            "under NormalizeReward the returns would be normalised ones; use reward_scale instead"
        )
