"""An append-only record of results: a line of settings, then a JSON line for each run."""

from __future__ import annotations

import json
import os
import warnings
from collections.abc import Mapping
from importlib import metadata
from pathlib import Path
from typing import Any

from filelock import FileLock, Timeout

from baselines.acband.ranking import Failed, Outcome, Stopped
from baselines.files import FORMAT_VERSION, check_version
from baselines.messages import differences


def _samplers() -> dict[str, str]:
    """The libraries whose versions decide which configurations a seed draws."""
    return {name: metadata.version(name) for name in ("ConfigSpace", "numpy")}


class Journal:
    """A context manager; only one process at a time can hold a journal."""

    def __init__(self, path: str | Path, settings: Mapping[str, Any]) -> None:
        self.path = Path(path)
        self.settings = json.loads(json.dumps(settings))
        self.outcomes: dict[str, Outcome] = {}
        self.first_configurations: list[Any] | None = None
        """What the search began with, if upgraded libraries now draw something else."""
        self._facts: dict[str, Mapping[str, Any]] = {}
        self._lock = FileLock(self.path.with_name(f".{self.path.name}.lock"))

    def __enter__(self) -> Journal:
        self.path.parent.mkdir(parents=True, exist_ok=True)
        try:
            self._lock.acquire(timeout=0)
        except Timeout:
            raise ValueError(f"another process is using {self.path}") from None
        try:
            self._read()
        except BaseException:
            self._lock.release()
            raise
        return self

    def __exit__(self, *_: object) -> None:
        self._lock.release()

    def _read(self) -> None:
        data = self.path.read_bytes() if self.path.exists() else b""
        start = b'{"format_version"'
        if not (data.startswith(start) or start.startswith(data)):
            raise ValueError(f"{self.path} is not a tuning journal")
        *lines, torn = data.split(b"\n")
        for number, line in enumerate(lines, start=1):
            try:
                entry = json.loads(line)
                if number > 1:
                    self.outcomes[entry["run"]], self._facts[entry["run"]] = _outcome(entry), entry
            except (ValueError, KeyError, TypeError):
                raise ValueError(
                    f"{self.path}, line {number} is damaged; delete it to repeat that run"
                ) from None
            if number == 1:
                self._compare(entry)
        if torn:  # A kill in mid-line.
            os.truncate(self.path, len(data) - len(torn))
        if not lines:
            header = {"settings": self.settings, "samplers": _samplers()}
            self._append({"format_version": FORMAT_VERSION, **header})

    def _compare(self, header: Mapping[str, Any]) -> None:
        check_version(header, self.path)
        changed = differences(header["settings"], self.settings)
        # The sampled configurations follow from the rest; name them only if nothing else differs.
        causes = [line for line in changed if not line.startswith("configurations")]
        if changed and not causes and header.get("samplers") != _samplers():
            warnings.warn(
                f"{self.path} was started with another ConfigSpace or numpy, and other "
                "configurations are drawn now; carrying on with those that it records",
                stacklevel=2,
            )
            self.first_configurations = list(header["settings"]["configurations"].values())
        elif changed:
            raise ValueError(
                f"{self.path} was started with other settings; restore them or use a new folder:\n"
                + "\n".join(f"  {line[:300]}" for line in (causes or changed)[:20])
            )

    def holds(self, run: str, **facts: Any) -> bool:
        """Whether the run has an outcome, and no fact recorded with it says it was another run."""
        known = self._facts.get(run)
        return known is not None and all(
            json.dumps(known.get(key, value)) == json.dumps(value) for key, value in facts.items()
        )

    def record(self, run: str, outcome: Outcome, **facts: Any) -> None:
        if isinstance(outcome, Failed):
            facts["failure"] = outcome.reason
        else:
            facts["cost"] = None if isinstance(outcome, Stopped) else outcome
        self._append({"run": run, **facts})
        self.outcomes[run], self._facts[run] = outcome, facts

    def _append(self, entry: Mapping[str, Any]) -> None:
        with self.path.open("ab") as file:
            file.write(json.dumps(entry).encode() + b"\n")
            file.flush()
            os.fsync(file.fileno())


def _outcome(entry: Mapping[str, Any]) -> Outcome:
    if "failure" in entry:
        return Failed(entry["failure"])
    return Stopped() if entry["cost"] is None else float(entry["cost"])
