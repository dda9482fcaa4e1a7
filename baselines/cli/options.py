"""Flags that several commands share, and reading their text."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

from typer import Option

if TYPE_CHECKING:
    from baselines.settings.config import BenchmarkSettings

Benchmark = Annotated[
    str | None,
    Option(
        help="piecewise-linear (the default), sigmoid, onemax-ga, one of DACBench's (Luby, Theory, "
        "FunctionApproximation, ToySGD, CMAES), "
        "a Gymnasium id, or module:Class."
    ),
]
Dim = Annotated[int | None, Option(help="Action dimensions.  [default: 5]")]
NActions = Annotated[str | None, Option(help="Choices a dimension: 3 (the default), or 4,2,5.")]
Decay = Annotated[float | None, Option(help="Piecewise Linear's λ.  [default: 0.5]")]
Importances = Annotated[str | None, Option(help="Weights instead of a decay, such as 0.25,1,0.5.")]
Size = Annotated[str | None, Option(help="OneMax sizes: 100 (the default), or 50,100.")]
Instances = Annotated[Path | None, Option(help="An instance file to use as the training set.")]
TestInstances = Annotated[Path | None, Option(help="An instance file to use as the test set.")]
BenchmarkOption = Annotated[
    list[str] | None, Option(metavar="KEY=VALUE", help="Any other setting of the benchmark.")
]

Bins = Annotated[
    list[str] | None,
    Option(
        metavar="[NAME=]RULE",
        help="Values for continuous parameters, all or one: a count (5), levels from coarse to "
        "fine (5x3), either with bounds (5@0.01:1:log), or a list (0.1,0.5). Repeatable.",
    ),
]
Space = Annotated[Path | None, Option(help="A .pcs, irace, or ConfigSpace JSON or YAML file.")]
SearchMethod = Annotated[
    str | None,
    Option(help="anytime, guided, ac-band, hyperband or coup.  [default: as suits the budget]"),
]
Metric = Annotated[str | None, Option(metavar="KEY", help="Show this figure of the env's info.")]
TimeLimit = Annotated[float | None, Option(help="Stop a run after so many seconds.")]

Out = Annotated[Path, Option(help="The folder for results. The same command again resumes.")]
Preset = Annotated[str, Option(help="paper, tuned, auto, or a settings file from `candid tune`.")]
Steps = Annotated[int | None, Option(help="The run's length in steps, instead of episodes.")]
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
DryRun = Annotated[bool, Option("--dry-run", help="Show the plan and its time; write nothing.")]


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


def benchmark_flags(flags: Mapping[str, Any]) -> dict[str, Any]:
    """The benchmark settings that a command's arguments give."""
    given = {
        "name": flags["benchmark"],
        "dim": flags["dim"],
        "n_actions": numbers("--n-actions", flags["n_actions"]),
        "importance_decay": flags["importance_decay"],
        "importances": numbers("--importances", flags["importances"], float),
        "size": numbers("--size", flags["size"]),
        "instances": flags.get("instances"),
        "test_instances": flags.get("test_instances"),
        "options": assignments(flags["option"]) or None,
    }
    return {key: value for key, value in given.items() if value is not None}


def benchmark_settings(flags: Mapping[str, Any]) -> BenchmarkSettings:
    from baselines.settings.config import BenchmarkSettings

    return BenchmarkSettings.model_validate(benchmark_flags(flags))


def running(flags: Mapping[str, Any]) -> dict[str, Any]:
    """The arguments that the verbs take under their flags' own names."""
    names = ("out", "workers", "device", "scheduler", "checkpoint_seconds", "time_limit", "dry_run")
    return {name: flags[name] for name in names}


def run_overrides(flags: Mapping[str, Any]) -> dict[str, Any]:
    """The run settings and hyperparameters that a command's arguments give."""
    order = flags["order"]
    if order is not None and any(map(str.isdigit, order)):
        order = numbers("--order", order)
        order = [order] if isinstance(order, int) else order
    named = {key: flags.get(key) for key in ("episodes", "steps", "eval_every", "holdout", "bins")}
    given = {key: value for key, value in {**named, "order": order}.items() if value is not None}
    return {**given, **assignments(flags["set_"])}
