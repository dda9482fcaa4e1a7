from typing import Any

from baselines.api.context import open_context
from baselines.runs.running import Resources


def open_workplace(arguments: Any, source: Any = None) -> Any:
    names = ("workers", "device", "scheduler", "checkpoint_seconds", "time_limit")
    how = {key: arguments[key] for key in ("monitor", "callback", "dry_run", "accept_changes")}
    resources = Resources(**{name: arguments[name] for name in names})
    return open_context(arguments["out"], resources, source=source, **how)
