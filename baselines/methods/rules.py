"""A benchmark's own rules as methods: as written, and with their constants tuned."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Mapping
from functools import partial
from typing import Annotated, Any, ClassVar

from pydantic import Field

from baselines.formats import fingerprints
from baselines.formats.plain import plain
from baselines.methods.base import Cost, EnvProfile, Method
from baselines.methods.constants import configurator_episodes, refine, tune_policies
from baselines.methods.episodes import Episodes
from baselines.methods.fixed import Untrained
from baselines.methods.remarks import at_bounds
from baselines.methods.search import PolicySearch
from baselines.policies.base import Policy
from baselines.policies.rule import RulePolicy
from baselines.problems.parameters import Parameter, dimensions_of
from baselines.problems.problem import Problem
from baselines.settings.config import BenchmarkSettings, RunSettings
from baselines.settings.rungs import Rung
from dacbench_candid.rules import Rule


class _OnTrueRanges(PolicySearch):
    rule_name: ClassVar[str]
    rule: ClassVar[Rule]

    def fingerprint(self) -> fingerprints.Fingerprint:
        return fingerprints.of_code([self.rule.function, self.rule.defaults], "the rule")

    def run_settings(self, benchmark: BenchmarkSettings, values: Mapping[str, Any]) -> RunSettings:
        return super().run_settings(benchmark, {**values, "bins": {}})

    def _policy(self, episodes: Episodes, constants: Mapping[str, Any]) -> RulePolicy:
        values = plain({**self.rule.defaults, **constants})
        return RulePolicy(self.rule_name, values, *episodes.shared, rule=self.rule)


class AsWritten(_OnTrueRanges, Untrained):
    """A rule as it was written. The rule's constants are the method's settings."""

    rung = Rung.RULE

    def search(self, episodes: Episodes) -> Iterator[Policy]:
        yield self._policy(episodes, episodes.settings.learner_settings)


class Tuned(_OnTrueRanges):
    """Searches the rule's constants, and the weights of the benchmark's formulas."""

    rung = Rung.TUNED_RULE
    least_episodes = 2

    evolution_share: Annotated[float, Field(ge=0, le=0.9)] = 0.6
    """The share of the budget in which an evolution strategy refines the continuous constants."""
    follows_ridges: bool = True
    """Whether the evolution strategy learns which constants must move together."""

    def check(self, settings: RunSettings, problem: Problem, profile: EnvProfile) -> Cost:
        if not (self.rule.ranges or problem.actions.formulas):
            raise ValueError(f"the rule {self.rule_name} declares no range for any constant")
        return super().check(settings, problem, profile)

    def _ranges(self, policy: RulePolicy) -> list[Parameter]:
        space: dict[str, Any] = dict(self.rule.space())
        own = [
            Parameter(
                name,
                "real" if isinstance(each.lower, float) else "integer",
                each.lower,
                each.upper,
                each.log,
            )
            for name, each in space.items()
            if hasattr(each, "lower")
        ]
        return own + [each for each in dimensions_of(policy.action_space) if each.formula]

    def search(self, episodes: Episodes) -> Iterator[Policy]:
        policy_of = partial(self._policy, episodes)
        best = policy_of({})
        yield best
        reals = [each for each in self._ranges(best) if each.kind == "real"]
        count = configurator_episodes(episodes, reals, self.evolution_share)
        has_second_stage = count < episodes.left()
        if self.rule.ranges:
            start = {name: self.rule.defaults[name] for name in self.rule.ranges}
            best = yield from tune_policies(episodes, count, self.rule.space(), policy_of, start)
        values = {**best.constants, **best.formula_values}
        if has_second_stage:
            yield from refine(
                episodes,
                reals,
                values,
                lambda own: policy_of({**values, **own}),
                self.follows_ridges,
            )

    def remarks(self, policy: Any) -> list[str]:
        return at_bounds(self._ranges(policy), {**policy.constants, **policy.formula_values})


def rule_methods(rules: Mapping[str, Rule]) -> dict[str, Callable[[], Method]]:
    """Return what makes each rule's two methods, by the method's name."""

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
