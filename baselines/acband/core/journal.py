"""An append-only record of a search: a line of settings, then a JSON line for each run."""

from __future__ import annotations

import json
import os
import warnings
from collections.abc import Callable, Mapping
from importlib import metadata
from pathlib import Path
from typing import Any

from filelock import Timeout

from baselines.acband.core import old_journals
from baselines.acband.core.outcomes import Failed, Outcome, Reported, Stopped
from baselines.formats import fingerprints
from baselines.formats.files import acquire_lock, retry, write_atomically
from baselines.formats.versions import JOURNAL

_LOOKS_FOR_OUTPUTS = (1, 12, 100)
"""A journal looks for changed files after these numbers of new runs, and on closing."""


def _samplers() -> dict[str, str]:
    """Name the code whose versions decide which configurations a seed draws."""
    return {"ours": "2", **{name: metadata.version(name) for name in ("ConfigSpace", "numpy")}}


def recorded_header(path: Path) -> dict[str, Any]:
    """Return the first line of the journal at this path. It is empty if there is none to read."""
    try:
        with path.open("rb") as file:
            header = json.loads(file.readline())
        return {**header, "settings": dict(header["settings"])}
    except (FileNotFoundError, NotADirectoryError, ValueError, KeyError, TypeError):
        return {}


def recorded_settings(path: Path) -> dict[str, Any] | None:
    """Return what the journal at this path was started with, if there is one that says."""
    return recorded_header(path).get("settings")


