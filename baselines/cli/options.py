"""Flags that several commands share, and reading their text."""

from __future__ import annotations

import functools
import inspect
import re
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Annotated, Any, TypedDict

import tomli
from typer import Option

from baselines.runs import CHECKPOINT_SECONDS
from baselines.settings.catalogue import benchmark_rules
from baselines.settings.descriptions import RUN_SETTINGS, descriptions

# The panels of `--help`. A flag without one stands among the first, common ones.
TRAINING = "Training"
BENCHMARK = "The benchmark"
PROGRAM = "The program"
SEARCH = "The search"
AC_BAND = "AC-Band"
RUNNING = "Running"

MEANING = descriptions(RUN_SETTINGS)
"""The help of the flags that are a run's settings."""

_benchmark = functools.partial(Option, rich_help_panel=BENCHMARK)
_program = functools.partial(Option, rich_help_panel=PROGRAM)
_training = functools.partial(Option, rich_help_panel=TRAINING)
_running = functools.partial(Option, rich_help_panel=RUNNING)
_ac_band = functools.partial(Option, rich_help_panel=AC_BAND)

Benchmark = Annotated[
    str | None,
    Option(
        help=f"One of ours ({', '.join(benchmark_rules())}), one of DACBench's (such as Luby or "
        "Theory), a Gymnasium id, or module:Class.  [default: piecewise-linear]"
    ),
]
Dim = Annotated[int | None, _benchmark(min=1, help="Action dimensions.  [default: 5]")]
NActions = Annotated[
    str | None, _benchmark(help="Choices in each dimension, such as 4 or 4,2,5.  [default: 3]")
]
Decay = Annotated[float | None, _benchmark(help="Piecewise Linear's λ.  [default: 0.5]")]
Importances = Annotated[
    str | None, _benchmark(help="Weights instead of a decay, such as 0.25,1,0.5.")
]
Size = Annotated[
    str | None, _benchmark(help="The problem's size, such as 200. OneMax also takes 50,100.")
]
Instances = Annotated[
    Path | None,
    _benchmark(
        help="The training set, as an instance file. Your own algorithm also takes a folder, a "
        "list or a pattern."
    ),
]
TestInstances = Annotated[
    list[str] | None,
    _benchmark(
        metavar="[NAME=]PATH", help="The test set. Your own algorithm may have several, by name."
    ),
]
BenchmarkOption = Annotated[
    list[str] | None, _benchmark(metavar="KEY=VALUE", help="Any other setting of the benchmark.")
]

Command = Annotated[
    str | None,
    _program(help="A program to control, with {instance} and {seed}. It needs --space."),
]
_SPACE_HELP = "The program's parameters: a .pcs, irace, or ConfigSpace JSON or YAML file."
Space = Annotated[Path | None, Option(help=_SPACE_HELP)]
ProgramSpace = Annotated[Path | None, _program(help=_SPACE_HELP)]
StepTimeout = Annotated[
    float | None, _program(help="The seconds that it may take for a step.  [default: 60]")
]
WorstReturn = Annotated[
    float | None, _program(help="Give an episode in which it fails this return, and go on.")
]
Cost = Annotated[
    str | None,
    _program(metavar="KEY", help="Minimise this figure of its done line, which may say solved=0."),
]

Out = Annotated[Path, Option(help="The folder for results. The same command again resumes.")]
Preset = Annotated[str, Option(help="paper, tuned, auto, or a settings file from `candid tune`.")]
Episodes = Annotated[int | None, Option(min=1, help=MEANING["episodes"])]
Steps = Annotated[int | None, Option(min=1, help=MEANING["steps"])]
EvalEvery = Annotated[int | None, _training(min=1, help=MEANING["eval_every"])]
Order = Annotated[str | None, _training(help=MEANING["order"])]
Bins = Annotated[
    list[str] | None,
    _training(
        metavar="[NAME=]RULE",
        help=f"{MEANING['bins']} 5@0.01:1:log gives bounds and a scale too. Repeatable.",
    ),
]
Set = Annotated[
    list[str] | None,
    Option(
        "--set",
        metavar="KEY=VALUE",
        help="Change a setting, such as lr=0.001. Repeatable. `candid train METHOD --help` lists "
        "a method's settings.",
    ),
]
Metric = Annotated[
    str | None,
    Option(
        metavar="KEY",
        help="Judge by this figure of the env's info; KEY:min or KEY:max says which way.",
    ),
]
Tensorboard = Annotated[
    bool,
    _running(
        "--tensorboard", help="Write TensorBoard event files during training, to OUT/tensorboard."
    ),
]

