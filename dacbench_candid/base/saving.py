"""Configs as JSON, and back. Reading imports nothing that the file names."""

from __future__ import annotations

import dataclasses
import os
import sys
from collections.abc import Mapping
from functools import partial
from types import FunctionType
from typing import Any

import gymnasium
import numpy as np
from ConfigSpace import ConfigurationSpace

FORMAT_VERSION = 1
_TAG = "__candid__"


def encode(value: Any) -> Any:
    """`value` in JSON's types. What cannot be restored is refused, never left out."""
    if isinstance(value, np.ndarray | np.generic):
        return encode(value.tolist())
    if isinstance(value, float) and not np.isfinite(value):
        return {_TAG: "float", "value": str(value)}
    if value is None or isinstance(value, bool | int | float | str):
        return value
    if isinstance(value, os.PathLike):
        return os.fspath(value)
    if isinstance(value, range):
        return {_TAG: "range", "value": [value.start, value.stop, value.step]}
    if isinstance(value, list | tuple):
        return [encode(item) for item in value]
    if isinstance(value, ConfigurationSpace):
        return {_TAG: "config_space", "value": encode(value.to_serialized_dict())}
    if isinstance(value, Mapping):
        if all(isinstance(key, str) for key in value):
            return {key: encode(item) for key, item in value.items()}
        return {_TAG: "pairs", "value": encode(list(value.items()))}
    if isinstance(value, gymnasium.spaces.Box):
        return {_TAG: "box", "value": encode([value.low, value.high, str(value.dtype)])}
    if isinstance(value, partial):
        return {_TAG: "wrapper", "value": encode([value.func, value.args, value.keywords])}
    if isinstance(value, type) and issubclass(value, np.generic):
        return {_TAG: "dtype", "value": np.dtype(value).name}
    if isinstance(value, type | FunctionType) and value.__qualname__.isidentifier():
        return {_TAG: "name", "value": [value.__module__, value.__qualname__]}
    if dataclasses.is_dataclass(value):
        return encode(vars(value))
    raise ValueError(
        f"{value!r} cannot be saved; a config can hold plain data, Box spaces, "
        "and functions and wrappers defined at the top level of a module"
    )


def decode(value: Any) -> Any:
    if isinstance(value, list):
        return [decode(item) for item in value]
    if not isinstance(value, dict):
        return value
    if _TAG not in value:
        return {key: decode(item) for key, item in value.items()}
    kind = value[_TAG]
    content = decode(value["value"])
    if kind == "float":
        return float(content)
    if kind == "config_space":
        return ConfigurationSpace.from_serialized_dict(content)
    if kind == "range":
        return range(*content)
    if kind == "pairs":
        return dict(content)
    if kind == "box":
        low, high, dtype = content
        return gymnasium.spaces.Box(np.array(low, dtype), np.array(high, dtype), dtype=dtype)
    if kind == "dtype":
        return np.dtype(content).type
    if kind == "name":
        return _already_imported(*content)
    if kind == "wrapper":
        return partial(check_wrapper(content[0]), *content[1], **content[2])
    raise ValueError(f"the config holds an entry of the unknown kind {kind!r}")


def check_wrapper(wrapper: Any) -> Any:
    """Refuse all but wrapper classes, since a function from a file could do anything."""
    cls = wrapper.func if isinstance(wrapper, partial) else wrapper
    if not (isinstance(cls, type) and issubclass(cls, gymnasium.Wrapper)):
        raise ValueError(f"{cls!r} cannot be in a saved config; it must be a gymnasium.Wrapper")
    return wrapper


def _already_imported(module: str, name: str) -> Any:
    found = vars(sys.modules[module]).get(name) if module in sys.modules else None
    if not isinstance(found, type | FunctionType):
        raise ValueError(
            f"the config refers to {module}.{name}; import {module} before loading it "
            "(loading a config never imports code)"
        )
    return found
