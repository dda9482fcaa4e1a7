"""Wording for errors in settings."""

from __future__ import annotations

import difflib
from collections.abc import Iterable, Mapping
from typing import Any

_TYPE_NAMES = ("int", "float", "str", "bool")


def unknown(kind: str, name: str, known: Iterable[str]) -> str:
    """The message for a name that we do not know, with the nearest one that we do."""
    known = sorted(known)
    nearest = difflib.get_close_matches(name.casefold(), known, n=1, cutoff=0.3)
    hint = f"did you mean {nearest[0]!r}? " if nearest else ""
    return f"unknown {kind} {name!r}; {hint}(allowed: {', '.join(known)})"


def explain(error: Exception) -> str:
    """An error as one line a fault, without pydantic's links."""
    from pydantic import ValidationError  # Not for `--help`.

    if not isinstance(error, ValidationError):
        return str(error)
    faults: dict[str, str] = {}
    for fault in error.errors():
        # Drop the names of a union's members, which pydantic adds to the location.
        keys = [str(k) for k in fault["loc"] if str(k).isidentifier() and k not in _TYPE_NAMES]
        message = fault["msg"].removeprefix("Value error, ")
        if fault["type"] not in ("value_error", "missing"):
            message += f", not {fault['input']!r}"
        faults.setdefault(".".join(keys), message)
    return "\n".join(f"{key}: {text}" if key else text for key, text in faults.items())


def differences(old: Mapping[str, Any], new: Mapping[str, Any], prefix: str = "") -> list[str]:
    """One line for each setting that differs."""
    lines = []
    for key in sorted(old.keys() | new.keys()):
        before = old.get(key)
        after = new.get(key)
        if isinstance(before, Mapping) and isinstance(after, Mapping):
            lines += differences(before, after, f"{prefix}{key}.")
        elif before != after:
            lines.append(f"{prefix}{key}: was {before!r}, now {after!r}")
    return lines


def describe_error(error: BaseException) -> str:
    return f"{type(error).__name__}: {error}"
