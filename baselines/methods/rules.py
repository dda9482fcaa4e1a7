"""A benchmark's own rules as methods: as written, and with their constants tuned."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Mapping
from functools import partial
from typing import Any, ClassVar

from baselines.formats import fingerprints
from baselines.formats.plain import plain
from baselines.methods.base import Cost, EnvProfile, Method
from baselines.methods.episodes import Episodes
from baselines.methods.fixed import Untrained, tune_policies
from baselines.methods.rungs import Rung
from baselines.methods.search import PolicySearch
from baselines.policies.base import BasePolicy
from baselines.policies.rule import RulePolicy
from baselines.problems.problem import Problem
from baselines.settings.config import BenchmarkSettings, RunSettings
from dacbench_candid.rules import Rule


class _OnTrueRanges(PolicySearch):
    rule_name: ClassVar[str]
    rule: ClassVar[Rule]

    def fingerprint(self) -> fingerprints.Fingerprint:
        return fingerprints.of_code(self.rule.function)

    def run_settings(self, benchmark: BenchmarkSettings, values: Mapping[str, Any]) -> RunSettings:
        return super().run_settings(benchmark, {**values, "bins": {}})

    def _policy(self, episodes: Episodes, constants: Mapping[str, Any]) -> RulePolicy:
        values = plain({**self.rule.defaults, **constants})
        return RulePolicy(self.rule_name, values, *episodes.shared, rule=self.rule)


class AsWritten(_OnTrueRanges, Untrained):
    """Its settings are the rule's constants."""

    rung = Rung.RULE

    def search(self, episodes: Episodes) -> Iterator[BasePolicy]:
        yield self._policy(episodes, episodes.settings.learner_settings)


class Tuned(_OnTrueRanges):
    rung = Rung.TUNED_RULE
    least_episodes = 2

    def check(self, settings: RunSettings, problem: Problem, profile: EnvProfile) -> Cost:
        if not self.rule.ranges:
            raise ValueError(f"the rule {self.rule_name} declares no range for any constant")
        return super().check(settings, problem, profile)

    def search(self, episodes: Episodes) -> Iterator[BasePolicy]:
        policy_of = partial(self._policy, episodes)
        yield policy_of({})
        start = {name: self.rule.defaults[name] for name in self.rule.ranges}
        yield from tune_policies(episodes, episodes.left(), self.rule.space(), policy_of, start)


def rule_methods(rules: Mapping[str, Rule]) -> dict[str, Callable[[], Method]]:
    """By the method's name."""

    def make(base: Any, name: str, **members: Any) -> Method:
        return type(base)(
            base.__name__, (base,), {"rule_name": name, "rule": rules[name], **members}
        )()

    methods: dict[str, Callable[[], Method]] = {}
    for name, rule in rules.items():
        spelled = name.casefold().replace("_", "-")
        hints = {
            key: float if isinstance(value, float) else Any for key, value in rule.defaults.items()
        }
        own = {"__annotations__": hints, "search_space": rule.ranges, **rule.defaults}
        methods[spelled] = partial(make, AsWritten, name, **own)
        methods[f"{spelled}-tuned"] = partial(make, Tuned, name)
    return methods