Workers = Annotated[int | None, _running(min=1, help="Processes.  [default: one for each core]")]
Device = Annotated[str, _running(help="cpu or cuda.")]
Scheduler = Annotated[str | None, _running(metavar="ADDRESS", help="Run on this Dask scheduler.")]
CheckpointSeconds = Annotated[float, _running(min=0, help="The most work that a kill can lose.")]
TimeLimit = Annotated[float | None, _running(help="Stop a run after so many seconds.")]
DryRun = Annotated[bool, _running("--dry-run", help="Show the plan and its time; store nothing.")]
AcceptChanges = Annotated[
    bool,
    _running(
        "--accept-changes",
        help="Go on in --out although your code or program has changed, or instances were edited "
        "or added.",
    ),
]

Alpha = Annotated[
    float | None, _ac_band(help="The share of configurations that are good.  [default: what fits]")
]
K = Annotated[int | None, _ac_band(min=2, help="The largest group.  [default: 8]")]
N0 = Annotated[
    str | None, _ac_band(help="paper, for the paper's epochs; or a number.  [default: one epoch]")
]


def first_epoch(text: str | None) -> Any:
    """Read the value of --n0."""
    return "paper" if text and text.casefold() == "paper" else numbers("--n0", text)


def numbers(flag: str, text: str | None, kind: Callable[[str], Any] = int) -> Any:
    """Read a flag's text as None, one number, or a list of numbers."""
    if text is None:
        return None
    try:
        values = [kind(part) for part in text.strip("[]() ").replace(",", " ").split()]
    except ValueError:
        values = []
    if not values:
        wanted = "whole numbers" if kind is int else "numbers"
        raise ValueError(f"{flag} is {text!r}; it must be {wanted}, separated by commas")
    return values[0] if len(values) == 1 and kind is int else values


def assignments(texts: list[str] | None) -> dict[str, Any]:
    """Read KEY=VALUE pairs. A value is read as in TOML, or else taken as a word."""
    values = {}
    for text in texts or ():
        key, equals, value = (part.strip() for part in text.partition("="))
        if not (key and equals and value):
            raise ValueError(f"{text!r} must be KEY=VALUE")
        literal = value.casefold() if value.casefold() in ("true", "false") else value
        try:
            values[key.replace("-", "_")] = tomli.loads(f"value = {literal}")["value"]
        except (tomli.TOMLDecodeError, RecursionError):
            values[key.replace("-", "_")] = value
    return values


_BENCHMARK_FLAGS = {
    "benchmark": Benchmark,
    "dim": Dim,
    "n_actions": NActions,
    "importance_decay": Decay,
    "importances": Importances,
    "size": Size,
    "option": BenchmarkOption,
    "instances": Instances,
    "test_instances": TestInstances,
    "command": Command,
    "space": ProgramSpace,
    "step_timeout": StepTimeout,
    "worst_return": WorstReturn,
    "cost": Cost,
}


class Running(TypedDict):
    """Where and how runs are made. `train`, `run_study` and `tune` take these by name."""

    workers: int | None
    device: str
    scheduler: str | None
    checkpoint_seconds: float
    time_limit: float | None
    dry_run: bool
    accept_changes: bool


_RUNNING_FLAGS = {
    "workers": (Workers, None),
    "device": (Device, "cpu"),
    "scheduler": (Scheduler, None),
    "checkpoint_seconds": (CheckpointSeconds, CHECKPOINT_SECONDS),
    "time_limit": (TimeLimit, None),
    "dry_run": (DryRun, False),
    "accept_changes": (AcceptChanges, False),
}


