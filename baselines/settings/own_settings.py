"""A learner's or a method's own settings: its class's annotated attributes with plain values."""

from __future__ import annotations

import inspect
import sys
import typing
import warnings
from collections.abc import Mapping
from functools import cache
from typing import Any

from pydantic import BaseModel, Field, create_model

from baselines.settings.base import Settings
from baselines.settings.config import COMMON_KEYS
from baselines.settings.errors import unknown

_PLAIN = bool | int | float | str | tuple | list | None
_ARGUMENTS = ("seeds", "out", "preset", "workers", "device", "name", "label")


@cache
def _model(cls: type) -> type[BaseModel]:
    fields: dict[str, Any] = {}
    for base in reversed(cls.__mro__):
        for name, hint in inspect.get_annotations(base).items():
            default = getattr(cls, name, ...)
            if name.startswith("_") or "ClassVar" in str(hint) or not isinstance(default, _PLAIN):
                continue
            if name in ("heads", "lookahead", "shared_batch", "paper_preset", "rung", "title"):
                continue
            if name in (*getattr(cls, "common_keys", COMMON_KEYS), *_ARGUMENTS):
                warnings.warn(
                    f"{base.__name__}.{name} cannot be set, since every learner has a setting "
                    f"{name}; rename it, or annotate it as a ClassVar",
                    stacklevel=2,
                )
                continue
            holder = type("Hint", (), {"__annotations__": {name: hint}})
            scope = vars(sys.modules.get(base.__module__, typing))
            try:
                hint = typing.get_type_hints(holder, scope, include_extras=True)[name]
            except NameError:  # Imported for type checkers only.
                hint = Any
            fields[name] = hint, Field(default, validate_default=False)
    return create_model(cls.__name__, __base__=Settings, **fields)


def own_defaults(cls: type) -> dict[str, Any]:
    return _model(cls)().model_dump(mode="json", warnings=False)


def users_defaults(cls: type) -> dict[str, Any]:
    """Return the own defaults that a user's class declares, and none of this package's does."""

    def is_users(name: str) -> bool:
        holder = next(base for base in cls.__mro__ if name in vars(base))
        return not holder.__module__.startswith("baselines.")

    return {name: value for name, value in own_defaults(cls).items() if is_users(name)}


def own_values(learner: Any) -> dict[str, Any]:
    """Return all of a learner's own settings, as it has them."""
    model = _model(learner.__class__)
    values = {name: getattr(learner, name) for name in model.model_fields}
    return model.model_construct(**values).model_dump(mode="json", warnings=False)


def validated(cls: type, values: Mapping[str, Any]) -> BaseModel:
    model = _model(cls)
    for key in values:
        if key not in model.model_fields:
            raise ValueError(f"{cls.__name__}: " + unknown("setting", key, model.model_fields))
    # A default is taken as it is declared, even where it does not fit its annotation.
    defaults = own_defaults(cls)
    return model.model_validate({k: v for k, v in values.items() if repr(v) != repr(defaults[k])})


def completed(cls: type, values: Mapping[str, Any]) -> dict[str, Any]:
    """Return every own setting in JSON's types: the validated values, and the other defaults."""
    given = validated(cls, values).model_dump(mode="json", exclude_defaults=True)
    return own_defaults(cls) | given
