"""The setting `bins`, which says how a continuous parameter becomes choices.

Every way of writing it is read into one form: for each parameter's name, or "*" for all others,
either {"values": [...]}, or {"levels": [5, 5]} with perhaps "low", "high" and "log".
"""

from __future__ import annotations

import math
import re
from collections.abc import Mapping
from numbers import Real
from typing import Any

ALL = "*"
_MAX_VALUES = 10**12
_MAX_COUNT = 10_000
_LEVELS = re.compile(r"(\d+)(?:\s*[x×]\s*(\d{1,2}))?(?:\s*@([^:]+):([^:]+)(:\s*log)?)?")
_FORMS = (
    "a count (5), levels from coarse to fine (5x3), either with bounds (5@0:1, 5x2@1e-4:1:log), "
    "or values (0.1,0.5,2)"
)


def read_bins(given: Any) -> dict[str, dict[str, Any]]:
    """Read one rule, a mapping of names to rules, or texts such as "5" and "lr=5x3"."""
    if isinstance(given, Mapping):
        return {str(name): _rule(rule) for name, rule in sorted(given.items())}
    texts = [given] if isinstance(given, str) else given
    if not (isinstance(texts, list | tuple) and all(isinstance(text, str) for text in texts)):
        return {ALL: _rule(given)}
    named: dict[str, str] = {}
    for text in texts:
        name, _, rule = text.rpartition("=")
        if named.setdefault(name.strip() or ALL, rule) != rule:
            raise ValueError(f"there are two rules for {name.strip() or 'all parameters'}")
    return read_bins(named)


def _rule(given: Any) -> dict[str, Any]:
    try:
        rule = _parse(given)
        if set(rule) == {"values"}:
            values = [float(value) for value in rule["values"]]
            if 2 <= len(set(values)) == len(values) and all(map(math.isfinite, values)):
                return {"values": values}
        elif set(rule) - {"log"} in ({"levels"}, {"levels", "low", "high"}):
            return _checked_levels(**rule)
    except (TypeError, ValueError):
        pass
    raise ValueError(
        f"{given!r} must be {_FORMS}, with 2 to {_MAX_COUNT:,} different choices a level"
    )


def _parse(given: Any) -> Mapping[str, Any]:
    if isinstance(given, Mapping):
        return given
    if isinstance(given, Real):
        return {"levels": [given]}
    if not isinstance(given, str):
        return {"values": given}
    match = _LEVELS.fullmatch(given.strip().casefold())
    if not match:
        return {"values": given.strip("[] ").split(",")}
    count, levels, low, high, log = match.groups()
    bounds = {"low": low, "high": high, "log": bool(log)} if low else {}
    return {"levels": [int(count)] * int(levels or 1), **bounds}


def _checked_levels(levels: Any, low: Any = None, high: Any = None, log: Any = None) -> Any:
    counts = [int(count) for count in levels]
    if counts != list(levels) or not 2 <= min(counts) <= max(counts) <= _MAX_COUNT:
        raise ValueError
    if math.prod(counts) > _MAX_VALUES:
        raise ValueError
    if low is None:
        return {"levels": counts} | ({} if log is None else {"log": bool(log)})
    if not (0 if log else -math.inf) < float(low) < float(high) < math.inf:
        raise ValueError
    return {"levels": counts, "low": float(low), "high": float(high), "log": bool(log)}