def with_running_flags(command: Callable[..., None]) -> Callable[..., None]:
    """Give a command the flags of `Running`, as one argument `running`."""
    return _with_flags(command, "running", _RUNNING_FLAGS, dict)


def with_benchmark_flags(command: Callable[..., None]) -> Callable[..., None]:
    """Give a command the flags that choose a benchmark, as one argument `benchmark`."""
    flags = {name: (annotation, None) for name, annotation in _BENCHMARK_FLAGS.items()}
    return _with_flags(command, "benchmark", flags, benchmark_flags)


def _with_flags(
    command: Callable[..., None],
    argument: str,
    flags: Mapping[str, tuple[Any, Any]],
    read: Callable[[dict[str, Any]], Any],
) -> Callable[..., None]:
    """Replace one argument by `flags`, each an annotation and a default, for Typer to parse."""
    own = dict(inspect.signature(command).parameters)
    del own[argument]
    # A flag that the command declares itself is left to it.
    names = {name: name for name in flags if name not in own}
    if "space" in flags and "space" in own:
        names["space"] = "program_space"

    @functools.wraps(command)
    def run(**values: Any) -> None:
        given = dict.fromkeys(flags) | {name: values.pop(flag) for name, flag in names.items()}
        command(**values, **{argument: read(given)})

    keyword = inspect.Parameter.KEYWORD_ONLY
    added = [
        inspect.Parameter(names[name], keyword, default=default, annotation=annotation)
        for name, (annotation, default) in flags.items()
        if name in names
    ]
    parameters = [*(each.replace(kind=keyword) for each in own.values()), *added]
    vars(run)["__signature__"] = inspect.Signature(parameters)
    run.__annotations__ = {each.name: each.annotation for each in parameters}
    return run


def test_sets(texts: list[str] | None) -> Any:
    """Read --test-instances as None, one path, or several paths by name.

    One of several paths that has no NAME= before it is named by its last part.
    """
    texts = list(dict.fromkeys(texts or ()))
    sets: dict[str, Any] = {}
    for text in texts:
        if not Path(text).exists() and (named := re.fullmatch(r"([\w.-]+)=(.+)", text)):
            name, path = named.groups()
        else:
            name = re.sub(r"[^\w.-]", "_", Path(text).stem) if len(texts) > 1 else "test"
            path = text
        if sets.setdefault(name, path) != path:
            raise ValueError(f"two test sets are called {name}; write NAME=PATH for each")
    return sets["test"] if list(sets) == ["test"] else sets or None


def benchmark_flags(flags: Mapping[str, Any]) -> dict[str, Any]:
    """Return the benchmark settings that a command's flags give."""
    limits = {
        "timeout": flags.get("step_timeout"),
        "worst": flags.get("worst_return"),
        "cost": flags.get("cost"),
    }
    options = assignments(flags["option"]) | {k: v for k, v in limits.items() if v is not None}
    given = {
        "name": flags["benchmark"],
        "n_actions": numbers("--n-actions", flags["n_actions"]),
        "importances": numbers("--importances", flags["importances"], float),
        "size": numbers("--size", flags["size"]),
        "test_instances": test_sets(flags.get("test_instances")),
        "options": options or None,
        **{
            key: flags.get(key)
            for key in ("dim", "importance_decay", "instances", "command", "space")
        },
    }
    return {key: value for key, value in given.items() if value is not None}


def overrides(set_: list[str] | None, order: str | None = None, **flags: Any) -> dict[str, Any]:
    """Return the settings that --set gives, and those that have flags of their own."""
    if order is not None and any(map(str.isdigit, order)):
        places = numbers("--order", order)
        flags["order"] = [places] if isinstance(places, int) else places
    else:
        flags["order"] = order
    given = {key: value for key, value in flags.items() if value is not None}
    return {**given, **assignments(set_)}
