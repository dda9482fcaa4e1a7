"""A configuration against the default: on each set of instances, and on each family in a set.

The terminal, the page and a notebook all show these numbers and these words.
"""

from __future__ import annotations

import math
import os
import re
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import PurePath
from typing import Any

import numpy as np
from scipy import stats

from baselines.acband.core.validation import Scores, TestScore, pooled
from baselines.display import Table
from baselines.formats.plain import plain

_MOST_FAMILIES_SHOWN = 12
_LOSSES_NAMED = 3
_FAMILY_RULES: tuple[Callable[[PurePath], str], ...] = (
    lambda path: str(path.parent),
    lambda path: re.sub(r"\d.*", "*", path.name),
    lambda path: re.sub(r"\d+\D*$", "*", path.stem),
)
"""A family shares a folder, a name up to its first number, or a name up to its last number."""


@dataclass(frozen=True)
class Comparison:
    """Paired costs on the instances where both configurations have one. Lower is better."""

    instances: int
    pairs: int
    """The number of instances where both have a cost."""
    cost: float
    default_cost: float
    ratio: float
    """The mean cost over the default's. It is NaN where costs are negative, or mostly zero."""
    interval: tuple[float, float]
    """A 95% interval of the ratio. Without a ratio, it is that of the difference."""
    more_unsolved: int
    """How many more instances than the default it leaves without a cost. It may be negative."""

    @classmethod
    def pair(cls, score: TestScore, default: TestScore) -> Comparison:
        both = np.array([score.costs, default.costs])
        own_unsolved, default_unsolved = np.isnan(both).sum(axis=1).tolist()
        costs = both[:, ~np.isnan(both).any(axis=0)]
        pairs = costs.shape[1]
        cost, default_cost = costs.mean(axis=1).tolist() if pairs else (math.nan, math.nan)
        has_ratio = pairs and costs.min() >= 0 and (costs > 0).sum(axis=1).min() >= min(2, pairs)
        ratio = cost / default_cost if has_ratio else math.nan
        interval = math.nan, math.nan
        if pairs > 1:
            interval = _ratio_interval(costs) if has_ratio else _difference_interval(costs)
        more_unsolved = own_unsolved - default_unsolved
        return cls(both.shape[1], pairs, cost, default_cost, ratio, interval, more_unsolved)

    @property
    def has_ratio(self) -> bool:
        return not math.isnan(self.ratio)

    @property
    def verdict(self) -> str:
        """Judge as the searches do: an unsolved instance counts for more than any cost."""
        low, high = self.interval
        even = 1.0 if self.has_ratio else 0.0
        if self.more_unsolved > 0:
            more = f"{self.more_unsolved} more unsolved"
            return f"mixed: cheaper, but {more}" if high < even else f"worse: {more}"
        if self.more_unsolved < 0:
            fewer = f"{-self.more_unsolved} fewer unsolved"
            return f"mixed: dearer, but {fewer}" if low > even else f"better: {fewer}"
        if math.isnan(low):
            return "needs more instances" if self.pairs else "neither has a cost"
        if high < even:
            return "better"
        return "worse" if low > even else "no clear difference"

    @property
    def is_worse(self) -> bool:
        """Whether it is clearly worse than the default, in cost or in unsolved instances."""
        return self.verdict.startswith(("worse", "mixed"))

    @property
    def estimate(self) -> str:
        """The ratio, or else the difference with its sign, and the interval."""
        if not self.pairs:
            return "-"
        if self.has_ratio:
            # Enough digits to tell each number from 1.
            gaps = [abs(each - 1) for each in (self.ratio, *self.interval) if abs(each - 1) > 1e-9]
            digits = min(7, max(3, 1 - math.floor(math.log10(min(gaps, default=1)))))
            centre, form = self.ratio, f".{digits}g"
        else:
            centre, form = self.cost - self.default_cost, "+.4g"
        low, high = self.interval
        return f"{centre:{form}}" + ("" if math.isnan(low) else f" [{low:{form}}, {high:{form}}]")

    def in_words(self) -> str:
        if not self.pairs:
            return f"{self.verdict}."
        kind = "ratio" if self.has_ratio else "difference"
        where = "" if self.pairs == self.instances else f" On the {self.pairs} that both finished:"
        the = "the" if where else "The"
        return (
            f"{self.verdict}.{where} {the} mean cost is {self.cost:.4g} against the default's "
            f"{self.default_cost:.4g}, a {kind} of {self.estimate}."
        )


