"""The scenario files of irace and of SMAC and AClib. They are parsed, and never run."""

from __future__ import annotations

import json
import os
import re
import shlex
import shutil
import warnings
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any, TypeVar

from ConfigSpace import ConfigurationSpace

from baselines.acband.programs.scenario import Scenario, default_of
from baselines.formats.instance_lists import Instance, read_instances
from baselines.formats.text import COMMENT_ANYWHERE, at_line, content_lines, read_text
from baselines.spaces.irace import read_irace
from baselines.spaces.reading import read_space
from baselines.spaces.rules.expressions import evaluate, variables
from baselines.spaces.rules.syntax import parse_r

_T = TypeVar("_T")
_ASSIGNMENT = re.compile(r"([A-Za-z][\w.-]*)\s*(?:=|<-)\s*(.*)")
_IRACE_COMMAND = "{configurationID} {instanceID} {seed} {instance} {bound} {targetRunnerArgs}"
_IRACE_DIGITS = 4
_IRACE_CANNOT = {
    "targetevaluator": "the cost must come from the runner",
    "repairconfiguration": "it is R code",
    "targetrunnerparallel": "it is R code",
    "instances": "it is R code; list them in trainInstancesFile",
}


class _Options:
    """A file's assignments. It knows which have been read, and names their lines in complaints."""

    def __init__(self, path: Path) -> None:
        self.path = path
        self.folder = path.parent.absolute()
        self._entries: dict[str, tuple[int, str, str, str]] = {}
        self._read: set[str] = set()
        for number, line in content_lines(read_text(path), COMMENT_ANYWHERE):
            with at_line(number, line):
                match = _ASSIGNMENT.fullmatch(line)
                if not match:
                    raise ValueError("it must be name = value, and code is not run")
            self._entries[re.sub(r"[-_.]", "", match[1].casefold())] = (
                number,
                line,
                match[1],
                match[2],
            )

    def has(self, *keys: str) -> bool:
        return any(key in self._entries for key in keys)

    @contextmanager
    def at(self, *keys: str) -> Iterator[None]:
        entry = next((self._entries[key] for key in keys if key in self._entries), None)
        try:
            yield
        except (ValueError, OSError) as error:
            if entry is None:
                raise ValueError(f"{keys[0]} is not set, and {error}") from None
            with at_line(*entry[:2]):
                raise ValueError(str(error)) from None

    def get(self, convert: Callable[[str], _T], *keys: str, default: Any = None) -> _T:
        """By any of an option's names. `default` is converted too, if it is text."""
        self._read.update(keys)
        text = next((self._entries[key][3] for key in keys if key in self._entries), default)
        with self.at(*keys):
            return convert(text) if isinstance(text, str) else text

    def unread(self) -> list[str]:
        entries = (entry for key, entry in self._entries.items() if key not in self._read)
        return [f"{name} (line {number})" for number, _, name, _ in entries]


def read_scenario(path: str | Path) -> Scenario:
    """Warns of each option that it does not honour."""
    path = Path(path).expanduser()
    try:
        options = _Options(path)
        scenario = (
            _from_smac(options) if options.has("algo", "algoexec", "ta") else _from_irace(options)
        )
    except ValueError as error:
        raise ValueError(f"{path}, {error}") from None
    if unread := options.unread():
        warnings.warn(f"{path}: these options are not honoured: {', '.join(unread)}", stacklevel=2)
    return scenario


def _r_value(text: str) -> Any:
    if re.match(r"function\b", text):
        raise ValueError("code is not run; give a value")
    expression = parse_r(
        {"T": "TRUE", "F": "FALSE", "NULL": "NA"}.get(text, text.removesuffix(";"))
    )
    if any(variables(expression)):
        raise ValueError("it must be a number, or text in quotes")
    value = evaluate(expression, {})
    return None if value == "" else value


def _r_number(text: str) -> float:
    value = _r_value(text)
    number = float(value or 0) if not isinstance(value, list) else -1
    if not 0 <= number < float("inf"):
        raise ValueError("it must be a number, 0 or more")
    return number


def _r_text(text: str) -> str | None:
    value = _r_value(text)
    if not isinstance(value, str | None):
        raise ValueError("it must be text in quotes")
    return value


def _check_program(program: str, needs_permission: bool = True) -> str:
    if not (shutil.which(program) if needs_permission else Path(program).is_file()):
        cause = "is not executable" if Path(program).is_file() else "was not found"
        raise ValueError(f"the runner {program} {cause}")
    return program


def _existing_folder(path: Path | None) -> Path | None:
    if path and not path.is_dir():
        raise ValueError(f"there is no folder at {path}")
    return path


