"""Value-based learners for DACBench, and the AC-Band configurator that tunes them."""

from __future__ import annotations

import importlib
from typing import Any

# Imported on first use: AC-Band, saved policies and `candid --help` need no torch.
_HOMES = {
    "Agent": "baselines.training.agent",
    "Policy": "baselines.training.policy",
    "load": "baselines.training.policy",
    "make_settings": "baselines.presets",
    "train": "baselines.api",
}
__all__ = sorted(_HOMES)

NEEDS_TORCH = (
    "the learners need torch, which is in the `baselines` extra: "
    'run `pip install ".[baselines]"` in the dacbench-candid checkout'
)


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module 'baselines' has no attribute {name!r}")
    try:
        return getattr(importlib.import_module(_HOMES[name]), name)
    except ModuleNotFoundError as error:
        if error.name == "torch":
            raise ModuleNotFoundError(NEEDS_TORCH, name="torch") from None
        raise
