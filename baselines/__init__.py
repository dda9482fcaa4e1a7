"""Methods that learn to control an algorithm, and configurators that tune one."""

from __future__ import annotations

import importlib
from typing import Any

# Imported on first use: AC-Band, saved policies and `candid --help` need no torch.
_HOMES = {
    "Agent": "baselines.methods.q.agent",
    "Policy": "baselines.policies.base",
    "configure_program": "baselines.api.configuration",
    "evaluate": "baselines.api.evaluation",
    "explain": "baselines.api.explanation",
    "export": "baselines.policies.export",
    "load": "baselines.policies.loading",
    "make_settings": "baselines.methods.settings",
    "report": "baselines.reporting.writing",
    "run_study": "baselines.api.training",
    "train": "baselines.api.training",
    "tune": "baselines.api.tuning",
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
