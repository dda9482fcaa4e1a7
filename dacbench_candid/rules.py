"""A hand-written control scheme, declared beside its benchmark."""

from __future__ import annotations

import inspect
from collections.abc import Callable, Mapping
from typing import Any, ClassVar, TypeVar

from ConfigSpace import ConfigurationSpace

from dacbench_candid.ranges import ranges_as_space

_Function = TypeVar("_Function", bound=Callable[..., Mapping[str, Any]])


class Rule:
    """`function(seen, **constants)` gives the parameters' values by name.

    `seen` has the observations by name, and `step`. A further argument `memory` gets a dict that
    lasts for one episode. Every other argument is a constant, and its default is the rule as
    written.

    Args:
        ranges: For the constants to tune: (low, high), or a list of choices.
    """

    def __init__(self, function: Callable[..., Mapping[str, Any]], **ranges: Any) -> None:
        self.function = function
        _, *arguments = inspect.signature(function).parameters.values()
        self._has_memory = any(argument.name == "memory" for argument in arguments)
        self.defaults = {each.name: each.default for each in arguments if each.name != "memory"}
        for name, default in self.defaults.items():
            if default is inspect.Parameter.empty:
                raise ValueError(f"the constant {name} of {function.__name__} needs a default")
        for name in ranges:
            if name not in self.defaults:
                raise ValueError(
                    f"{function.__name__} has a range for {name}, but no such argument"
                )
        self.ranges = {name: _like(self.defaults[name], own) for name, own in ranges.items()}

    def space(self) -> ConfigurationSpace:
        return ranges_as_space(self.ranges)

    def __call__(
        self, seen: Mapping[str, float], memory: dict[str, Any], constants: Mapping[str, Any]
    ) -> Mapping[str, Any]:
        if self._has_memory:
            return self.function(seen, memory=memory, **constants)
        return self.function(seen, **constants)


def _like(default: Any, values: Any) -> Any:
    """Around a default of 0.5, (0, 1) is no range of integers."""
    is_real = isinstance(values, tuple) and any(isinstance(v, float) for v in (default, *values))
    return tuple(map(float, values)) if is_real else values


class HasRules:
    """A mixin that lets a benchmark's class declare rules."""

    rules: ClassVar[dict[str, Rule]] = {}

    @classmethod
    def rule(cls, function: Any = None, /, **ranges: Any) -> Any:
        """A decorator. The rule runs as a method under its name, and tuned as `NAME-tuned`."""

        def declare(function: _Function) -> _Function:
            cls.rules = {**cls.rules, function.__name__: Rule(function, **ranges)}
            return function

        return declare(function) if function else declare
