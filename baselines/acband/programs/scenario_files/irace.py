"""irace's scenarios, with the meaning that irace 4.4 gives each option."""

from __future__ import annotations

import os
import re
import shlex
import shutil
from collections.abc import Callable, Mapping
from functools import partial
from pathlib import Path
from typing import Any

from ConfigSpace import ConfigurationSpace

from baselines.acband.programs.scenario_files.configurations import read_configurations
from baselines.acband.programs.scenario_files.options import (
    Options,
    existing_folder,
    key_of,
    patience,
    starting_words,
)
from baselines.acband.programs.scenario_files.r_assignments import read_assignments
from baselines.formats.instance_lists import ANSWERS, Instance, read_instances
from baselines.formats.shell import QUOTED, shell_words
from baselines.formats.text import COMMENT_ANYWHERE, Lines, at_line, content_lines, read_text
from baselines.settings.errors import unknown
from baselines.spaces.irace import read_irace

HONOURED = (
    *("aclib", "boundDigits", "boundMax", "boundPar", "capping", "configurationsFile"),
    *("deterministic", "elitist", "execDir", "instances", "maxExperiments", "maxTime"),
    *("minExperiments", "parallel", "parameterFile", "seed", "targetCmdline", "targetRunner"),
    *("targetRunnerLauncher", "targetRunnerRetries", "targetRunnerTimeout", "testInstances"),
    *("testInstancesDir", "testInstancesFile", "trainInstancesDir", "trainInstancesFile"),
)
REFUSED = {
    "batchmode": "it needs a targetEvaluator; use --scheduler for a cluster",
    "initConfigurations": "it is R data; list them in a configurationsFile",
    "mpi": "use --scheduler for several machines",
    "parameters": "it is R data; list them in a parameterFile",
    "recoveryFile": "it is irace's own state; give its elites in a configurationsFile",
    "repairConfiguration": "it is R code",
    "targetEvaluator": "the cost must come from the runner",
    "targetRunnerParallel": "it is R code",
}
HARMLESS = (
    *("blockSize", "boundAsTimeout", "boundType", "budgetEstimation", "cappingAfterFirstTest"),
    *("cappingType", "confidence", "debugLevel", "eachTest", "elitistLimit", "elitistNewInstances"),
    *("firstTest", "loadBalancing", "logFile", "minMeasurableTime", "minNbSurvival", "mu"),
    *("nbConfigurations", "nbExperimentsPerIteration", "nbIterations", "postselection", "quiet"),
    *("sampleInstances", "scenarioFile", "softRestart", "softRestartThreshold", "targetRunnerData"),
    *("testIterationElites", "testNbElites", "testType"),
)
"""They steer irace's own race or its logs, and change neither a call nor its cost."""
_OF_IRACE_3 = ("digits", "forbiddenFile")

_COMMAND = "{configurationID} {instanceID} {seed} {instance} {bound} {targetRunnerArgs}"
_Words = Callable[[str, str], list[str]]
"""A function that makes a command's words from a folder and a line of an instance list."""
_DIGITS = 4
_DIGITS_FOR_ACLIB = 15


def parse(text: str, folder: Path) -> Options:
    """A name that begins with a dot is the user's own. Any other must be irace's."""
    assignments = [each for each in read_assignments(text) if not each.name.startswith(".")]
    names = (*HONOURED, *REFUSED, *HARMLESS, *_OF_IRACE_3)
    for each in assignments:
        if key_of(each.name) not in map(key_of, names):
            with at_line(each.number, each.line):
                raise ValueError(unknown("option", each.name, names))
    return Options(assignments, folder)


