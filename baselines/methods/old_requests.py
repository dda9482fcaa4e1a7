"""Guessing which request began a stored run, where that was not recorded.

Folders from before release 0.3.0 and the journals of `tune` hold settings, but no request.
"""

from __future__ import annotations

from dataclasses import replace
from typing import TYPE_CHECKING

from baselines.settings.presets import PRESETS

if TYPE_CHECKING:
    from baselines.methods.settings import Request, StoredSettings


def may_have_begun(request: Request, begun: StoredSettings) -> bool:
    """Tell whether an earlier release would have made these settings of the request."""
    stored = begun.settings
    preset = request.record["preset"]
    given = {**request.overrides, "bins": request.all_overrides.get("bins")}
    given = {key: value for key, value in given.items() if value is not None}
    if preset not in ("tuned", "auto"):
        # Only the meaning of bins has changed: beside a Q-learner, and for integer ranges.
        return _gives(replace(request, overrides=given), begun)
    flat = {**stored.flat(), **given}
    for unit, other in (("episodes", "steps"), ("steps", "episodes")):
        if unit in request.overrides:
            flat.pop(other, None)
    others = (replace(request, preset=other) for other in PRESETS if other != preset)
    agrees = request.method.run_settings(stored.benchmark, flat)
    return request.with_defaults_of(begun, agrees).id == stored.id and not any(
        _gives(other, begun) for other in others
    )


def _gives(request: Request, begun: StoredSettings) -> bool:
    try:
        return request.with_defaults_of(begun, request.settings()).id == begun.settings.id
    except ValueError:  # There is no such preset for this benchmark.
        return False