def _ratio_interval(costs: np.ndarray) -> tuple[float, float]:
    """Jackknife the logarithm of the ratio of means, over the instances.

    A difference would hide a loss by the same factor everywhere behind the instances' own spread.
    """
    count = costs.shape[1]
    before = np.cumsum(costs, axis=1)
    after = np.cumsum(costs[:, ::-1], axis=1)[:, ::-1]
    # Sums without each instance. Subtracting it from the total would cancel where it dominates.
    others = np.pad(before[:, :-1], ((0, 0), (1, 0))) + np.pad(after[:, 1:], ((0, 0), (0, 1)))
    error = np.log(others[0] / others[1]).std() * math.sqrt(count - 1)
    # Where a few costly instances decide the means, the others add no degrees of freedom.
    shares = (costs / costs.sum(axis=1, keepdims=True)).mean(axis=0)
    freedom = min(count - 1, 1 / (shares**2).sum())
    factor = math.exp(min(700, stats.t.ppf(0.975, freedom) * error))
    ratio = float(costs[0].mean() / costs[1].mean())
    return ratio / factor, ratio * factor


def _difference_interval(costs: np.ndarray) -> tuple[float, float]:
    """Return Student's interval of the mean difference."""
    differences = costs[0] - costs[1]
    count = len(differences)
    reach = stats.t.ppf(0.975, count - 1) * differences.std(ddof=1) / math.sqrt(count)
    return float(differences.mean() - reach), float(differences.mean() + reach)


def printable(name: object) -> str:
    """Escape what is not valid text, as a file's name may be."""
    return str(name).encode(errors="backslashreplace").decode()


def families(instances: Sequence[Any]) -> dict[str, list[int]]:
    """Group the places of instances by their folders or names. Empty if these show no groups."""
    if not all(isinstance(instance, str | os.PathLike) for instance in instances):
        return {}
    paths = [PurePath(plain(instance)) for instance in instances]
    for rule in _FAMILY_RULES:
        groups: dict[str, list[int]] = {}
        for place, path in enumerate(paths):
            groups.setdefault(rule(path), []).append(place)
        large = {name: places for name, places in groups.items() if len(places) > 1}
        if len(groups) > 1 and 2 * sum(map(len, large.values())) > len(paths):
            return large
    return {}


@dataclass(frozen=True)
class Group:
    """Instances that are compared together: all of them, a named set, or a family in a set."""

    name: str
    scores: Scores
    is_family: bool = False

    def comparison(self, configuration: Any) -> Comparison:
        return Comparison.pair(self.scores[configuration], next(iter(self.scores.values())))


def groups_of(test_sets: Mapping[str, Scores]) -> list[Group]:
    """List all instances together, and then each set with its families."""
    has_several = len(test_sets) > 1
    groups = [Group("all sets", pooled(test_sets.values()))] if has_several else []
    for name, scores in test_sets.items():
        groups.append(Group(printable(name), scores))
        for family, places in families(next(iter(scores.values())).instances).items():
            own = {label: score.select(places) for label, score in scores.items()}
            groups.append(Group(printable(f"{name}: {family}"), own, is_family=True))
    return groups


def estimate_header(comparisons: Sequence[Comparison]) -> str:
    kinds = {each.has_ratio for each in comparisons if each.pairs}
    if kinds == {False}:
        return "minus the default [95% CI]"
    if kinds == {True, False}:
        return "ratio, or ± difference [95% CI]"
    return "ratio to the default [95% CI]"


def figure_text(cost: float) -> str:
    return "-" if math.isnan(cost) else f"{cost:.4g}"