def scenario_fields(options: Options, given: Mapping[str, Any]) -> dict[str, Any]:
    for name, cause in REFUSED.items():
        options.refuse(name, cause, unless=(0, "0"))
    uses_aclib = options.get(_truth, "aclib", default=False)
    parameter_file = _path(options, "parameterFile") or _default_file(options, "parameters.txt")
    folder = _working_folder(options)
    space = given.get("space") or _space(options, parameter_file, uses_aclib)
    fields = _objective(options, given)
    fields["command"] = given.get("command") or _command(options, folder, uses_aclib)
    is_quoted = any("{instance_line}" in word for word in fields["command"])
    words_of = _as_one_word if is_quoted else partial(_as_a_shell_would, folder)
    for field, split in (("instances", "train"), ("test_instances", "test")):
        fields[field] = given.get(field) or _instances(options, split, words_of)
    starts = []
    if configurations_file := _path(options, "configurationsFile"):
        with options.at("configurationsFile"):
            starts = read_configurations(configurations_file, space)
    if "workers" not in given:
        fields["workers"] = int(options.get(_number, "parallel", default=1)) or 1
    options.replaced(*HONOURED, *_OF_IRACE_3)
    return fields | {
        "space": space,
        "default": starts[0] if starts else {},
        "initial": starts[1:],
        "success_codes": (0,),
        "protocol": "irace-aclib" if uses_aclib else "irace",
        "deterministic": options.get(_truth, "deterministic", default=False),
        "seed": int(options.get(_number, "seed", default=0)),
        "retries": int(options.get(_number, "targetRunnerRetries", default=0)),
        "folder": folder,
        "home": None if options.has("execDir") else options.folder,
    }


def _number(value: Any) -> float:
    if isinstance(value, list) or not 0 <= float(value) < float("inf"):
        raise ValueError("it must be a number, 0 or more")
    return float(value)


def _truth(value: Any) -> bool:
    if value not in (0, 1, "0", "1"):
        raise ValueError("it must be 0 or 1")
    return bool(int(value))


def _text(value: Any) -> str:
    if not isinstance(value, str):
        raise ValueError("it must be text in quotes")
    return value


def _path(options: Options, name: str) -> Path | None:
    """A path that the file gives starts at the file's folder."""
    given = options.get(_text, name)
    return Path(os.path.normpath(options.folder / Path(given).expanduser())) if given else None


def _default_file(options: Options, name: str) -> Path:
    """irace looks in the working folder. Beside the scenario comes second."""
    return Path(name).absolute() if Path(name).exists() else options.folder / name


def _working_folder(options: Options) -> Path:
    """Return execDir, or else our folder, unless irace could only have started in the file's."""
    if given := _path(options, "execDir"):
        with options.at("execDir"):
            return existing_folder(given)
    defaults = {"parameterFile": "parameters.txt", "targetRunner": "target-runner"}
    for name, file in defaults.items():
        if not (options.has(name) or Path(file).exists()):
            return options.folder
    return Path.cwd()


def _objective(options: Options, given: Mapping[str, Any]) -> dict[str, Any]:
    runs = max(options.get(_number, n, default=0) for n in ("maxExperiments", "minExperiments"))
    seconds = options.get(_number, "maxTime", default=0)
    bound = options.get(_number, "boundMax", default=0)
    timeout = options.get(_number, "targetRunnerTimeout", default=0)
    is_elitist = options.get(_truth, "elitist", default=True)
    has_seconds = seconds or given.get("seconds")
    caps = options.get(_truth, "capping", default=bool(is_elitist and has_seconds and bound))
    with options.at("maxTime"):
        if runs and seconds and "runs" not in given:
            raise ValueError("the budget must be one of maxExperiments and maxTime")
    with options.at("capping"):
        if caps and not (bound or given.get("cutoff")):
            raise ValueError("it needs a boundMax")
    return {
        "runs": int(runs) or None,
        "seconds": seconds or None,
        "objective": "runtime" if caps else "quality",
        "cutoff": bound or timeout or None,
        "timeout": timeout or patience(given.get("cutoff", bound) if bound else None),
        "cutoff_digits": int(options.get(_number, "boundDigits", default=0)),
        "penalty": options.get(_number, "boundPar", default=1) or 1,
    }


def _space(options: Options, parameter_file: Path, uses_aclib: bool) -> ConfigurationSpace:
    usual = _DIGITS_FOR_ACLIB if uses_aclib else _DIGITS
    digits = int(options.get(_number, "digits", default=usual))
    with options.at("parameterFile"):
        lines = content_lines(read_text(parameter_file), COMMENT_ANYWHERE)
        space = read_irace(lines, digits)
    if forbidden := _path(options, "forbiddenFile"):
        with options.at("forbiddenFile"):
            rules = content_lines(read_text(forbidden), COMMENT_ANYWHERE)
            space = read_irace([*lines, (0, "[forbidden]"), *rules], digits)
    return space


