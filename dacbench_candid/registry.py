"""Our benchmarks by name. A new one is a folder, and a table in `benchmarks.toml`."""

from __future__ import annotations

import inspect
import pkgutil
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import tomli

from dacbench_candid import plugin
from dacbench_candid.base import BaseBenchmark

_PICTURE_SIZE = (6.4, 4)


@dataclass(frozen=True)
class Picture:
    """A function that fills a matplotlib figure, and the figure's size in inches."""

    draw: Callable[..., None]
    size: tuple[float, float] = _PICTURE_SIZE


@dataclass(frozen=True)
class Entry:
    """What the commands know of a benchmark."""

    name: str
    benchmark: type[BaseBenchmark]
    settings: Mapping[str, Any] = field(default_factory=dict)
    """The flags that it takes, with their defaults: any of `dim`, `n_actions`, `importance_decay`,
    `importances` and `size`. Any other key of its config is reached as an option."""
    generate: Callable[[int, int, int | None], Mapping[int, Any]] | None = None
    """Makes random instances from (count, seed, dim)."""
    instances_picture: Picture | None = None
    """Draws (figure, instances)."""
    episode_picture: Picture | None = None
    """Draws (figure, env) after an episode. The default is the env's own `draw`."""
    policy_picture: Picture | None = None
    """Draws (figure, env, policy). The policy maps observations [row, ·] to actions [row, ·]."""


_ENTRIES: dict[str, Entry] = {}


def name_key(name: str) -> str:
    """What the spellings `piecewise-linear` and `PiecewiseLinearBenchmark` have in common."""
    return "".join(filter(str.isalnum, name.casefold())).removesuffix("benchmark")


def register(entry: Entry) -> None:
    """Make a benchmark known to the commands, to DACBench and to Gymnasium."""
    _ENTRIES[entry.name] = entry
    plugin.register(entry.benchmark)


def entries() -> Sequence[Entry]:
    return list(_ENTRIES.values())


def find(name: str) -> Entry | None:
    """The entry that has this name or class name, in any spelling."""
    for entry in _ENTRIES.values():
        if ":" not in name and name_key(name) in map(
            name_key, (entry.name, entry.benchmark.__name__)
        ):
            return entry
    return None


def entry_of(env: Any) -> Entry | None:
    return next((e for e in _ENTRIES.values() if isinstance(env, e.benchmark.env_class)), None)


def _object(home: str) -> Any:
    return pkgutil.resolve_name(f"dacbench_candid.{home}")


def _generator(home: str) -> Callable[[int, int, int | None], Mapping[int, Any]]:
    """Pass the dimension only to a function whose instances depend on it."""

    def generate(count: int, seed: int, dim: int | None) -> Mapping[int, Any]:
        function = _object(home)
        if dim and "dimension" in inspect.signature(function).parameters:
            return function(count, seed, dimension=dim)
        return function(count, seed)

    return generate


def _picture(table: Mapping[str, Any]) -> Picture:
    """Import the drawing function on first use. Without one, the env draws itself."""

    def draw(figure: Any, subject: Any, *more: Any) -> None:
        if "draw" in table:
            _object(table["draw"])(figure, subject, *more)
        else:
            subject.draw(figure)

    width, height = table.get("size", _PICTURE_SIZE)
    return Picture(draw, (width, height))


def _register_built_in() -> None:
    text = Path(__file__).with_name("benchmarks.toml").read_text(encoding="utf-8")
    for name, table in tomli.loads(text).items():
        unset = dict.fromkeys(table.get("settings_without_default", ()))
        settings = {**table.get("settings", {}), **unset}
        generate = _generator(table["generate"]) if "generate" in table else None
        pictures = {key: _picture(table[key]) for key in table if key.endswith("_picture")}
        register(Entry(name, _object(table["benchmark"]), settings, generate, **pictures))


_register_built_in()
