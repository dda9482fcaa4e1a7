"""The scenarios of SMAC and AClib, under the names that SMAC 2 and SMAC3 1.4 give their options."""

from __future__ import annotations

import math
import os
import re
import shlex
import warnings
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any, TypeVar

from baselines.acband.programs.scenario_files.options import (
    Assignment,
    Options,
    existing_folder,
    key_of,
    patience,
    starting_words,
)
from baselines.formats.instance_lists import Instance, file_instance, read_instances
from baselines.formats.text import COMMENT_ANYWHERE, at_line, content_lines, read_text
from baselines.spaces.reading import read_space

_T = TypeVar("_T")

HONOURED = {
    "algo": ("algo-exec", "ta"),
    "execdir": ("algo-exec-dir",),
    "paramfile": ("pcs-file", "pcs-fn"),
    "instance_file": ("instances", "instance-dir", "i", "instance_seed_file", "train-inst-fn"),
    "test_instance_file": (
        *("test-instances", "test-instance-dir", "test_instance_seed_file", "test-inst-fn"),
    ),
    "run_obj": ("run-objective",),
    "overall_obj": ("intra-obj", "intra-instance-obj"),
    "par_factor": (),
    "cost_for_crash": (),
    "cutoff_time": ("cutoff", "algo-cutoff-time", "target-run-cputime-limit"),
    "cutoff_length": (),
    "memory_limit": (),
    "runcount_limit": ("totalNumRunsLimit", "numRunsLimit", "numberOfRunsLimit", "ta-run-limit"),
    "tuner_timeout": ("cputime-limit", "tunertime-limit", "algo-runs-timelimit"),
    "wallclock_limit": ("runtime-limit",),
    "use_ta_time": (),
    "deterministic": ("algo-deterministic",),
    "seed": ("num-run",),
}
"""Each with its other names."""
REFUSED = {
    "multi_objectives": ("only one objective is minimised", ("cost",)),
    "inter_obj": ("the mean over the instances is minimised", ("mean", "MEAN")),
    "inter_instance_obj": ("the mean over the instances is minimised", ("mean", "MEAN")),
    "transform_crashed_quality_value": ("give cost_for_crash", ()),
    "train_insts": ("it is Python data; give an instance_file", ()),
    "test_insts": ("it is Python data; give a test_instance_file", ()),
    "cs": ("it is Python data; give a paramfile", ()),
}
"""Each with its cause, and the values that do no harm. All other options steer SMAC's search."""

_LINE = re.compile(r"([A-Za-z][\w.-]*)(?:\s*=\s*|\s+|$)(.*)")
_NO_LIMIT = 2**31 - 1
_TRUTHS = {"1": True, "true": True, "on": True, "0": False, "false": False, "off": False}


def _names(name: str) -> tuple[str, ...]:
    return name, *HONOURED[name]


def is_its_scenario(text: str) -> bool:
    names = re.findall(r"(?m)^\s*([A-Za-z][\w.-]*)", text.replace("\r", "\n"))
    return bool({*map(key_of, names)} & {*map(key_of, _names("algo"))})


def parse(text: str, folder: Path) -> Options:
    """An equals sign or a blank stands between a name and its value."""
    assignments = []
    for number, line in content_lines(text, COMMENT_ANYWHERE):
        with at_line(number, line):
            match = _LINE.fullmatch(line)
            if not match:
                raise ValueError("it must be name = value")
        assignments.append(Assignment(number, line, match[1], match[2]))
    return Options(assignments, folder)


def scenario_fields(options: Options, given: Mapping[str, Any]) -> dict[str, Any]:
    for name, (cause, harmless) in REFUSED.items():
        options.refuse(name, cause, harmless)

    def get(convert: Callable[[str], _T], name: str, default: Any = None) -> _T:
        return options.get(convert, *_names(name), default=default)

    # SMAC's paths start at the working folder. Beside the file comes second.
    is_near = get(lambda text: Path(text).exists(), "paramfile")
    base = Path.cwd() if is_near else options.folder
    folder = get(lambda text: existing_folder(base / text), "execdir", ".")
    readers: dict[str, Callable[[], Any]] = {
        "space": lambda: get(lambda text: read_space(_path(options, text)), "paramfile", ""),
        "instances": lambda: _instances(options, "instance_file", folder) or ["0"],
        "test_instances": lambda: _instances(options, "test_instance_file", folder),
        "command": lambda: _command(options, folder),
    }
    fields = {name: given.get(name) or read() for name, read in readers.items()}
    goal = get(_one_of({"runtime": "runtime", "quality": "quality"}), "run_obj", "")
    cutoff = get(_limit, "cutoff_time")
    penalty = get(_penalty, "overall_obj")
    crash_cost = get(float, "cost_for_crash", _NO_LIMIT)
    fields |= {
        "objective": goal,
        "cutoff": cutoff,
        "cutoff_digits": 0,
        "timeout": patience(given.get("cutoff", cutoff)) if goal == "quality" else None,
        "memory": get(_limit, "memory_limit"),
        "penalty": penalty or get(_limit, "par_factor", 10),
        "crash_cost": crash_cost if goal == "quality" and crash_cost < _NO_LIMIT else None,
        "switch": "-{name} {value}",
        "protocol": "smac",
        "deterministic": get(_one_of(_TRUTHS), "deterministic", "0"),
        "seed": get(int, "seed", 0),
        "folder": folder,
        "workers": 1,
    }
    options.replaced(*(each for name in HONOURED for each in _names(name)))
    return fields if "runs" in given else fields | _budget(options)