class Journal:
    """A search's record, as a context manager. Only one process at a time can hold it.

    Accidents are kept apart from outcomes: a published plan tries them again in a rerun, and a
    search with a budget has charged them already.

    Args:
        fingerprint: Digests of the code and the data that decide the costs. A journal that was
            written under others is refused, unless `accept_changes`.
        watched: Gives further digests, of things that the runs themselves may change, such as a
            log file or a counter. Whatever they do change is never compared again.
    """

    def __init__(
        self,
        path: str | Path,
        settings: Mapping[str, Any],
        fingerprint: Mapping[str, str] | None = None,
        accept_changes: bool = False,
        watched: Callable[[], Mapping[str, str]] = dict,
    ) -> None:
        self.path = Path(path)
        self._fingerprint = fingerprint or {}
        self._watched = watched
        self._watched_at_first = watched()
        self._new_runs = 0
        self._header: dict[str, Any] = {}
        self.accept_changes = accept_changes
        self.settings = json.loads(json.dumps(settings))
        self.outcomes: dict[str, Outcome] = {}
        self.accidents: dict[str, Outcome] = {}
        self.notes: dict[str, Any] = {}
        """What a search decided, where a rerun might decide otherwise."""
        self.first_configurations: list[Any] | None = None
        """What the search began with, if upgraded libraries now draw something else."""
        self._facts: dict[str, Mapping[str, Any]] = {}
        self._by_content: dict[tuple[str, str], str] = {}

    def __enter__(self) -> Journal:
        self.path.parent.mkdir(parents=True, exist_ok=True)
        try:
            self._lock = acquire_lock(self.path.with_name(f".{self.path.name}.lock"), timeout=0)
        except Timeout:
            raise ValueError(f"another process is using {self.path}") from None
        try:
            self._read()
        except BaseException:
            self._lock.release()
            raise
        return self

    def __exit__(self, error: type[BaseException] | None, *_: object) -> None:
        try:
            # A target that a replay has refused must not become the journal's own.
            if self._new_runs or not error:
                self._store_the_fingerprint()
        finally:
            self._lock.release()

    @property
    def probes(self) -> dict[str, float] | None:
        """The costs of runs that repeated themselves. It is None until some were repeated."""
        return self._header.get("probes")

    def amend(self, **facts: Any) -> None:
        """Add facts to the first line, or replace them there."""
        header = {**self._header, **facts}
        if header != self._header:
            runs = retry(self.path.read_bytes).partition(b"\n")[2]
            write_atomically(self.path, json.dumps(header).encode() + b"\n" + runs)
            self._header = header

    def _store_the_fingerprint(self) -> None:
        """Store it with a mark on each part that the runs have changed."""
        before = self._watched_at_first
        marked = fingerprints.without_outputs(before, self._watched())
        outputs = {name: mark for name, mark in marked.items() if mark != before.get(name)}
        self._fingerprint = {**self._fingerprint, **outputs}
        self.amend(fingerprint=self._fingerprint)

    def _read(self) -> None:
        data = retry(self.path.read_bytes) if self.path.exists() else b""
        start = b'{"format_version"'
        if not (data.startswith(start) or start.startswith(data)):
            raise ValueError(f"{self.path} is not a tuning journal")
        *lines, torn = data.split(b"\n")
        header = JOURNAL.stamp({"settings": self.settings, "samplers": _samplers()})
        entries = [self._parse(line, number) for number, line in enumerate(lines, start=1)]
        stored, *runs = entries or [header]
        content = JOURNAL.upgrade({**stored, "runs": runs}, self.path)
        runs = content.pop("runs")
        self._compare(content)
        for entry in runs:
            self._take(entry)
        if not self.outcomes:  # Nothing has ever run, as after a typo: begin afresh.
            self.accidents.clear()
            content.pop("probes", None)
        known = content.get("fingerprint", {}) if self.outcomes else {}
        now = {**self._fingerprint, **self._watched_at_first}
        self._fingerprint = fingerprints.reconciled(known, now, self.path, self.accept_changes)
        self._header = content
        if torn or not lines or content != stored:  # A kill in mid-line, or an earlier version.
            write_atomically(self.path, "".join(json.dumps(e) + "\n" for e in (content, *runs)))

    def _parse(self, line: bytes, number: int) -> dict[str, Any]:
        try:
            entry = json.loads(line)
            if number == 1:
                entry["settings"].keys()
            elif "note" not in entry:
                _ = entry["run"], _outcome(entry)
            return entry
        except (ValueError, KeyError, TypeError, AttributeError):
            raise ValueError(
                f"{self.path}, line {number} is damaged; delete it to repeat that run"
            ) from None

    def _take(self, entry: Mapping[str, Any]) -> None:
        if "note" in entry:
            self.notes[entry["note"]] = entry["value"]
            return
        run = entry["run"]
        self._facts[run] = entry
        if "/" in run:
            self._by_content[run.partition("/")[0] + "/", _content(entry)] = run
        self.outcomes.pop(run, None)
        self.accidents.pop(run, None)
        (self.accidents if "accident" in entry else self.outcomes)[run] = _outcome(entry)

    def _compare(self, header: Mapping[str, Any]) -> None:
        changed = old_journals.changed_settings(header, self.settings)
        # The sampled configurations follow from the rest; name them only if nothing else differs.
        causes = [line for line in changed if not line.startswith("configurations")]
        if changed and not causes and header.get("samplers") != _samplers():
            warnings.warn(
                f"{self.path} was started with other versions of the libraries, and other "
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
        """Whether the run is recorded, and no fact recorded with it says it was another run."""
        known = self._facts.get(run)
        return known is not None and all(
            json.dumps(known.get(key, value)) == json.dumps(value) for key, value in facts.items()
        )

    def outcome_of(self, prefix: str, facts: Mapping[str, Any]) -> Outcome | None:
        """Find a run whose name has this prefix, by its `instance`, `config` and `seed`."""
        run = self._by_content.get((prefix, _content(facts)))
        return (
            self.outcomes.get(run)
            if run and _content(self._facts[run]) == _content(facts)
            else None
        )

    def record(self, run: str, outcome: Outcome, **facts: Any) -> None:
        self._new_runs += 1
        if self._new_runs in _LOOKS_FOR_OUTPUTS:  # Now, since a kill would skip the closing look.
            self._store_the_fingerprint()
        if isinstance(outcome, Failed):
            facts["accident" if outcome.accident else "failure"] = outcome.reason
        else:
            facts["cost"] = None if isinstance(outcome, Stopped) else outcome
            if answer := getattr(outcome, "answer", None):
                facts["answer"] = answer
            if crash := getattr(outcome, "failure", None):
                facts["crash"] = crash.reason
        if (seconds := getattr(outcome, "seconds", None)) is not None:
            facts["seconds"] = seconds
        self._append({"run": run, **facts})

    def note(self, key: str, value: Any) -> None:
        self._append({"note": key, "value": value})

    def _append(self, entry: Mapping[str, Any]) -> None:
        line = json.dumps(entry).encode() + b"\n"
        size = retry(self.path.stat).st_size

        def write() -> None:
            with self.path.open("r+b") as file:  # At a fixed place, so that it can be repeated.
                file.seek(size)
                file.write(line)
                file.flush()
                os.fsync(file.fileno())

        retry(write)
        self._take(entry)


def _content(facts: Mapping[str, Any]) -> str:
    return json.dumps([facts.get(key) for key in ("instance", "config", "seed")], sort_keys=True)


def _outcome(entry: Mapping[str, Any]) -> Outcome:
    if "failure" in entry or "accident" in entry:
        reason = entry.get("failure") or entry.get("accident", "")
        return Failed(reason, "accident" in entry, entry.get("seconds"))
    if entry["cost"] is None:
        return Stopped()
    cost = float(entry["cost"])
    if not entry.keys() & {"answer", "seconds", "crash"}:
        return cost
    reported = Reported.of(cost, entry.get("answer"), seconds=entry.get("seconds"))
    if "crash" in entry:
        reported.failure = Failed(entry["crash"])
    return reported
