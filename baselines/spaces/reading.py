"""Search spaces from files: ConfigSpace's JSON and YAML, `.pcs`, and irace's parameters."""

from __future__ import annotations

import json
import re
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from ConfigSpace import ConfigurationSpace
from ruamel.yaml import YAML

from baselines.formats.text import COMMENT_ANYWHERE, content_lines, read_text
from baselines.spaces.configurations import keep_choices_as_given
from baselines.spaces.irace import PARAMETER_START, read_irace
from baselines.spaces.pcs import read_pcs

_FORMS = "a ConfigSpace file in JSON or YAML, a .pcs file, or irace's parameters"
_NUMBERS = ("lower", "upper", "mu", "sigma", "alpha", "beta", "default_value")


def read_space(path: str | Path) -> ConfigurationSpace:
    """A parameter from irace keeps its switch, as `meta["switch"]`."""
    path = Path(path).expanduser()
    text = read_text(path)
    try:
        space = parse_space(text, path.suffix.casefold())
    except ValueError as error:
        raise ValueError(f"{path} is not {_FORMS}: {str(error)[:600]}") from None
    if not len(space):
        raise ValueError(f"{path} has no hyperparameters")
    return space


def parse_space(text: str, suffix: str = "") -> ConfigurationSpace:
    if suffix in (".json", ".yaml", ".yml") or re.search(r"""hyperparameters["']?\s*:""", text):
        return _parse_structured(text, suffix)
    lines = content_lines(text, COMMENT_ANYWHERE)
    if not lines:
        raise ValueError("it has no parameters")
    if any(PARAMETER_START.match(line) for _, line in lines):
        return read_irace(lines)
    return read_pcs(lines)


def _parse_structured(text: str, suffix: str) -> ConfigurationSpace:
    try:
        # YAML 1.2 reads 1e-5 as a number; JSON is a part of it, but for its tabs.
        content = json.loads(text) if suffix == ".json" else YAML(typ="safe", pure=True).load(text)
        return keep_choices_as_given(_from_mapping(content))
    except ValueError:
        raise
    except Exception as error:  # ConfigSpace raises whatever its decoders run into.
        raise ValueError(f"{type(error).__name__}: {error}") from None


def _from_mapping(content: Any) -> ConfigurationSpace:
    if not isinstance(content, Mapping) or not content.get("hyperparameters"):
        raise ValueError("it needs the key hyperparameters, with a list or a mapping under it")
    parameters = content["hyperparameters"]
    if isinstance(parameters, Mapping):
        parameters = [{"name": name, **rest} for name, rest in parameters.items()]
    rules = {key: content.get(key) or [] for key in ("conditions", "forbiddens")}
    harmless = {"hyperparameters", "name", "seed", "meta", *rules}
    for key in content.keys() - harmless:
        if "version" not in key:
            raise ValueError(f"unknown key {key!r}; allowed: {', '.join(sorted(harmless))}")
    entries = list(map(_entry, parameters))
    return ConfigurationSpace.from_serialized_dict({**content, **rules, "hyperparameters": entries})


def _entry(given: Mapping[str, Any]) -> dict[str, Any]:
    entry = {**given, "type": str(given["type"]).casefold()}
    name = entry["name"]
    if "default" in entry:
        entry["default_value"] = entry.pop("default")
    for key, value in entry.items():
        if isinstance(value, str) and "${" in value:
            raise ValueError(
                f"{name}: {key} is Hydra's interpolation {value}, which only its main config can "
                "fill; write the value there, or remove a default"
            )
    # Any text would count as true.
    if not isinstance(entry.get("log", False), bool):
        raise ValueError(f"{name}: log is {entry['log']!r}; it must be true or false")
    if entry["type"].endswith(("_int", "_float")):
        for key in (key for key in _NUMBERS if entry.get(key) is not None):
            entry[key] = _number(entry[key], entry["type"].endswith("_int"), f"{name}: {key}")
    return entry


def _number(value: Any, whole: bool, what: str) -> float:
    try:
        number = float(value)
    except (TypeError, ValueError):
        raise ValueError(f"{what} is {value!r}; it must be a number") from None
    return int(number) if whole and number.is_integer() else number