def _budget(options: Options) -> dict[str, Any]:
    """SMAC stops at the first of its limits. A search here is planned for one of them."""
    names = "runcount_limit", "tuner_timeout", "wallclock_limit"
    limits = {name: options.get(_limit, *_names(name)) for name in names}
    chosen, *others = [name for name in names if limits[name]] or [""]
    if others:
        warnings.warn(
            f"the scenario's budget is its {chosen}; {' and '.join(others)} "
            "will not stop the search. Give --runs or --seconds for another budget",
            stacklevel=2,
        )
    if not chosen:
        return {}
    if chosen == "runcount_limit":
        return {"runs": int(limits[chosen] or 0)}
    uses_reported = options.get(_one_of(_TRUTHS), "use_ta_time", default="0")
    charges_clock = chosen == "wallclock_limit" and not uses_reported
    return {"seconds": limits[chosen], "charges_clock": charges_clock}


def _limit(text: Any) -> float | None:
    """None for the ways in which SMAC writes that there is no limit."""
    number = math.inf if str(text).casefold() in ("max", "none") else float(text)
    if not number > 0:
        raise ValueError("it must be a number above 0")
    return number if number < _NO_LIMIT else None


def _one_of(meanings: dict[str, _T]) -> Callable[[str], _T]:
    def convert(text: str) -> _T:
        if text.casefold() not in meanings:
            raise ValueError(f"{text!r} is unknown; it must be one of {', '.join(meanings)}")
        return meanings[text.casefold()]

    return convert


def _penalty(text: str) -> float:
    match = re.fullmatch(r"(?:mean|par)([0-9]{0,6})", text.casefold())
    if not match:
        raise ValueError(f"the objective {text!r} is unknown; it must be mean, mean10 or par10")
    return float(match[1] or 1)


def _path(options: Options, text: str) -> Path:
    given = Path(text.strip("\"'")).expanduser()
    return given.absolute() if given.exists() else options.folder / given


def _command(options: Options, folder: Path) -> list[str]:
    def words(text: str) -> list[str]:
        program, *arguments = shlex.split(text) or [""]
        for script in arguments[:2]:
            if re.search(r"\.(py|rb|sh|pl|jar)$", script) and not (folder / script).is_file():
                raise ValueError(f"the runner {folder / script} was not found")
        return [
            *starting_words(str(folder / program) if os.sep in program else program),
            *arguments,
        ]

    length = options.get(lambda text: text != "-1" and _limit(text), "cutoff_length") or _NO_LIMIT
    given = ["{instance}", "{specifics}", "{cutoff}", f"{length:.0f}", "{seed}", "{parameters}"]
    return [*options.get(words, *_names("algo"), default=""), *given]


def _instances(options: Options, name: str, folder: Path) -> list[Instance]:
    has_seeds = options.has(*(each for each in _names(name) if "seed" in each))

    def read(text: str) -> list[Instance]:
        path = _path(options, text)
        if not path.is_file():
            return read_instances(path)
        lines = content_lines(read_text(path))
        if not lines:
            raise ValueError(f"{path} holds no instances")
        if has_seeds and re.match(r"\d+[\s,]+\S", lines[0][1]):
            raise ValueError(
                "its lines give seeds, which cannot be honoured; list the instances alone"
            )
        found = [_instance(line, path.parent, folder) for _, line in lines]
        if any(is_file for _, is_file in found):
            for (number, line), (_, is_file) in zip(lines, found, strict=True):
                if not is_file:
                    raise ValueError(f"{path}, line {number}: there is no instance at {line!r}")
        return [instance for instance, _ in found]

    return options.get(read, *_names(name)) or []


def _instance(line: str, beside: Path, folder: Path) -> tuple[Instance, bool]:
    """Return the instance, and whether it is a file. A path stays as listed if it opens so."""
    file = file_instance(line, str(folder)) or file_instance(line, str(beside))
    if file is None:
        name, *specifics = line.split()
        return Instance(name, " ".join(specifics)), False
    name = file.label.removesuffix(file.specifics).strip()
    return Instance(name, file.specifics, file.label) if (folder / name).exists() else file, True
