"""What the journals of earlier releases need beyond a migration of their file."""

from __future__ import annotations

import contextlib
import json
import os
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from baselines.formats.instance_lists import Instance
from baselines.settings.errors import differences
from baselines.spaces.configurations import describe_space

_SINCE_2 = ("space", "learner_defaults")
"""The settings that a journal begun in version 1 does not record."""
_FIRST_WITH_A_FINGERPRINT = 4


def changed_settings(header: Mapping[str, Any], settings: Mapping[str, Any]) -> list[str]:
    """As far as a journal of that age can tell."""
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


def recorded_options(settings: Mapping[str, Any]) -> dict[str, Any]:
    """The options with which a method did then what it no longer does by default."""
    if settings.get("method") == "ac-band" and "fills_budget" not in settings:
        return {"alpha": settings["schedule"][0], "fills_budget": False}
    if settings.get("method") == "guided" and "seconds" in settings:
        return {"minds_timeouts": settings.get("minds_timeouts", False)}
    return {}


def predates_the_corrections(path: Path) -> bool:
    """Whether the journal holds runs of a release that called and read some runners wrongly."""
    with contextlib.suppress(OSError, ValueError, KeyError, TypeError):
        with path.open("rb") as file:
            version = json.loads(file.readline())["format_version"]
        return version < _FIRST_WITH_A_FINGERPRINT and bool(_recorded_instances(path))
    return False


def _recorded_instances(path: Path) -> list[Any]:
    """The instances of the runs that the journal at this path holds."""
    lines = path.read_bytes().split(b"\n")[1:-1] if path.is_file() else []
    with contextlib.suppress(ValueError, TypeError):  # Opening it will name the damage.
        return [entry["instance"] for entry in map(json.loads, lines) if "instance" in entry]
    return []


def _relabelled(instance: str, label: str) -> Instance:
    return Instance(getattr(instance, "path", instance), getattr(instance, "specifics", ""), label)


def as_recorded(
    instances: Sequence[str], recorded: Mapping[str, Any] | None, journal: Path
) -> Sequence[str]:
    """Earlier releases recorded absolute paths. Such a journal goes on, also after a move."""
    if not recorded or recorded.get("instances") == describe_space(instances):
        return instances
    paths = [getattr(instance, "path", instance) for instance in instances]
    now = [os.path.realpath(path) if os.path.isabs(path) else path for path in paths]  # noqa: PTH117
    candidates = [now]
    for old in _recorded_instances(journal)[:1]:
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
    """With absolute labels too, if the training instances have had to take theirs."""
    if training is given:
        return tests
    paths = (getattr(test, "path", test) for test in tests)
    labels = (os.path.realpath(path) if os.path.isabs(path) else path for path in paths)  # noqa: PTH117
    return [_relabelled(*pair) for pair in zip(tests, labels, strict=True)]
