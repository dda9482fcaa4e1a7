"""Run folders: `DIR/runs/<learner>-<id>/seed-<n>/`. One writer a run; the result comes last."""

from __future__ import annotations

import contextlib
import itertools
import platform
import re
import warnings
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import cached_property, partial
from importlib import metadata
from pathlib import Path
from typing import Any

from filelock import BaseFileLock

from baselines.formats.files import acquire_lock, retry, safe_name
from baselines.formats.versions import (
    CHECKPOINT,
    DESCRIPTION,
    FIGURE,
    POLICY,
    PROGRESS,
    RESULT,
    Arrays,
    Content,
    DamagedFileError,
    JsonFormat,
)
from baselines.policies.base import POLICY_FILE
from baselines.settings.config import RunSettings
from baselines.settings.errors import differences

_PACKAGES = ("dacbench-candid", "dacbench", "gymnasium", "numpy", "torch", "ConfigSpace")


def versions() -> dict[str, str]:
    found = {"python": platform.python_version()}
    for name in _PACKAGES:
        try:
            found[name] = metadata.version(name)
        except metadata.PackageNotFoundError:
            continue
    return found


def _read_if_whole(form: JsonFormat, path: Path) -> Content | None:
    try:
        return form.read(path)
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
        return self.path / POLICY_FILE

    @property
    def _checkpoints(self) -> tuple[Path, Path]:
        return self.path / "checkpoint.safetensors", self.path / "checkpoint-before.safetensors"

    def lock(self, timeout: float = -1) -> BaseFileLock:
        return acquire_lock(self.path / ".lock", timeout)

    def result(self) -> dict[str, Any] | None:
        """What a run that has ended left. A run that diverged has a `failure`."""
        return _read_if_whole(RESULT, self.path / "result.json")

    def shows_result(self) -> bool:
        """Look for the result by listing the folder, which makes NFS look again."""
        return "result.json" in retry(lambda: [path.name for path in self.path.iterdir()])

    def holds_work(self) -> bool:
        return any(path.exists() for path in (self.path / "result.json", *self._checkpoints))

    def is_finished(self) -> bool:
        """Whether it has a result and, unless it diverged, a whole policy."""
        result = self.result()
        try:
            if result and not result["failure"]:
                POLICY.read_stored(self.policy_path)
        except (FileNotFoundError, DamagedFileError):
            warnings.warn(
                f"{self.policy_path} is missing or damaged; the run counts as unmade", stacklevel=2
            )
            return False
        return result is not None

    def progress(self) -> dict[str, Any] | None:
        """An unfinished run's curve so far, and its `error` if its last attempt had one."""
        return _read_if_whole(PROGRESS, self.path / "progress.json")

    def write_progress(self, share: float, curve: list[dict[str, Any]]) -> None:
        PROGRESS.write(self.path / "progress.json", {"progress": share, "curve": curve})

    def write_error(self, message: str, **more: Any) -> None:
        known = self.progress() or {"progress": 0.0, "curve": []}
        PROGRESS.write(self.path / "progress.json", {**known, "error": message, **more})

    def write_checkpoint(self, arrays: Arrays, facts: Content) -> None:
        latest, before = self._checkpoints
        if latest.exists():
            retry(lambda: latest.replace(before))
        CHECKPOINT.write(latest, arrays, facts)

    def read_checkpoint(self) -> tuple[Arrays, Content] | None:
        """The newest checkpoint that is whole, as stored. Call it while holding the lock."""
        for path in self._checkpoints:
            try:
                return CHECKPOINT.read_stored(path)
            except FileNotFoundError:
                continue
            except DamagedFileError as error:
                warnings.warn(f"{error}; going back to an earlier point", stacklevel=2)
                path.replace(path.with_suffix(".damaged"))
        return None

    def write_result(self, result: dict[str, Any]) -> None:
        RESULT.write(self.path / "result.json", result)
        for path in (*self._checkpoints, self.path / "progress.json", *self.path.glob(".*.part")):
            with contextlib.suppress(OSError):  # The result stands, whatever is left over.
                path.unlink()


