"""Flags that several commands share, and reading their text."""

from __future__ import annotations

import functools
import inspect
import re
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Annotated, Any

from typer import Option

Benchmark = Annotated[
    str | None,
    Option(
        help="piecewise-linear (the default), sigmoid, onemax-ga, moead, cma-step, de, qp, one of "
        "DACBench's (Luby, Theory, FunctionApproximation, ToySGD, CMAES), a Gymnasium id, "
        "or module:Class."
    ),
]
Dim = Annotated[int | None, Option(min=1, help="Action dimensions.  [default: 5]")]
NActions = Annotated[str | None, Option(help="Choices a dimension: 3 (the default), or 4,2,5.")]
Decay = Annotated[float | None, Option(help="Piecewise Linear's λ.  [default: 0.5]")]
Importances = Annotated[str | None, Option(help="Weights instead of a decay, such as 0.25,1,0.5.")]
Size = Annotated[str | None, Option(help="OneMax sizes: 100 (the default), or 50,100.")]
Instances = Annotated[
    Path | None,
    Option(
        help="The training set: an instance file. For your own algorithm a folder, list or pattern."
    ),
]
TestInstances = Annotated[
    list[str] | None,
    Option(
        metavar="[NAME=]PATH", help="The test set. Your own algorithm may have several, by name."
    ),
]
Command = Annotated[
    str | None, Option(help="A program to control, with {instance} and {seed}. It needs --space.")
]
StepTimeout = Annotated[
    float | None, Option(help="The seconds that it may take for a step.  [default: 60]")
]
WorstReturn = Annotated[
    float | None, Option(help="Give an episode in which it fails this return, and go on.")
]
Cost = Annotated[
    str | None,
    Option(metavar="KEY", help="Minimise this figure of its done line, which may say solved=0."),
]
BenchmarkOption = Annotated[
    list[str] | None, Option(metavar="KEY=VALUE", help="Any other setting of the benchmark.")
]

Bins = Annotated[
    list[str] | None,
    Option(
        metavar="[NAME=]RULE",
        help="The Q-learners' values for ranges, all or one: a count (5), levels from coarse to "
        "fine (5x3), either with bounds (5@0.01:1:log), or a list (0.1,0.5). Repeatable.",
    ),
]
Space = Annotated[Path | None, Option(help="A .pcs, irace, or ConfigSpace JSON or YAML file.")]
Metric = Annotated[
    str | None,
    Option(
        metavar="KEY",
        help="Judge by this figure of the env's info; KEY:min or KEY:max says which way.",
    ),
]
TimeLimit = Annotated[float | None, Option(help="Stop a run after so many seconds.")]

Out = Annotated[Path, Option(help="The folder for results. The same command again resumes.")]
Preset = Annotated[str, Option(help="paper, tuned, auto, or a settings file from `candid tune`.")]
Steps = Annotated[int | None, Option(min=1, help="The run's length in steps, instead of episodes.")]
Order = Annotated[
    str | None, Option(help="Order of choosing: given (the default), reversed, auto, or 2,0,1.")
]
Set = Annotated[
    list[str] | None,
    Option("--set", metavar="KEY=VALUE", help="Change a setting, such as lr=0.001. Repeatable."),
]
Workers = Annotated[int | None, Option(min=1, help="Processes.  [default: one a core]")]
Device = Annotated[str, Option(help="cpu or cuda.")]
Scheduler = Annotated[str | None, Option(metavar="ADDRESS", help="Run on this Dask scheduler.")]
CheckpointSeconds = Annotated[float, Option(min=0, help="The most work that a kill can lose.")]
DryRun = Annotated[bool, Option("--dry-run", help="Show the plan and its time; store nothing.")]
AcceptChanges = Annotated[
    bool,
    Option(
        "--accept-changes",
        help="Go on in --out although your code, program or instances have changed.",
    ),
]
Alpha = Annotated[
    float | None, Option(help="The share of configurations that are good.  [default: what fits]")
]
K = Annotated[int | None, Option(min=2, help="The largest group.  [default: 8]")]
N0 = Annotated[
    str | None, Option(help="paper, for the paper's epochs; or a number.  [default: one epoch]")
]


def first_epoch(text: str | None) -> Any:
    """The value of --n0."""
    return "paper" if text and text.casefold() == "paper" else numbers("--n0", text)


def numbers(flag: str, text: str | None, kind: Callable[[str], Any] = int) -> Any:
    """None, one number, or a list of them."""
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
    """KEY=VALUE pairs. A value is read as in TOML, or else taken as a word."""
    import tomli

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
    "space": Space,
    "step_timeout": StepTimeout,
    "worst_return": WorstReturn,
    "cost": Cost,
}


def with_benchmark_flags(command: Callable[..., None]) -> Callable[..., None]:
    """Gives a command the flags that choose a benchmark, as one mapping `benchmark`."""
    own = {
        name: each
        for name, each in inspect.signature(command).parameters.items()
        if name != "benchmark"
    }
    # A command that has a --space of its own calls the program's --program-space.
    names = {name: f"program_{name}" if name in own else name for name in _BENCHMARK_FLAGS}

    @functools.wraps(command)
    def run(**flags: Any) -> None:
        given = {name: flags.pop(flag, None) for name, flag in names.items()}
        command(**flags, benchmark=benchmark_flags(given))

    keyword = inspect.Parameter.KEYWORD_ONLY
    added = [
        inspect.Parameter(names[n], keyword, default=None, annotation=t)
        for n, t in _BENCHMARK_FLAGS.items()
    ]
    parameters = [*(each.replace(kind=keyword) for each in own.values()), *added]
    vars(run)["__signature__"] = inspect.Signature(parameters)
    run.__annotations__ = {each.name: each.annotation for each in parameters}
    return run


def _test_sets(texts: list[str] | None) -> Any:
    """One path, or several by name."""
    sets: dict[str, Any] = {}
    for text in texts or ():
        named = None if Path(text).exists() else re.fullmatch(r"([\w.-]+)=(.+)", text)
        name, path = named.groups() if named else ("test", text)
        if sets.setdefault(name, path) != path:
            raise ValueError(f"two test sets are called {name}; write NAME=PATH for each")
    return sets["test"] if list(sets) == ["test"] else sets or None


def benchmark_flags(flags: Mapping[str, Any]) -> dict[str, Any]:
    """The benchmark settings that a command's arguments give."""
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
        "test_instances": _test_sets(flags.get("test_instances")),
        "options": options or None,
        **{
            key: flags.get(key)
            for key in ("dim", "importance_decay", "instances", "command", "space")
        },
    }
    return {key: value for key, value in given.items() if value is not None}


def running(flags: Mapping[str, Any]) -> dict[str, Any]:
    """The arguments that the verbs take under their flags' own names."""
    names = ("out", "workers", "device", "scheduler", "checkpoint_seconds", "time_limit")
    return {name: flags[name] for name in (*names, "dry_run", "accept_changes")}


def run_overrides(flags: Mapping[str, Any]) -> dict[str, Any]:
    """The run settings and hyperparameters that a command's arguments give."""
    order = flags["order"]
    if order is not None and any(map(str.isdigit, order)):
        order = numbers("--order", order)
        order = [order] if isinstance(order, int) else order
    named = {key: flags.get(key) for key in ("episodes", "steps", "eval_every", "holdout", "bins")}
    given = {key: value for key, value in {**named, "order": order}.items() if value is not None}
    return {**given, **assignments(flags["set_"])}