def _instances(options: Options, split: str, words_of: _Words) -> list[Instance]:
    """irace passes a line on as it is, after the folder, whether or not it is a file."""
    vector_name = "instances" if split == "train" else "testInstances"
    vector = options.get(_texts, vector_name)
    listed = _path(options, f"{split}InstancesFile")
    folder = _path(options, f"{split}InstancesDir")
    with options.at(vector_name, f"{split}InstancesFile", f"{split}InstancesDir"):
        if vector:
            found = _listed(list(enumerate(vector, start=1)), None, words_of)
        elif listed:
            lines = content_lines(read_text(listed), re.compile(r"^([^#]*)#.*"))
            found = _listed(lines, folder, words_of)
        elif folder or split == "train":
            found = read_instances(existing_folder(folder or _default_file(options, "Instances")))
        else:
            return []
    for number, instance in enumerate(found, start=1):
        instance.number = f"{number}" if split == "train" else f"{number}t"
    return found


def _texts(value: Any) -> list[str]:
    values = value if isinstance(value, list) else [value]
    return [f"{each:.15g}" if isinstance(each, float) else _text(each) for each in values]


def _as_one_word(start: str, line: str) -> list[str]:
    return [start + line]


def _as_a_shell_would(working_folder: Path, start: str, line: str) -> list[str]:
    return shell_words(shlex.quote(start) + line if start else line, working_folder) or [""]


def _listed(lines: Lines, folder: Path | None, words_of: _Words) -> list[Instance]:
    if not lines:
        raise ValueError("it lists no instances")
    start = f"{folder}/" if folder else ""
    instances = []
    for number, line in lines:
        with at_line(number, line):
            first, *rest = words_of(start, line)
        # irace passes on every word, also one that would be an answer in our own lists.
        is_answer = " ".join(rest).upper() in (*ANSWERS, "UNKNOWN")
        specifics = f"'{rest[0]}'" if is_answer else shlex.join(rest)
        is_as_listed = not folder and first == line.split()[0].strip("'\"")
        instances.append(Instance(first, specifics, None if is_as_listed else line))
    return instances


def _program(options: Options, name: str) -> str | None:
    """A bare name is looked up on the PATH first."""
    given = options.get(_text, name)
    if given and os.sep not in given and shutil.which(given):
        return given
    return given and str(_path(options, name))


def _command(options: Options, working_folder: Path, uses_aclib: bool) -> list[str]:
    runner = _program(options, "targetRunner") or str(_default_file(options, "target-runner"))
    launcher = _program(options, "targetRunnerLauncher")
    with options.at("targetRunner"):
        if launcher and not (Path(runner).is_file() or shutil.which(runner)):
            raise ValueError(f"the runner {runner} was not found")
    with options.at("targetRunnerLauncher" if launcher else "targetRunner"):
        start = starting_words(launcher or runner)
    bound = ""
    if options.get(_number, "boundMax", default=0):
        bound = "{cutoff}" if options.get(_number, "boundDigits", default=0) else "{whole_cutoff}"
    if uses_aclib:
        cutoff = ["--cutoff", bound] if bound else []
        rest = ["--instance", "{instance}", "--seed", "{seed}", "--config", "{parameters}"]
        return [*start, *cutoff, *rest]
    line = options.get(_text, "targetCmdline", default=_COMMAND)
    if launcher and "{targetRunner}" not in line:
        line = f"{{targetRunner}} {line}"
    in_quotes = {"{instance}": "{instance_line}", "{targetRunnerArgs}": "{parameter_line}"}
    line = QUOTED.sub(lambda quoted: _renamed(quoted[0], in_quotes), line)
    names = {
        "{configurationID}": "{id}",
        "{instanceID}": "{instance_id}",
        "{bound}": bound,
        "{targetRunnerArgs}": "{parameters}",
        "{targetRunner}": shlex.quote(shutil.which(runner) or runner),
    }
    with options.at("targetCmdline"):
        if re.search(r"\S\{targetRunnerArgs\}|\{targetRunnerArgs\}\S", line):
            raise ValueError("{targetRunnerArgs} must stand between blanks, or in quotes")
        return [*start, *shell_words(_renamed(line, names), working_folder)]


def _renamed(text: str, names: Mapping[str, str]) -> str:
    return re.sub(r"\{\w+\}", lambda name: names.get(name[0], name[0]), text)
