"""The instances that a journal's runs were made on: their fingerprint, and their growth."""

from __future__ import annotations

import os
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from typing import Any

from baselines.acband.core.budget import Budget
from baselines.acband.core.journal import Journal, recorded_header
from baselines.acband.core.old_journals import recorded_instances
from baselines.formats import fingerprints
from baselines.formats.files import file_digest
from baselines.formats.fingerprints import Fingerprint
from baselines.formats.plain import digest, plain
from baselines.spaces.configurations import describe_space

_MOST_LISTED = 100_000


def of_test_sets(sets: Mapping[str, Sequence[Any]], folder: Path | None = None) -> Fingerprint:
    """Digest each instance by itself, so that a test set may grow."""
    parts = {}
    for name, instances in sets.items():
        for place, instance in enumerate(instances):
            is_named = isinstance(instance, str | os.PathLike)
            label = plain(instance) if is_named else f"number {place} ({_key(instance)})"
            parts[f"the {name} instance {label}"] = fingerprints.of_instances([instance], folder)
    return parts


def of_folders(sets: Iterable[Sequence[Any]], folder: Path | None = None) -> Fingerprint:
    """Digest the files in instances that are folders. A solver may write some of these."""
    listed = (instance for each in sets if not isinstance(each, range) for instance in each)
    contents: dict[str, list[str]] = {}
    for instance in listed:
        if not (isinstance(instance, str | os.PathLike) and os.fspath(instance)):
            continue
        root = Path(folder or "", getattr(instance, "path", instance))
        if not os.path.isdir(root):  # noqa: PTH112 - It never raises.
            continue
        files = [file for file in sorted(root.rglob("*")) if file.is_file()]
        names = {str(file.relative_to(root)): file for file in files}
        visible = {name: file for name, file in names.items() if f"{os.sep}." not in os.sep + name}
        where = f"in the instance {plain(instance)}"
        contents.setdefault(f"the list of files {where}", []).extend(visible)
        for name, file in visible.items():
            contents.setdefault(f"{name} {where}", []).append(file_digest(file))
    return {name: digest(content) for name, content in contents.items()}


class TrainingSets:
    """The instances of each stage of a search. Added instances take part once its budget is raised.

    The earlier stages keep their own instances, so that all of their runs stay in use.
    """

    def __init__(self, instances: Sequence[Any], journal: Path | None) -> None:
        self._instances = instances
        self._stored: list[dict[str, Any]] = []
        self._added = 0
        self.first = instances
        self.later: dict[float, Sequence[Any]] = {}
        """The instances of later stages, by the raised budget from which they hold."""
        header = recorded_header(journal) if journal else {}
        if not (journal and header):
            return
        self._stored = header.get("instance_sets", [])
        begun_with = header["settings"].get("instances")
        if len(self._stored) > 1 or begun_with != describe_space(instances):
            is_rebuilt = self._rebuild(begun_with, journal)
            if not is_rebuilt and len(self._stored) > 1:  # The settings show only the first set.
                raise ValueError(
                    f"{journal} has runs on instances that are missing now; "
                    "restore them or use a new folder"
                )

    def _rebuild(self, begun_with: Any, journal: Path) -> bool:
        """Find the earlier sets among today's instances, and return whether all were there."""
        known = dict(zip(_keys(self._instances), self._instances, strict=False))
        stored = self._stored
        if not stored:  # A journal that lists no instances shows them in its runs.
            used = set(map(_key, recorded_instances(journal)))
            stored = [{"budget": 0, "members": [key for key in known if key in used]}]
        has_all = all(key in known for each in stored for key in each["members"])
        if not has_all or len(known) < len(self._instances):
            return False
        sets = {each["budget"]: [known[key] for key in each["members"]] for each in stored}
        first = sets.pop(0)
        # The start of a range is a range again, and is described as one.
        start = self._instances[: len(first)] if isinstance(self._instances, range) else first
        if describe_space(start) != begun_with:
            return False
        self.first = start
        self.later = dict(sets)
        self._stored = stored
        self._added = len(known) - len(stored[-1]["members"])
        return True

    def record(self, journal: Journal, budget: Budget) -> None:
        """Store the sets. Raises ValueError if added instances could not take part."""
        if self._added:
            if not journal.accept_changes:
                fingerprints.refuse(journal.path, [f"{self._added} instances were added"])
            spent = max([journal.settings[budget.unit], *journal.notes.get("raised budgets", [])])
            if budget.total <= spent:
                raise ValueError(
                    f"{journal.path} has given its budget of {spent:g} {budget.unit} to the "
                    f"earlier instances; raise it, so that the {self._added} added ones take part"
                )
            self.later[budget.total] = self._instances
        if self._added or not self._stored:
            stage = {"budget": budget.total if self._added else 0}
            members = _keys(self._instances)
            journal.amend(instance_sets=[*self._stored, {**stage, "members": members}])


def _key(instance: Any) -> str:
    return digest(instance)[:10]


def _keys(instances: Sequence[Any]) -> list[str]:
    return list(map(_key, instances)) if len(instances) <= _MOST_LISTED else []
