"""Our benchmarks by name. A new one is a folder, and an entry at the end of this file."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

from dacbench_candid import cmaes, de, moead, onemax, piecewise_linear, plugin, qp, sigmoid
from dacbench_candid.base import BaseBenchmark
from dacbench_candid.onemax import pictures as onemax_pictures
from dacbench_candid.piecewise_linear import pictures as piecewise_linear_pictures
from dacbench_candid.sigmoid import pictures as sigmoid_pictures


@dataclass(frozen=True)
class Picture:
    """`draw` fills a matplotlib figure of this size, in inches."""

    draw: Callable[..., None]
    size: tuple[float, float] = (6.4, 4)


@dataclass(frozen=True)
class Entry:
    name: str
    benchmark: type[BaseBenchmark]
    settings: Mapping[str, Any] = field(default_factory=dict)
    """The defaults of those flags, of `dim`, `n_actions`, `importance_decay`, `importances` and
    `size`, that it takes. Any other key of its config is reached as an option."""
    generate: Callable[[int, int, int | None], Mapping[int, Any]] | None = None
    """Random instances from (count, seed, dim)."""
    instances_picture: Picture | None = None
    """Of (figure, instances)."""
    episode_picture: Picture | None = None
    """Of (figure, env) after an episode. By default the env's own `draw`."""
    policy_picture: Picture | None = None
    """Of (figure, env, policy); the policy maps observations [row, ·] to actions [row, ·]."""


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


register(
    Entry(
        "piecewise-linear",
        piecewise_linear.PiecewiseLinearBenchmark,
        {"dim": 5, "n_actions": 3, "importance_decay": 0.5, "importances": None},
        generate=lambda count, seed, dim: piecewise_linear.generate_instances(count, seed),
        instances_picture=Picture(piecewise_linear_pictures.draw_instances),
        episode_picture=Picture(piecewise_linear_pictures.draw_views, (13, 3.6)),
    )
)
register(
    Entry(
        "sigmoid",
        sigmoid.SigmoidBenchmark,
        {"dim": 5, "n_actions": 3},
        generate=lambda count, seed, dim: sigmoid.generate_instances(count, seed, dim or 5),
        instances_picture=Picture(sigmoid_pictures.draw_instances),
    )
)
register(
    Entry(
        "onemax-ga",
        onemax.OneMaxGABenchmark,
        {"size": 100},
        instances_picture=Picture(onemax_pictures.draw_instances),
        policy_picture=Picture(onemax_pictures.draw_policy, (12, 3)),
    )
)
register(
    Entry(
        "moead",
        moead.MOEADBenchmark,
        {"dim": 12},
        episode_picture=Picture(lambda figure, env: env.draw(figure), (11, 5)),
    )
)
register(Entry("cma-step", cmaes.CMAStepBenchmark, {"dim": 10}))
register(Entry("de", de.DEBenchmark, {"dim": 10}))
register(Entry("qp", qp.QPBenchmark))