def _from_irace(options: _Options) -> Scenario:
    def path(key: str, default: str | None = None) -> Any:
        name = options.get(_r_text, key, default=default and f'"{default}"')
        return name and Path(os.path.normpath(options.folder / Path(name).expanduser()))

    for key, cause in _IRACE_CANNOT.items():
        with options.at(key):
            if options.get(lambda text: text not in ('""', "NULL", "NA"), key):
                raise ValueError(f"this option cannot be honoured: {cause}")
    space = _irace_space(options, path("parameterfile", "parameters.txt"), path("forbiddenfile"))
    sets = {}
    for split in ("train", "test"):
        listed = path(f"{split}instancesfile")
        folder = path(f"{split}instancesdir")
        with options.at(f"{split}instancesfile", f"{split}instancesdir"):
            if split == "train" and not (listed or folder):
                folder = options.folder / "Instances"
            sets[split] = _irace_instances(listed, _existing_folder(folder))
    runs = int(options.get(_r_number, "maxexperiments", default=0))
    seconds = options.get(_r_number, "maxtime", default=0)
    bound = options.get(_r_number, "boundmax", default=0)
    caps = options.get(_r_value, "capping")
    with options.at("maxtime", "maxexperiments"):
        if bool(runs) == bool(seconds):
            raise ValueError("the budget must be one of maxExperiments and maxTime")
        if seconds and (not bound or caps in (0, False)):
            raise ValueError(
                "maxTime is honoured for runtime, with boundMax and capping; "
                "for a quality give maxExperiments"
            )
    configurations_file = path("configurationsfile")
    with options.at("configurationsfile"):
        starts = read_configurations(configurations_file, space) if configurations_file else []
    folder = path("execdir", ".")
    with options.at("execdir"):
        _existing_folder(folder)
    return Scenario(
        command=_irace_command(options, path("targetrunner", "target-runner"), bool(bound)),
        space=space,
        instances=sets["train"],
        test_instances=sets["test"],
        runs=runs or None,
        seconds=seconds or None,
        objective="runtime" if seconds else "quality",
        cutoff=bound or options.get(_r_number, "targetrunnertimeout", default=0) or None,
        penalty=options.get(_r_number, "boundpar", default=1) or 1,
        default=starts[0] if starts else {},
        initial=starts[1:],
        success_codes=(0,),
        protocol="smac" if options.get(_r_value, "aclib") else "irace",
        deterministic=bool(options.get(_r_value, "deterministic")),
        seed=int(options.get(_r_number, "seed", default=0)),
        folder=folder,
        workers=int(options.get(_r_number, "parallel", default=1)) or 1,
    )


def _irace_space(options: _Options, parameters: Path, forbidden: Path | None) -> ConfigurationSpace:
    digits = int(options.get(_r_number, "digits", default=_IRACE_DIGITS))
    with options.at("parameterfile"):
        lines = content_lines(read_text(parameters), COMMENT_ANYWHERE)
        space = read_irace(lines, digits)
    with options.at("forbiddenfile"):
        if forbidden:
            rules = content_lines(read_text(forbidden), COMMENT_ANYWHERE)
            space = read_irace([*lines, (0, "[forbidden]"), *rules], digits)
    return space


def _irace_instances(listed: Path | None, folder: Path | None) -> list[Instance]:
    """irace passes a line on as it is, after the folder, whether or not it is a file."""
    if not listed:
        return read_instances(folder) if folder else []
    if folder:
        return read_instances(listed, folder)
    instances = []
    for number, line in content_lines(read_text(listed), COMMENT_ANYWHERE):
        with at_line(number, line):
            first, *rest = shlex.split(line) or [""]
        instances.append(Instance(first, shlex.join(rest)))
    return instances


def _irace_command(options: _Options, runner: Path, has_bound: bool) -> list[str]:
    launcher = options.get(_r_text, "targetrunnerlauncher")
    with options.at("targetrunner"):
        _check_program(str(runner), needs_permission=not launcher)
    with options.at("targetrunnerlauncher"):
        if launcher and (options.folder / launcher).is_file():
            launcher = str(options.folder / launcher)
        program = _check_program(launcher or str(runner))
    if options.get(_r_value, "aclib"):
        bound = ["--cutoff", "{cutoff}"] if has_bound else []
        return [
            program,
            *bound,
            "--instance",
            "{instance}",
            "--seed",
            "{seed}",
            "--config",
            "{parameters}",
        ]
    line = options.get(_r_text, "targetcmdline") or _IRACE_COMMAND
    if launcher and "{targetRunner}" not in line:
        line = f"{{targetRunner}} {line}"
    # irace rounds a bound up to so many decimals.
    is_whole = not options.get(_r_number, "bounddigits", default=0)
    names = {
        "{configurationID}": "{id}",
        "{instanceID}": "{instance_id}",
        "{bound}": ("{whole_cutoff}" if is_whole else "{cutoff}") if has_bound else "",
        "{targetRunnerArgs}": "{parameters}",
        "{targetRunner}": shlex.quote(str(runner)),
    }
    with options.at("targetcmdline"):
        return [program, *shlex.split(re.sub(r"\{\w+\}", lambda m: names.get(m[0], m[0]), line))]


