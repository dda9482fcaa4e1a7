"""All that a report claims, with one correction for the number of its claims."""

from __future__ import annotations

import itertools
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from enum import Enum
from functools import cached_property

import numpy as np
import pandas as pd

from baselines.reporting import statistics
from baselines.reporting.comparisons import (
    LEVEL,
    Difference,
    against,
    against_held,
    best_static,
    is_paired,
    never_finishes,
    share_won,
    shared_seeds,
    shortfall,
    strongest,
)
from baselines.reporting.results import Results, Series, metric_on, shown_splits
from baselines.settings.metrics import RETURN, Metric
from baselines.settings.rungs import Rung

ABOUT_TIME = "Does changing over time help?"
ABOUT_FEEDBACK = "Does feedback help?"
_LEARNED = (Rung.SCHEDULE, Rung.FEEDBACK, Rung.NETWORK, Rung.OTHER)
_QUESTIONS = (
    ("Does tuning help?", [Rung.CONSTANT], [Rung.DEFAULT]),
    (ABOUT_TIME, [Rung.SCHEDULE], [Rung.CONSTANT]),
    (ABOUT_FEEDBACK, [Rung.FEEDBACK], [Rung.CONSTANT, Rung.SCHEDULE]),
    ("Does a network add anything?", [Rung.NETWORK], [Rung.CONSTANT, Rung.SCHEDULE, Rung.FEEDBACK]),
    ("Does tuning improve the classical rule?", [Rung.TUNED_RULE], [Rung.RULE]),
    ("Do constants beat the classical rule?", [Rung.CONSTANT], [Rung.RULE]),
    ("Does learning beat the classical rule?", _LEARNED, [Rung.RULE]),
    ("Does learning beat the tuned rule?", _LEARNED, [Rung.TUNED_RULE]),
)
"""Each question, with the rungs that challenge and those that they must beat."""
_STATIC_COLUMNS = (
    *("benchmark", "split", "learner", "seeds", "difference", "low", "high", "p_holm", "verdict"),
    *("won", "won_low", "won_high"),
)

_PAIR_COLUMNS = (
    *("benchmark", "split", "learner", "other", "probability", "probability_low"),
    *("probability_high", "difference", "p_value", "p_holm", "test", "clearly_ahead"),
)


class Outcome(Enum):
    BETTER = "beats static"
    WORSE = "worse than static"
    UNCLEAR = "no clear difference"


def corrected(differences: Iterable[Difference]) -> dict[Difference, float]:
    """Return each difference's p-value after Holm's correction."""
    distinct = list(dict.fromkeys(differences))
    return dict(zip(distinct, statistics.holm([each.p_value for each in distinct]), strict=True))


def outcome_of(difference: Difference, p_holm: float) -> Outcome:
    if not p_holm < LEVEL:
        return Outcome.UNCLEAR
    return Outcome.BETTER if difference.is_gain else Outcome.WORSE


def judged(differences: Iterable[Difference]) -> dict[Difference, Outcome]:
    return {each: outcome_of(each, p_holm) for each, p_holm in corrected(differences).items()}


def why_unclear(difference: Difference, comparisons: int) -> str:
    """Explain why an interval that excludes no change gives no verdict. Empty for any other."""
    if not difference.p_value < LEVEL:
        return ""
    return (
        f"Among {comparisons} comparisons, one this strong could be chance; "
        "more seeds would decide it."
    )


@dataclass(frozen=True)
class Claim:
    """The claim that the challenger beats the holder."""

    benchmark: str
    challenger: Series
    holder: Series
    metric: Metric
    difference: Difference
    question: str = ""

    @property
    def shortfall(self) -> str:
        """What keeps the challenger from winning, whatever its mean."""
        return shortfall(self.challenger, self.holder, self.difference.split)

    @property
    def holder_shortfall(self) -> str:
        """What keeps the holder from winning, whatever its mean."""
        return shortfall(self.holder, self.challenger, self.difference.split)

    @property
    def held(self) -> Difference | None:
        """The challenger against itself, without what it is said to gain by."""
        return against_held(self.challenger, self.metric, self.difference.split)


@dataclass(frozen=True)
class _Test:
    """A test of whether two series' means differ."""

    name: str
    difference: float
    p_value: float


