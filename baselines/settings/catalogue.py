"""The built-in methods and benchmarks by name. Importing this needs neither torch nor DACBench.

A new method or Q-learner is a class and an entry in `ENTRIES`. The commands' help, the reports and
the manual's tables of settings all follow from the entry.
"""

from __future__ import annotations

import importlib.util
from collections.abc import Collection
from dataclasses import dataclass
from functools import cache
from pathlib import Path

import tomli

from baselines import NEEDS_TORCH
from baselines.settings.errors import unknown
from baselines.settings.rungs import Rung


@dataclass(frozen=True)
class Entry:
    """A built-in method. Its class is imported on first use, since some need torch."""

    title: str
    """The name that reports show."""
    rung: Rung
    home: str
    """The `module:Class` of a `Method`, or of a Q-learner's `Learner`."""

    @property
    def is_q_learner(self) -> bool:
        return self.home.startswith("baselines.learners.")

    def load(self) -> type:
        module, _, name = self.home.partition(":")
        try:
            return getattr(importlib.import_module(module), name)
        except ModuleNotFoundError as error:
            if error.name == "torch":
                raise ModuleNotFoundError(NEEDS_TORCH, name="torch") from None
            raise


ENTRIES = {
    "ddqn": Entry("DDQN", Rung.NETWORK, "baselines.learners.paper:DDQN"),
    "iql": Entry("IQL", Rung.NETWORK, "baselines.learners.paper:IQL"),
    "saql": Entry("SAQL", Rung.NETWORK, "baselines.learners.paper:SAQL"),
    "simsdqn": Entry("simSDQN", Rung.NETWORK, "baselines.learners.paper:SimSDQN"),
    "vdn": Entry("VDN", Rung.NETWORK, "baselines.learners.factorised:VDN"),
    "qmix": Entry("QMIX", Rung.NETWORK, "baselines.learners.factorised:QMIX"),
    "saql-vdn": Entry("SAQL-VDN", Rung.NETWORK, "baselines.learners.factorised:SAQLVDN"),
    "saql-messages": Entry(
        "SAQL-messages", Rung.NETWORK, "baselines.learners.messages:SAQLMessages"
    ),
    "sadn": Entry("SADN", Rung.NETWORK, "baselines.learners.sadn:SADN"),
    "fpi": Entry("FPI", Rung.NETWORK, "baselines.methods.fpi.method:FPI"),
    "ppo": Entry("PPO", Rung.NETWORK, "baselines.methods.ppo:PPO"),
    "linear": Entry("linear", Rung.FEEDBACK, "baselines.methods.evolution:Linear"),
    "schedule": Entry("schedule", Rung.SCHEDULE, "baselines.methods.evolution:Schedule"),
    "static": Entry("static", Rung.CONSTANT, "baselines.methods.fixed:Static"),
    "default": Entry("default", Rung.DEFAULT, "baselines.methods.fixed:Default"),
    "random": Entry("random", Rung.CHANCE, "baselines.methods.fixed:Random"),
    "optimal": Entry("optimal", Rung.ORACLE, "baselines.methods.optimal:Optimal"),
    "ga-hand": Entry("hand formula", Rung.RULE, "baselines.methods.optimal:GAHand"),
    "ga-co-design": Entry("co-design formula", Rung.RULE, "baselines.methods.optimal:GACoDesign"),
}


def spelled(name: str) -> str:
    """Return the one spelling of a method's name."""
    return name.casefold().replace("_", "-")


def method_name(given: str, others: Collection[str] = ()) -> str:
    """Return the name of a built-in method or of one of `others`, or refuse it."""
    name = spelled(given)
    if name not in ENTRIES and name not in others:
        raise ValueError(unknown("learner", given, [*ENTRIES, *others]) + ", or module:Class")
    return name


@cache
def benchmark_rules() -> dict[str, list[str]]:
    """Return the names of our benchmarks, each with the names of its rules."""
    # Importing the package would import DACBench, which takes seconds.
    package = importlib.util.find_spec("dacbench_candid")
    assert package and package.origin
    table = Path(package.origin).with_name("benchmarks.toml").read_text(encoding="utf-8")
    return {name: entry.get("rules", []) for name, entry in tomli.loads(table).items()}