def read_configurations(path: Path, space: ConfigurationSpace) -> list[dict[str, Any]]:
    """From irace's table, with names on top and NA where inactive; or from `incumbent.json`."""
    text = read_text(path)
    if path.suffix.casefold() == ".json":
        content = json.loads(text)
        if not (isinstance(content, dict) and isinstance(content.get("configuration"), dict)):
            raise ValueError(f"{path} has no configuration")
        return [dict(default_of(space, content["configuration"]))]
    names: list[str] = []
    configurations = []
    try:
        for number, line in content_lines(text, COMMENT_ANYWHERE):
            with at_line(number, line):
                cells = shlex.split(line)
                if not names:
                    names = cells
                    continue
                if len(cells) not in (len(names), len(names) + 1):  # R writes a row's name first.
                    raise ValueError(f"it has {len(cells)} values for {len(names)} parameters")
                values = zip(names, cells[-len(names) :], strict=True)
                given = {name: cell for name, cell in values if cell not in ("NA", "<NA>")}
                configurations.append(dict(default_of(space, given)))
    except ValueError as error:
        raise ValueError(f"{path}, {error}") from None
    if not configurations:
        raise ValueError(f"{path} holds no configurations")
    return configurations


def _positive(text: str) -> float:
    if not 0 < float(text) < float("inf"):
        raise ValueError("it must be a number above 0")
    return float(text)


def _one_of(meanings: dict[str, _T]) -> Callable[[str], _T]:
    def convert(text: str) -> _T:
        if text.casefold() not in meanings:
            raise ValueError(f"{text!r} is unknown; it must be one of {', '.join(meanings)}")
        return meanings[text.casefold()]

    return convert


def _smac_penalty(text: str) -> float:
    match = re.fullmatch(r"(?:mean|par)([0-9]{0,6})", text.casefold())
    if not match:
        raise ValueError(f"the objective {text!r} is unknown; it must be mean, mean10 or par10")
    return float(match[1] or 1)


def _from_smac(options: _Options) -> Scenario:
    def path(text: str) -> Path:
        """SMAC's paths start at the working folder. Beside the file comes second."""
        given = Path(text.strip("\"'")).expanduser()
        return given.absolute() if given.exists() else options.folder / given

    def instances(text: str) -> list[Instance]:
        return read_instances(path(text))

    def command(text: str) -> list[str]:
        program, *arguments = shlex.split(text) or [""]
        found = str(folder / program) if os.sep in program else program
        scripts = [word for word in arguments[:2] if re.search(r"\.(py|rb|sh|pl|jar)$", word)]
        for script in scripts:
            _check_program(str(folder / script), needs_permission=False)
        return [_check_program(found), *arguments]

    is_near = options.get(lambda text: Path(text).exists(), "paramfile", "pcsfile", "pcsfn")
    base = Path.cwd() if is_near else options.folder
    folder = (
        options.get(
            lambda text: _existing_folder(base / text), "execdir", "algoexecdir", default="."
        )
        or base
    )
    goals = {"runtime": "runtime", "quality": "quality"}
    goal = options.get(_one_of(goals), "runobj", "runobjective", default="")
    truths = {"1": True, "true": True, "0": False, "false": False}
    runs = options.get(
        _positive, "runcountlimit", "totalnumrunslimit", "numrunslimit", "tarunlimit"
    )
    seconds = None
    if goal == "runtime" and not runs:
        seconds = options.get(_positive, "tunertimeout", "cputimelimit", "algorunstimelimit")
        seconds = seconds or options.get(_positive, "wallclocklimit", "runtimelimit")
    given = ["{instance}", "{specifics}", "{cutoff}", "2147483647", "{seed}", "{parameters}"]
    return Scenario(
        command=[*options.get(command, "algo", "algoexec", "ta"), *given],
        space=options.get(
            lambda text: read_space(path(text)), "paramfile", "pcsfile", "pcsfn", default=""
        ),
        instances=options.get(
            instances, "instancefile", "instances", "instanceseedfile", "traininstfn"
        )
        or ["0"],
        test_instances=options.get(instances, "testinstancefile", "testinstances", "testinstfn")
        or (),
        runs=int(runs) if runs else None,
        seconds=seconds,
        objective=goal,
        cutoff=options.get(
            _positive, "cutofftime", "cutoff", "algocutofftime", "targetruncputimelimit"
        ),
        memory=options.get(_positive, "memorylimit"),
        penalty=options.get(
            _smac_penalty, "overallobj", "intraobj", "intrainstanceobj", default="mean10"
        ),
        switch="-{name} {value}",
        protocol="smac",
        deterministic=options.get(
            _one_of(truths), "deterministic", "algodeterministic", default="0"
        ),
        seed=options.get(int, "seed", "numrun", default=0),
        folder=folder,
        workers=1,
    )
