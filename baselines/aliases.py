"""Modules under the names that earlier releases gave them."""

from __future__ import annotations

import importlib
import sys
from importlib.machinery import ModuleSpec
from types import ModuleType
from typing import Any

MOVED = {
    "acband.configurators": ["acband.methods.published"],
    "acband.inputs.text": ["formats.text", "formats.instance_lists"],
    "acband.guided": ["acband.methods.guided"],
    "acband.runtime": ["acband.methods.runtime"],
    "acband.race": ["acband.targets.race"],
    "config": ["settings.config"],
    "files": ["formats.files", "formats.versions"],
    "lookup": ["settings.lookup"],
    "messages": ["settings.messages"],
    "learners.own_settings": ["settings.own_settings"],
    "learners.settings": ["methods.settings"],
    "policies.layout": ["layout"],
    "presets": ["methods.settings", "settings.presets"],
    "report.tournament": ["report.searches"],
    "study.executors": ["executors"],
    "study.planning": ["runs.planning"],
    "study.running": ["runs.running"],
    "study.search_spaces": ["tuning.spaces"],
    "study.store": ["runs.store"],
    "study.tasks": ["runs.tasks"],
    "study.trials": ["tuning.trials"],
    "study.tuning": ["tuning.search"],
    "training": [],
    "training.agent": ["methods.q.agent"],
    "training.automatic": ["methods.q.automatic"],
    "training.base": ["methods.training"],
    "training.loop": ["methods.q.loop"],
    "training.memory": ["memory"],
    "training.references": ["methods.earlier"],
    "training.sizing": ["methods.q.sizing"],
    "training.benchmarks": ["problems.making", "settings.neighbours"],
    "training.envs": ["problems.envs"],
    "training.evaluation": ["problems.evaluation"],
    "training.importance": ["problems.importance"],
    "training.kernels": ["engines.kernels"],
    "training.layout": ["layout"],
    "training.networks": ["engines.stacked.networks"],
    "training.passes": ["engines.stacked.passes"],
    "training.policy": ["policies.mlp", "policies.loading", "policies.base"],
    "training.problem": ["problems.problem"],
    "training.randomness": ["problems.randomness"],
    "training.replay": ["engines.replay"],
    "training.spaces": ["problems.spaces"],
    "training.stack": ["engines.base"],
    "training.update": ["engines.stacked.update"],
}
"""From each former module to those that hold its names now."""

SPLIT = {
    "report.results": ["report.sources"],
    "report.tables": ["report.markup"],
    "study": ["runs"],
}
"""The same for modules that are still there, and have given some names away."""

RENAMED = {
    "api.training": {"Plan": "RunPlan"},
    "engines.stacked.search": {"Search": "ByteArgmax"},
    "executors": {"pulse": "wanted_check", "with_pulse": "call_cancellably"},
    "formats.files": {"patiently": "retry"},
    "problems.envs": {"Outcome": "Transition"},
    "tuning.search": {"Search": "SearchOptions", "Outcome": "TuningResult"},
}
"""By module, from each former name to today's."""


def _home(name: str) -> ModuleType:
    return importlib.import_module(f"baselines.{name}")


def look_up(module: str, name: str) -> Any:
    """A name that `module` had. Each module in `SPLIT` or `RENAMED` has this as `__getattr__`."""
    own = module.removeprefix("baselines.")
    homes = [] if name.startswith("__") else {**MOVED, **SPLIT}.get(own, [own])
    for home in homes:
        members = vars(_home(home))
        today = RENAMED.get(home, {}).get(name, name)
        if today in members:
            return members[today]
    raise AttributeError(f"module {module!r} has no attribute {name!r}")


class _Aliases:
    def find_spec(self, name: str, path: Any = None, target: Any = None) -> ModuleSpec | None:
        package, _, rest = name.partition(".")
        if package != "baselines" or rest not in MOVED:
            return None
        return ModuleSpec(name, self, is_package=not MOVED[rest])  # type: ignore[arg-type]

    def create_module(self, spec: ModuleSpec) -> None:
        return None

    def exec_module(self, module: ModuleType) -> None:
        homes = MOVED[module.__name__.removeprefix("baselines.")]
        if len(homes) != 1:
            vars(module)["__getattr__"] = lambda name: look_up(module.__name__, name)
        else:  # The module itself, so that patching it under either name takes effect.
            sys.modules[module.__name__] = _home(homes[0])


def install() -> None:
    if not any(isinstance(finder, _Aliases) for finder in sys.meta_path):
        sys.meta_path.append(_Aliases())
