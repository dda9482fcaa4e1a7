"""The fingerprint of instances: files by their content, and objects by their fields."""

from __future__ import annotations

import hashlib
import inspect
import os
from collections.abc import Iterable, Iterator, Mapping
from numbers import Integral, Real
from pathlib import Path
from typing import Any

import numpy as np

from baselines.formats.files import file_digest
from baselines.formats.plain import plain

_DEEPEST = 6


def of_instances(instances: Iterable[Any], folder: Path | None = None) -> str:
    """`folder` is where relative paths start."""
    if isinstance(instances, range):
        instances = [repr(instances)]
    digest = hashlib.sha256()
    for instance in instances:
        for part in _parts(instance, folder or Path(), _DEEPEST):
            digest.update(part + b";")
    return digest.hexdigest()[:16]


def _parts(value: Any, folder: Path, depth: int) -> Iterator[bytes]:
    if isinstance(value, str | os.PathLike):
        path = os.path.join(folder, getattr(value, "path", value))  # noqa: PTH118
        if os.path.isfile(path):  # noqa: PTH113
            yield file_digest(Path(path)).encode()
        else:
            yield os.fsencode(getattr(value, "label", value))
    elif isinstance(value, Integral | bytes):
        yield repr(plain(value)).encode()
    elif isinstance(value, Real | np.ndarray | np.generic):
        yield _numbers(np.asarray(value))
    elif inspect.isroutine(value) or inspect.isclass(value) or inspect.ismodule(value):
        yield value.__name__.encode()
    elif (fields := _fields(value)) is None:
        yield os.fsencode(repr(plain(value)))
    elif depth:
        for field in fields:
            yield from _parts(field, folder, depth - 1)
        yield b")"


def _numbers(array: np.ndarray) -> bytes:
    if array.dtype.kind == "O":
        return os.fsencode(repr(plain(array)))
    # In single precision, since the last bits differ between machines.
    with np.errstate(over="ignore", under="ignore"):
        return (array.astype(np.float32) if array.dtype.kind == "f" else array).tobytes()


def _fields(value: Any) -> Iterable[Any] | None:
    """None for an object that shows no more than its text."""
    if isinstance(value, Mapping):
        return [part for pair in value.items() for part in pair]
    if isinstance(value, list | tuple):
        return value
    if hasattr(value, "__array__") and not getattr(value, "requires_grad", False):
        return [np.asarray(value)]
    slots = [getattr(value, name, None) for name in getattr(value, "__slots__", ())]
    return [*slots, *getattr(value, "__dict__", {}).values()] or None
