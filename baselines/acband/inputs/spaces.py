"""Search spaces from files: ConfigSpace's JSON and YAML, `.pcs`, and irace's parameters."""

from __future__ import annotations

import json
import re
import warnings
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from ConfigSpace import ConfigurationSpace
from ruamel.yaml import YAML

from baselines.acband.inputs.irace import read_irace
from baselines.acband.inputs.text import content_lines, read_text

_FORMS = "a ConfigSpace file in JSON or YAML, a .pcs file, or irace's parameters"
_IRACE_LINE = re.compile(r"""\S+\s+(["']).*\1\s+[icor]\b""")
_NEW_PCS_LINE = re.compile(r"\S+\s+(real|integer|categorical|ordinal)\b")


def read_space(path: str | Path) -> ConfigurationSpace:
    """A parameter from irace keeps its switch, as `meta["switch"]`."""
    path = Path(path).expanduser()
    text = read_text(path)
    lines = content_lines(text)
    try:
        if path.suffix.casefold() in (".json", ".yaml", ".yml") or re.search(
            r"hyperparameters\W*:", text
        ):
            # YAML 1.2 reads 1e-5 as a number; JSON is a part of it, but for its tabs.
            is_json = path.suffix.casefold() == ".json"
            space = _from_mapping(
                json.loads(text) if is_json else YAML(typ="safe", pure=True).load(text)
            )
        elif any(_IRACE_LINE.match(line) for _, line in lines):
            space = read_irace(lines)
        else:
            space = _from_pcs(lines)
    except Exception as error:  # ConfigSpace raises whatever its decoders run into.
        cause = str(error) if isinstance(error, ValueError) else f"{type(error).__name__}: {error}"
        raise ValueError(f"{path} is not {_FORMS}: {cause[:500]}") from None
    if not len(space):
        raise ValueError(f"{path} has no hyperparameters")
    return space


def _from_mapping(content: Any) -> ConfigurationSpace:
    if not isinstance(content, Mapping) or not content.get("hyperparameters"):
        raise ValueError("it needs the key hyperparameters, with a list or a mapping under it")
    parameters = content["hyperparameters"]
    if isinstance(parameters, Mapping):
        parameters = [{"name": name, **rest} for name, rest in parameters.items()]
    entries = [{**entry, "type": str(entry["type"]).casefold()} for entry in parameters]
    for entry in entries:
        if "default" in entry:
            entry["default_value"] = entry.pop("default")
        # Any text would count as true.
        if not isinstance(entry.get("log", False), bool):
            raise ValueError(f"{entry['name']}: log is {entry['log']!r}; it must be true or false")
    rules = {key: content.get(key) or [] for key in ("conditions", "forbiddens")}
    harmless = {"hyperparameters", "name", "seed", "meta", *rules}
    for key in content.keys() - harmless:
        if "version" not in key:
            raise ValueError(f"unknown key {key!r}; allowed: {', '.join(sorted(harmless))}")
    return ConfigurationSpace.from_serialized_dict({**content, **rules, "hyperparameters": entries})


def _from_pcs(lines: list[tuple[int, str]]) -> ConfigurationSpace:
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")  # ConfigSpace reads both syntaxes, and calls them legacy.
        from ConfigSpace.read_and_write import pcs, pcs_new

        reader = pcs_new if any(_NEW_PCS_LINE.match(line) for _, line in lines) else pcs
        kept = [(n, " ".join(line.split())) for n, line in lines if not re.fullmatch(r"\w+:", line)]
        # Line by line first: its readers skip, or misread, what they do not understand.
        for number, line in kept:
            if "|" in line or line.startswith("{"):
                continue
            try:
                (parameter,) = reader.read([line]).values()
            except Exception as error:
                raise ValueError(f"line {number}, {line!r}, is no parameter ({error})") from None
            suffix = line.rpartition("]")[2].strip()
            if suffix not in ("", "i", "l", "il", "li", "log") or ("l" in suffix) != getattr(
                parameter, "log", False
            ):
                raise ValueError(f"line {number}: what follows the default, {suffix!r}, is unclear")
        return reader.read([line for _, line in kept])