def scores_table(caption: str, scores: Scores, cost_name: str) -> Table:
    """Tabulate each configuration against the first, which is the default."""
    default = next(iter(scores.values()))
    comparisons = [Comparison.pair(score, default) for score in scores.values()]
    rows = [["", cost_name, "timeouts", "failures", estimate_header(comparisons[1:]), "verdict"]]
    for (name, score), comparison in zip(scores.items(), comparisons, strict=True):
        against = ["", ""] if score is default else [comparison.estimate, comparison.verdict]
        label = name if isinstance(name, str) else f"{name:.0f}"
        counts = [str(score.timeouts), str(score.failures)]
        rows.append([label, figure_text(score.cost), *counts, *against])
    return Table(caption, rows)


def sets_table(groups: Sequence[Group], configuration: str) -> Table:
    """Tabulate one configuration by set. Of many families, only those that got worse are shown."""
    shows_all = sum(group.is_family for group in groups) <= _MOST_FAMILIES_SHOWN
    compared = [(group, group.comparison(configuration)) for group in groups]
    shown = [
        (g.name, each) for g, each in compared if shows_all or each.is_worse or not g.is_family
    ]
    header = estimate_header([each for _, each in shown])
    rows = [["set", "instances", "default", configuration, header, "verdict"]]
    for name, each in shown:
        count = f"{each.pairs} of {each.instances}" if each.pairs < each.instances else each.pairs
        costs = [figure_text(each.default_cost), figure_text(each.cost)]
        rows.append([name, str(count), *costs, each.estimate, each.verdict])
    return Table(f"Mean costs by set and family: {configuration} against default", rows)


def setbacks(groups: Sequence[Group], configuration: str, title: str) -> list[str]:
    """Write a sentence for each set or family on which the configuration got clearly worse."""
    compared = [(group.name, group.comparison(configuration)) for group in groups]
    return [
        f"{title} on {name} ({each.instances} instances): {each.in_words()}"
        for name, each in compared
        if each.is_worse
    ]


def findings(test_sets: Mapping[str, Scores], configuration: str, title: str) -> list[str]:
    """Give the verdict on all instances, the setbacks, and the instances with the worst losses."""
    whole, *parts = groups_of(test_sets)
    overall = whole.comparison(configuration)
    lines = [f"{title} against the default, on {overall.instances} instances: {overall.in_words()}"]
    return [*lines, *setbacks(parts, configuration, title), *_losses(test_sets, configuration)]


def _losses(test_sets: Mapping[str, Scores], configuration: str) -> list[str]:
    """Name single instances, since a family need not show in the instances' names."""
    losses = []
    count = doubled = 0
    for name, scores in test_sets.items():
        default = next(iter(scores.values()))
        count += len(default.instances)
        runs = zip(default.instances, scores[configuration].costs, default.costs, strict=True)
        for instance, cost, before in runs:
            label = f"{plain(instance)!s:.80}" + (f" in {name}" if len(test_sets) > 1 else "")
            if math.isnan(cost) and not math.isnan(before):
                losses.append((math.inf, f"{label} (no cost, against {before:.4g})"))
            elif cost > before:
                doubled += cost >= 2 * before > 0
                growth = (cost - before) / (abs(before) or cost)
                losses.append((growth, f"{label} ({cost:.4g} against {before:.4g})"))
    if not losses:
        return []
    losses.sort(key=lambda loss: -loss[0])
    badly = f", and on {doubled} by a factor of 2 or more" if doubled else ""
    worst = printable(", ".join(text for _, text in losses[:_LOSSES_NAMED]))
    return [f"It loses on {len(losses)} of the {count} instances{badly}. The worst: {worst}."]


class Tested:
    """A mixin for a result whose incumbent was measured against the default."""

    test_sets: dict[str, Scores]
    """The scores of "default" and "incumbent", by test set."""

    @property
    def test(self) -> Scores:
        """The scores of "default" and "incumbent" on all test instances together."""
        return pooled(self.test_sets.values())

    @property
    def comparisons(self) -> dict[str, Comparison]:
        """The incumbent against the default, by test set and by family."""
        return {group.name: group.comparison("incumbent") for group in groups_of(self.test_sets)}
