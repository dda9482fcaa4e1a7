"""The MOEA/D benchmark."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

from ConfigSpace import CategoricalHyperparameter, ConfigurationSpace

from dacbench_candid.base import actions as action_spaces
from dacbench_candid.base.benchmark import given
from dacbench_candid.base.discrete import CandidBenchmark
from dacbench_candid.instance_files import Column, Schema
from dacbench_candid.moead.dynamics import STATES
from dacbench_candid.moead.env import MOEADEnv, MOEADInstance
from dacbench_candid.moead.layout import PROBLEMS
from dacbench_candid.moead.parameters import ACTION_SETS


def _problem(text: str) -> str:
    if text.upper() not in PROBLEMS:
        raise ValueError(f"one of {', '.join(PROBLEMS)}")
    return text


SCHEMA = Schema(
    columns=(Column("problem", _problem),),
    build=MOEADInstance,
    cells=lambda instance: [instance.problem],
    needs_header=True,
)


class MOEADBenchmark(CandidBenchmark):
    """Bring a population close to the whole Pareto front: the benchmark of Xue et al. (2022)."""

    env_class = MOEADEnv
    defaults = {  # noqa: RUF012
        "problems": ["DTLZ2", "WFG4", "WFG6"],
        "test_problems": ["DTLZ4", "WFG5", "WFG7", "WFG8", "WFG9"],
        "dimension": 12,
        "actions": "published",
        "state": "published",
        "reward": "published",
        "hold": 1,
        "cutoff": 300,
        "reward_range": (0, 100),
    }
    info = {  # noqa: RUF012
        "identifier": "MOEAD",
        "name": "MOEA/D on DTLZ and WFG",
        "reward": "Progress in the lowest inverted generational distance",
    }

    def get_benchmark(
        self,
        problems: str | Sequence[str] | None = None,
        dimension: int | None = None,
        actions: str | None = None,
        seed: int | None = None,
        **settings: Any,
    ) -> Any:
        """The env, by default with the published problems, state, reward and actions.

        Args:
            problems: The training problems' names; `test_problems` gives the others.
            dimension: The number of variables.
            actions: `published`, or `wide`, which adds SBX and smaller scales.
            settings: `state="blind"` needs no true front; `reward="log"` pays for relative gains;
                `hold` keeps an action for so many times 210 evaluations, and `cutoff` is the
                episode's length in that unit.
        """
        named = given(problems=problems, dimension=dimension, actions=actions, seed=seed)
        return self._get_benchmark(**named, **settings)

    def _action_space(self) -> ConfigurationSpace:
        grid = self.env_class.make_dynamics(self.config).grid
        own = self.config.get("config_space")
        if own is not None and action_spaces.choices(own) not in ACTION_SETS.values():
            raise ValueError(f"config_space is {action_spaces.choices(own)}; it must be {grid}")
        space = ConfigurationSpace(name="moead")
        space.add(CategoricalHyperparameter(name, values) for name, values in grid.items())
        return space

    def _instance_settings(self) -> list[list[str]]:
        sets = self.config.problems, self.config.test_problems
        return [s.replace(",", " ").split() if isinstance(s, str) else list(s) for s in sets]

    def instance_schema(self) -> Schema:
        return SCHEMA

    def built_in_instances(self, test: bool) -> dict[int, Any]:
        return dict(enumerate(map(MOEADInstance, self._instance_settings()[test])))

    def state_description(self, n_dimensions: int) -> list[str]:
        return list(STATES[self.env_class.make_dynamics(self.config).state_kind])