class Verdicts:
    """Every judgement of a report. Each pair of methods is judged once, for all outputs."""

    def __init__(self, results: Results, metric: Metric = RETURN) -> None:
        self.results = results
        self.metric = metric
        self.answers: list[Claim] = []
        """The claims that answer the ladder's questions."""
        self.against_static: list[Claim] = []
        for benchmark, group in results.by_benchmark().items():
            own = metric_on(group, metric)
            self.answers += _answers(benchmark, group, own)
            self.against_static += _against_static(benchmark, group, own)
        self._p_holm = corrected(c.difference for c in (*self.answers, *self.against_static))
        self.comparisons = int(np.isfinite(list(self._p_holm.values())).sum())
        """The number of claims that the correction is for."""

    def outcome(self, claim: Claim) -> Outcome:
        outcome = outcome_of(claim.difference, self._p_holm[claim.difference])
        if outcome is Outcome.BETTER and claim.shortfall:
            return Outcome.UNCLEAR
        if outcome is Outcome.WORSE and claim.holder_shortfall:
            return Outcome.UNCLEAR
        return outcome

    def in_words(self, claim: Claim) -> str:
        """Return the verdict on a claim against static."""
        outcome = self.outcome(claim)
        if never := never_finishes(claim.challenger, claim.difference.split):
            return never
        if np.isnan(claim.difference.mean):
            return "no mean: some episodes lack it"
        if claim.difference.seeds < 2:
            return "needs more seeds"
        if outcome is Outcome.UNCLEAR and claim.shortfall:
            return "solves fewer"
        if outcome is Outcome.UNCLEAR and claim.holder_shortfall:
            return f"static {claim.holder_shortfall}"
        return outcome.value

    @cached_property
    def versus_static(self) -> pd.DataFrame:
        """One row for each of the claims `against_static`."""
        rows = []
        for claim in self.against_static:
            found = claim.difference
            pair = claim.challenger, claim.holder
            won = [
                share_won(*pair, seed, found.split, claim.metric) for seed in shared_seeds(*pair)
            ]
            gap = (found.mean, found.low, found.high)
            if claim.challenger.never_finishing(found.split):
                gap = (-claim.metric.sign * np.inf, np.nan, np.nan)
            rows.append(
                (
                    *(claim.benchmark, found.split, claim.challenger.label, found.seeds, *gap),
                    *(self._p_holm[found], self.in_words(claim)),
                    *(np.mean(won), *np.clip(statistics.mean_interval(won), 0, 1)),
                )
            )
        return pd.DataFrame(rows, columns=_STATIC_COLUMNS)

    @cached_property
    def pairs(self) -> pd.DataFrame:
        """One row for each ordered pair of methods on a benchmark's split."""
        rows = []
        for benchmark, group in self.results.by_benchmark().items():
            for split in shown_splits(group):
                rows += [(benchmark, split, *row) for row in self._pair_rows(group, split)]
        return pd.DataFrame(rows, columns=_PAIR_COLUMNS)

    def _pair_rows(self, group: Sequence[Series], split: str) -> Iterator[tuple[object, ...]]:
        """Judge all pairs. A pair that a claim is about keeps that claim's corrected p-value."""
        metric = metric_on(group, self.metric)
        finals = {id(series): series.finals(split, metric.column) for series in group}
        scored = [series for series in group if np.isfinite(finals[id(series)]).any()]
        couples = list(itertools.combinations(scored, 2))
        tests = [_test(*couple, metric, split) for couple in couples]
        claimed = {
            frozenset(each.pair): p for each, p in self._p_holm.items() if each.split == split
        }
        corrected_here = statistics.holm([test.p_value for test in tests])
        for couple, test, p_here in zip(couples, tests, corrected_here, strict=True):
            p_holm = (
                claimed.get(frozenset(map(id, couple)), p_here) if test.name == "paired" else p_here
            )
            for (one, other), gap in ((couple, test.difference), (couple[::-1], -test.difference)):
                scores = metric.sign * finals[id(one)], metric.sign * finals[id(other)]
                is_ahead = p_holm < LEVEL and metric.sign * gap > 0
                yield (
                    *(one.label, other.label, statistics.probability_of_beating(*scores)),
                    *(*statistics.beating_interval(*scores), gap, test.p_value, p_holm, test.name),
                    bool(is_ahead and not shortfall(one, other, split)),
                )

    @cached_property
    def _clear_wins(self) -> set[tuple[str, ...]]:
        wins = self.pairs[self.pairs.clearly_ahead.astype(bool)]
        return set(zip(wins.benchmark, wins.split, wins.learner, wins.other, strict=True))

    def is_clearly_ahead(self, series: Series, other: Series, split: str) -> bool:
        return (series.benchmark, split, series.label, other.label) in self._clear_wins


def _test(series: Series, other: Series, metric: Metric, split: str) -> _Test:
    """Pair the seeds where both played the same episodes. Other results get Welch's test."""
    paired = against(series, other, metric, split) if is_paired(other) else None
    if paired:
        return _Test("paired", paired.mean, paired.p_value)
    own = series.finals(split, metric.column)
    others = other.finals(split, metric.column)
    return _Test("Welch", own.mean() - others.mean(), statistics.welch_p_value(own, others))


def _answers(benchmark: str, group: Sequence[Series], metric: Metric) -> Iterator[Claim]:
    for split in shown_splits(group):
        for question, challengers, holders in _QUESTIONS:
            # Of several challengers the training set picks one, so that the test set stays a test.
            picked = strongest(group, challengers, "train", metric)
            challenger = picked or strongest(group, challengers, split, metric)
            holder = strongest(group, holders, split, metric)
            if challenger and holder and (found := against(challenger, holder, metric, split)):
                yield Claim(benchmark, challenger, holder, metric, found, question)


def _against_static(benchmark: str, group: Sequence[Series], metric: Metric) -> Iterator[Claim]:
    static = best_static(group, metric)
    if static is None:
        return
    for split in shown_splits([static]):
        for series in group:
            # One that has none of these test sets is compared on what both have.
            wanted = split if split in series.splits or split != static.splits[0] else None
            found = against(series, static, metric, wanted)
            if found and series.rung not in (Rung.CONSTANT, Rung.ORACLE):
                yield Claim(benchmark, series, static, metric, found)