@dataclass(frozen=True)
class SettingFolder:
    """All seeds of one setting."""

    path: Path

    @property
    def description_path(self) -> Path:
        return self.path / "settings.json"

    def description(self) -> dict[str, Any]:
        """The `settings`, and each split's `instance_ids` and oracle `references`."""
        return DESCRIPTION.read(self.description_path)

    def amend(self, facts: Content) -> None:
        known = _read_if_whole(DESCRIPTION, self.description_path)
        if known and {**known, **facts} != known:
            DESCRIPTION.write(self.description_path, {**known, **facts})

    def holds_work(self) -> bool:
        return any(run.holds_work() for run in self.runs())

    def is_described(self) -> bool:
        return _read_if_whole(DESCRIPTION, self.description_path) is not None

    def settings(self) -> RunSettings:
        return RunSettings.model_validate(self.description()["settings"])

    def run(self, seed: int) -> RunFolder:
        return RunFolder(self.path / f"seed-{seed}")

    def plan_seeds(self, seeds: Iterable[int]) -> None:
        for seed in seeds:
            retry(partial(self.run(seed).path.mkdir, exist_ok=True))

    def runs(self) -> list[RunFolder]:
        """The seeds that have been planned, finished or not."""
        names = (re.fullmatch(r"seed-(\d+)", path.name) for path in self.path.iterdir())
        return [self.run(seed) for seed in sorted(int(name[1]) for name in names if name)]


class Store:
    def __init__(self, root: str | Path) -> None:
        self.root = Path(root).expanduser().resolve()

    def folder(self, settings: RunSettings) -> SettingFolder:
        """Find the folder that stores these settings, or name a new one after their id."""
        path = self.root / "runs" / f"{safe_name(settings.learner)}-{settings.id}"
        if path.is_dir():
            return SettingFolder(path)
        return self._by_id.get(settings.id, SettingFolder(path))

    @cached_property
    def _by_id(self) -> dict[str, SettingFolder]:
        """A folder keeps its name, which need not hold the id of its settings."""
        return {folder.settings().id: folder for folder in self if folder.is_described()}

    def __iter__(self) -> Iterator[SettingFolder]:
        return (SettingFolder(p.parent) for p in sorted(self.root.glob("runs/*/settings.json")))

    def refuse_other_settings(self, settings: RunSettings, accept_changes: bool = False) -> None:
        """Keep a mistyped flag from starting a learner afresh beside the runs it was to resume.

        Other instance files may be accepted. Their runs count as those of another benchmark.
        """
        files = {"instances", "test_instances", "test_sets"} if accept_changes else set()
        how: dict[str, Any] = {"mode": "json", "exclude": {"benchmark": files}}
        if self.is_described(settings):
            return
        for folder in self:
            if (old := folder.settings()).learner == settings.learner:
                changed = differences(old.model_dump(**how), settings.model_dump(**how))
                if changed:
                    raise ValueError(
                        f"{self.root} holds {old.learner} with other settings; restore them, or "
                        "use a new folder (a report can read several):\n  " + "\n  ".join(changed)
                    )

    def is_described(self, settings: RunSettings) -> bool:
        return self.folder(settings).is_described()

    def describe(self, settings: RunSettings, **facts: Any) -> None:
        folder = self.folder(settings)
        retry(lambda: folder.path.mkdir(parents=True, exist_ok=True))
        DESCRIPTION.write(
            folder.description_path, {"settings": settings.model_dump(mode="json"), **facts}
        )

    def write_figure(self, name: str, figure: dict[str, Any]) -> None:
        """Keep a study's layout, for reports to draw. One from another `source` gets a number."""
        folder = self.root / "studies"
        folder.mkdir(parents=True, exist_ok=True)
        for number in itertools.count(1):
            path = folder / (f"{name}-{number}.json" if number > 1 else f"{name}.json")
            known = _read_if_whole(FIGURE, path) or figure
            sources = known.get("source", figure.get("source")), figure.get("source")
            if sources[0] == sources[1] or known["panels"] == figure["panels"]:
                return FIGURE.write(path, figure)
        return None

    def figures(self) -> dict[str, dict[str, Any]]:
        """Read the studies' layouts, with each series under the id of its stored settings."""
        found = {path.stem: FIGURE.read(path) for path in sorted(self.root.glob("studies/*.json"))}
        folders = Store(self.root)._by_id if found else {}
        ids = {folder.path.name.rpartition("-")[2]: id_ for id_, folder in folders.items()}
        for figure in found.values():
            for series in itertools.chain(*(panel["series"] for panel in figure["panels"])):
                series["id"] = ids.get(series["id"], series["id"])
        return found
