"""The verbs, which the commands call too. Each is imported on first use: some need torch."""

from __future__ import annotations

import importlib
from typing import Any

_HOMES = {
    "Run": "training",
    "train": "training",
    "run_study": "training",
    "tune": "tuning",
    "configure_program": "configuration",
    "Evaluation": "evaluation",
    "evaluate": "evaluation",
}


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module 'baselines.api' has no attribute {name!r}")
    return getattr(importlib.import_module(f"baselines.api.{_HOMES[name]}"), name)
