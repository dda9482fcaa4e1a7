"""The instance files of DACBench's own benchmarks, read as ours are."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

from dacbench.abstract_benchmark import objdict

from dacbench_candid.base.checks import number, whole_number
from dacbench_candid.instance_files import (
    Column,
    Schema,
    parse_number,
    parse_truth,
    parse_whole_number,
    read_instances,
)
from dacbench_candid.upstream.files import find_file
from dacbench_candid.upstream.repairs import descendable

_FUNCTIONS = ("sigmoid", "quadratic", "polynomial", "linear", "constant", "logarithmic")
_CMA_SWITCHES = ("active", "elitist", "orthogonal", "sequential", "threshold_convergence")
_CMA_MODULES = (
    *("step_size_adaptation", "mirrored", "base_sampler", "weights_option"),
    *("local_restart", "bound_correction"),
)


def _one_of(words: Sequence[Any]) -> Callable[[str], Any]:
    known = {str(word).casefold(): word for word in words}

    def parse(text: str) -> Any:
        if text.casefold() not in known:
            raise ValueError(f"one of {', '.join(map(str, words))}")
        return known[text.casefold()]

    return parse


def _function_columns(prefix: str) -> list[Column]:
    def identifier(text: str) -> Any:
        return parse_whole_number(text) if text[0].isdigit() else _one_of(_FUNCTIONS)(text)

    parsers = {"identifier": identifier, "a": parse_number, "b": parse_number}
    return [Column(f"{prefix}_{name}", parse) for name, parse in parsers.items()]


def _luby(config: Any) -> Schema:
    from dacbench.envs.luby import LubyInstance

    def build(start: float, sticky: float) -> Any:
        if start + sticky > 2 * config["cutoff"]:
            raise ValueError(
                f"start is {start:g}, past the sequence for a cutoff of {config['cutoff']}"
            )
        return LubyInstance(start, sticky)

    return Schema((Column("start", parse_number), Column("sticky", parse_number)), build)


def _theory(config: Any) -> Schema:
    def build(size: int, start: Any, seed: int | None) -> Any:
        size = whole_number("size", size, 1)
        start = start if start == "random" else whole_number("initObj", start, 0, size - 1)
        return objdict({"size": size, "initObj": start} | ({} if seed is None else {"seed": seed}))

    def start(text: str) -> Any:
        return "random" if text.casefold() == "random" else parse_whole_number(text)

    columns = Column("size", parse_whole_number), Column("initObj", start)
    return Schema((*columns, Column("seed", parse_whole_number, optional=True)), build)


def _toy_sgd(config: Any) -> Schema:
    from dacbench.envs.env_utils.toy_functions import get_toy_function
    from dacbench.envs.toysgd import ToySGDInstance

    columns = tuple(_function_columns("function"))
    return Schema(columns, lambda *cells: ToySGDInstance(descendable(get_toy_function(*cells))))


def _function_approximation(config: Any) -> Schema:
    from dacbench.envs.env_utils.toy_functions import get_toy_function
    from dacbench.envs.function_approximation import FunctionApproximationInstance

    n = len(config["config_space"])

    def build(*cells: Any) -> Any:
        weights = cells[3 * n :] if any(w is not None for w in cells[3 * n :]) else [1 / n] * n
        return FunctionApproximationInstance(
            functions=[get_toy_function(*cells[3 * m : 3 * m + 3]) for m in range(n)],
            dimension_importances=[number("an importance", weight) for weight in weights],
            discrete=config["discrete"],
            omit_instance_type=config["omit_instance_type"],
        )

    columns = [column for m in range(n) for column in _function_columns(f"function_{m}")]
    columns += [Column(f"importance_dim_{m}", parse_number, optional=True) for m in range(n)]
    return Schema(tuple(columns), build, reserved=r"function\d+(identifier|a|b)")


def _cma_es(config: Any) -> Schema:
    from dacbench.benchmarks.cma_benchmark import FUNCTION_NAMES
    from dacbench.envs import cma_es
    from dacbench.envs.env_utils.toy_functions import IOHFunction

    def build(dim: int, name: str, iid: int, *variant: Any) -> Any:
        function = IOHFunction(name, whole_number("dim", dim, 2), iid)
        return cma_es.CMAESInstance(function, dim, FUNCTION_NAMES[name], iid, *variant)

    columns = (
        Column("dim", parse_whole_number),
        Column("func_name", _one_of(list(FUNCTION_NAMES))),
        Column("iid", parse_whole_number),
        *(Column(name, parse_truth) for name in _CMA_SWITCHES),
        *(Column(name, _one_of(list(getattr(cma_es, name.upper())))) for name in _CMA_MODULES),
    )
    return Schema(columns, build)


SCHEMAS: dict[str, Callable[[Any], Schema]] = {
    "LubyBenchmark": _luby,
    "TheoryBenchmark": _theory,
    "ToySGDBenchmark": _toy_sgd,
    "FunctionApproximationBenchmark": _function_approximation,
    "CMAESBenchmark": _cma_es,
}
"""The function from a config to the columns, by the name of the benchmark's class."""
# Theory never reads a test set, and pandas turns CMA-ES's word "None" into NaN.
_OWN_SETS_MISREAD = ("TheoryBenchmark", "CMAESBenchmark")


def load_sets(benchmark: Any) -> None:
    """Read the files that the config names. DACBench reads its own files, where it can."""
    name = type(benchmark).__name__
    config = benchmark.config
    if name not in SCHEMAS or not type(benchmark).__module__.startswith("dacbench."):
        return
    for key in ("instance_set", "test_set"):
        path = Path(config.get(f"{key}_path") or "")
        if path.name and not path.is_file() and name in _OWN_SETS_MISREAD:
            path = Path(find_file(name, path.name))
        elif not path.is_file():
            continue
        instances = read_instances(path, SCHEMAS[name](config))
        # But for Theory, DACBench numbers instances by their rows.
        config[key] = (
            instances if name == "TheoryBenchmark" else dict(enumerate(instances.values()))
        )
