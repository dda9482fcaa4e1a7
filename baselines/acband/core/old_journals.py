"""What the journals of earlier releases need beyond a migration of their file."""

from __future__ import annotations

import contextlib
import json
import os
import warnings
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from ConfigSpace import Configuration

from baselines.formats.files import file_digest
from baselines.formats.instance_lists import Instance
from baselines.formats.plain import digest
from baselines.settings.errors import differences
from baselines.spaces.configurations import describe_space
from baselines.spaces.rules.space import RoundedFloat

_SINCE_2 = ("space", "learner_defaults")
"""The settings that a journal begun in version 1 does not record."""
_FIRST_WITH_A_FINGERPRINT = 4


def changed_settings(header: Mapping[str, Any], settings: Mapping[str, Any]) -> list[str]:
    """List the settings that have changed, as far as a journal of that age can tell."""
    stored = header["settings"]
    now = {key: value for key, value in settings.items() if key in stored or key not in _SINCE_2}
    if "learner_defaults" in now:  # A method may have gained settings since.
        own = now["learner_defaults"]
        now["learner_defaults"] = {k: own[k] for k in own if k in stored["learner_defaults"]}
    if header.get("translated_rules"):
        return differences(_without_rules(stored), _without_rules(now))
    return differences(stored, now)


def _without_rules(settings: Mapping[str, Any]) -> Mapping[str, Any]:
    """Up to version 2, a space's rules were recorded in ConfigSpace's translation."""
    space = settings.get("space")
    if not isinstance(space, Mapping):
        return settings
    return {**settings, "space": {"parameters": space["parameters"]}}


def _predates_the_corrections(path: Path) -> bool:
    with contextlib.suppress(OSError, ValueError, KeyError, TypeError):
        with path.open("rb") as file:
            version = json.loads(file.readline())["format_version"]
        return version < _FIRST_WITH_A_FINGERPRINT and bool(_runs(path))
    return False


def misread_runs(
    path: Path, switches: Mapping[str, str], names: Sequence[str], protocol: str, objective: str
) -> list[str]:
    """Say how a journal's runs were called or read otherwise, as some were up to release 0.3.0."""
    if not _predates_the_corrections(path):
        return []
    causes = []
    if list(switches) != [name for name in names if name in switches]:
        cause = "its runs got the parameters sorted by name, and new ones get the file's order"
        if all(switch.strip() for switch in switches.values()):
            warnings.warn(
                f"{path}: {cause}. If the runner reads them by position, use a new folder",
                stacklevel=2,
            )
        else:
            causes.append(cause)
    if protocol == "irace" and objective == "runtime":
        causes.append("it holds the runner's times, where irace minimises the first number")
    has_timeouts = b"it reached the cutoff" in path.read_bytes()
    if protocol == "smac" and objective == "quality" and has_timeouts:
        causes.append("its timeouts count as failures, where SMAC keeps their quality")
    return causes


def script_digests(header: Mapping[str, Any], words: Sequence[str], folder: Path) -> dict[str, str]:
    """Digest the files that a command names as version 4 did, which counted their comments too."""
    if header.get("format_version") != _FIRST_WITH_A_FINGERPRINT:
        return {}
    files = [folder / word for word in words if os.path.isfile(folder / word)]  # noqa: PTH113
    named = {f"the file {file.name}": file for file in files}
    stored = header.get("fingerprint", {})
    return {name: digest([file_digest(file)]) for name, file in named.items() if name in stored}


def default_as_recorded(
    default: Configuration, recorded: Mapping[str, Any] | None
) -> dict[str, Any]:
    """Keep a journal's own default, which up to release 0.3.0 was not rounded to irace's digits."""
    begun = (recorded or {}).get("default") or {}
    space = default.config_space
    unrounded = {
        name: value
        for name, value in begun.items()
        if isinstance(space.get(name), RoundedFloat)
        and space[name].to_value(space[name].to_vector(value)) == default.get(name)
    }
    return {**default, **unrounded}


def _runs(path: Path) -> list[dict[str, Any]]:
    lines = path.read_bytes().split(b"\n")[1:-1] if path.is_file() else []
    with contextlib.suppress(ValueError, TypeError):  # Opening it will name the damage.
        return [entry for entry in map(json.loads, lines) if "instance" in entry]
    return []


def recorded_instances(path: Path) -> list[Any]:
    """Return the training instances of a journal's runs. Up to version 4 it has no other list."""
    return [run["instance"] for run in _runs(path) if not str(run.get("run")).startswith("test")]


def _relabelled(instance: str, label: str) -> Instance:
    return Instance(getattr(instance, "path", instance), getattr(instance, "specifics", ""), label)


def as_recorded(
    instances: Sequence[str], recorded: Mapping[str, Any] | None, journal: Path
) -> Sequence[str]:
    """Label instances by the absolute paths that earlier releases recorded, also after a move."""
    if not recorded or recorded.get("instances") == describe_space(instances):
        return instances
    paths = [getattr(instance, "path", instance) for instance in instances]
    now = [os.path.realpath(path) if os.path.isabs(path) else path for path in paths]  # noqa: PTH117
    candidates = [now]
    for old in recorded_instances(journal)[:1]:
        for new in (path for path in now if Path(path).name == Path(str(old)).name):
            shared = len(os.path.commonprefix([str(old)[::-1], new[::-1]]))  # noqa: RUF071
            was = str(old)[: len(str(old)) - shared]
            root = new[: len(new) - shared]
            candidates.append([was + path.removeprefix(root) for path in now])
    for labels in candidates:
        if recorded.get("instances") == describe_space(labels):
            return [_relabelled(*pair) for pair in zip(instances, labels, strict=True)]
    return instances


def labelled_like(
    tests: Sequence[str], training: Sequence[str], given: Sequence[str]
) -> Sequence[str]:
    """Give test instances absolute labels too, if the training instances had to take theirs."""
    if training is given:
        return tests
    paths = (getattr(test, "path", test) for test in tests)
    labels = (os.path.realpath(path) if os.path.isabs(path) else path for path in paths)  # noqa: PTH117
    return [_relabelled(*pair) for pair in zip(tests, labels, strict=True)]
