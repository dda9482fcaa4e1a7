"""An oracle's policies as methods: the optimum, and the two published formulas for the GA."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from typing import Any, ClassVar

from baselines.methods.base import Cost, EnvProfile
from baselines.methods.episodes import Episodes
from baselines.methods.fixed import Untrained
from baselines.policies.base import Policy
from baselines.policies.reference import ReferencePolicy
from baselines.problems.problem import Problem
from baselines.settings.config import BenchmarkSettings, RunSettings
from baselines.settings.rungs import Rung
from dacbench_candid.base.oracle import OPTIMAL
from dacbench_candid.oracles import oracle_of


class _Reference(Untrained):
    reference: ClassVar[str]
    known_on: ClassVar[str] = "onemax-ga"

    def run_settings(self, benchmark: BenchmarkSettings, values: Mapping[str, Any]) -> RunSettings:
        return super().run_settings(benchmark, {**values, "bins": {}})

    def check(self, settings: RunSettings, problem: Problem, profile: EnvProfile) -> Cost:
        oracle = oracle_of(problem.env)
        if oracle is None or self.reference not in oracle.names:
            raise ValueError(
                f"{self.name} is not known for {settings.benchmark.label}. It is known on "
                f"{self.known_on}, without a wrapper or a reward of your own"
            )
        if settings.max_episode_steps < (oracle.horizon or 1_000_000):
            raise ValueError(f"{self.name} holds for whole episodes; leave max_episode_steps out")
        for split in problem.run_splits(settings):
            oracle.outcome(self.reference, list(problem.instances(split).values()))
        return super().check(settings, problem, profile)

    def search(self, episodes: Episodes) -> Iterator[Policy]:
        yield ReferencePolicy(self.reference, *episodes.shared)


class Optimal(_Reference):
    """The best policy that the benchmark's observations and actions allow."""

    rung = Rung.ORACLE
    reference = OPTIMAL
    known_on = "piecewise-linear, sigmoid, onemax-ga, FunctionApproximation, Luby and Theory"


class GAHand(_Reference):
    """The hand-made formula of arXiv 2505.12982. It leaves the grid."""

    rung = Rung.RULE
    reference = "hand"


class GACoDesign(_Reference):
    """The formula of taindp98/X-DAC (arXiv 2606.10129). It leaves the grid."""

    rung = Rung.RULE
    reference = "co-design"
