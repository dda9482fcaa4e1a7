"""Run folders: `DIR/runs/<learner>-<id>/seed-<n>/`. One writer a run; the result comes last."""

from __future__ import annotations

import platform
import re
import warnings
from collections.abc import Iterator
from dataclasses import dataclass
from importlib import metadata
from pathlib import Path
from typing import Any

import numpy as np
from filelock import FileLock

from baselines.config import RunSettings
from baselines.files import (
    DamagedFileError,
    read_arrays,
    read_json,
    safe_name,
    write_arrays,
    write_json,
)
from baselines.messages import differences

_PACKAGES = ("dacbench-candid", "dacbench", "gymnasium", "numpy", "torch", "ConfigSpace")


def versions() -> dict[str, str]:
    found = {"python": platform.python_version()}
    for name in _PACKAGES:
        try:
            found[name] = metadata.version(name)
        except metadata.PackageNotFoundError:
            continue
    return found


def _read_if_whole(path: Path) -> dict[str, Any] | None:
    try:
        return read_json(path)
    except FileNotFoundError:
        return None
    except DamagedFileError as error:
        warnings.warn(f"{error}; treating it as missing", stacklevel=2)
        return None


@dataclass(frozen=True)
class RunFolder:
    """One seed of one setting."""

    path: Path

    @property
    def seed(self) -> int:
        return int(self.path.name.removeprefix("seed-"))

    @property
    def policy_path(self) -> Path:
        return self.path / "policy.safetensors"

    @property
    def _checkpoints(self) -> tuple[Path, Path]:
        return self.path / "checkpoint.safetensors", self.path / "checkpoint-before.safetensors"

    def lock(self) -> FileLock:
        """The operating system releases it when its holder dies."""
        return FileLock(self.path / ".lock")

    def result(self) -> dict[str, Any] | None:
        """What a run that has ended left. A run that diverged has a `failure`."""
        return _read_if_whole(self.path / "result.json")

    def progress(self) -> dict[str, Any] | None:
        """An unfinished run's curve so far, and its `error` if its last attempt had one."""
        return _read_if_whole(self.path / "progress.json")

    def write_progress(self, share: float, curve: list[dict[str, Any]]) -> None:
        write_json(self.path / "progress.json", {"progress": share, "curve": curve})

    def write_error(self, message: str) -> None:
        known = self.progress() or {"progress": 0.0, "curve": []}
        write_json(self.path / "progress.json", {**known, "error": message})

    def write_checkpoint(self, arrays: dict[str, np.ndarray], facts: dict[str, Any]) -> None:
        latest, before = self._checkpoints
        if latest.exists():
            latest.replace(before)
        write_arrays(latest, arrays, facts)

    def read_checkpoint(self) -> tuple[dict[str, np.ndarray], dict[str, Any]] | None:
        """The newest checkpoint that is whole. Call it while holding the lock."""
        for path in self._checkpoints:
            try:
                return read_arrays(path)
            except FileNotFoundError:
                continue
            except DamagedFileError as error:
                warnings.warn(f"{error}; going back to an earlier point", stacklevel=2)
                path.replace(path.with_suffix(".damaged"))
        return None

    def write_result(self, result: dict[str, Any]) -> None:
        write_json(self.path / "result.json", result)
        for path in (*self._checkpoints, self.path / "progress.json", *self.path.glob(".*.part")):
            path.unlink(missing_ok=True)


@dataclass(frozen=True)
class SettingFolder:
    """All seeds of one setting."""

    path: Path

    @property
    def description_path(self) -> Path:
        return self.path / "settings.json"

    def description(self) -> dict[str, Any]:
        """The `settings`, and each split's `instance_ids` and oracle `references`."""
        return read_json(self.description_path)

    def settings(self) -> RunSettings:
        return RunSettings.model_validate(self.description()["settings"])

    def run(self, seed: int) -> RunFolder:
        return RunFolder(self.path / f"seed-{seed}")

    def runs(self) -> list[RunFolder]:
        """The seeds that have been planned, finished or not."""
        names = (re.fullmatch(r"seed-(\d+)", path.name) for path in self.path.iterdir())
        return [self.run(seed) for seed in sorted(int(name[1]) for name in names if name)]


class Store:
    def __init__(self, root: str | Path) -> None:
        self.root = Path(root).expanduser().resolve()

    def folder(self, settings: RunSettings) -> SettingFolder:
        return SettingFolder(self.root / "runs" / f"{safe_name(settings.learner)}-{settings.id}")

    def __iter__(self) -> Iterator[SettingFolder]:
        return (SettingFolder(p.parent) for p in sorted(self.root.glob("runs/*/settings.json")))

    def refuse_other_settings(self, settings: RunSettings) -> None:
        """A mistyped flag must not start a learner afresh beside the runs it was to resume."""
        if self.is_described(settings):
            return
        for folder in self:
            if (old := folder.settings()).learner == settings.learner:
                changed = differences(old.model_dump(mode="json"), settings.model_dump(mode="json"))
                if changed:
                    raise ValueError(
                        f"{self.root} holds {old.learner} with other settings; restore them, or "
                        "use a new folder (a report can read several):\n  " + "\n  ".join(changed)
                    )

    def is_described(self, settings: RunSettings) -> bool:
        return _read_if_whole(self.folder(settings).description_path) is not None

    def describe(self, settings: RunSettings, **facts: Any) -> None:
        folder = self.folder(settings)
        folder.path.mkdir(parents=True, exist_ok=True)
        write_json(folder.description_path, {"settings": settings.model_dump(mode="json"), **facts})

    def write_figure(self, name: str, figure: dict[str, Any]) -> None:
        """Keep a study's layout, for reports to draw."""
        (self.root / "studies").mkdir(parents=True, exist_ok=True)
        write_json(self.root / "studies" / f"{name}.json", figure)

    def figures(self) -> dict[str, dict[str, Any]]:
        return {path.stem: read_json(path) for path in sorted(self.root.glob("studies/*.json"))}
