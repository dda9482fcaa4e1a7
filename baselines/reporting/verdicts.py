"""All that a report claims, with one correction for the number of its claims."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from enum import Enum
from functools import cached_property

import numpy as np
import pandas as pd

from baselines.methods.rungs import Rung
from baselines.reporting import statistics
from baselines.reporting.comparisons import (
    Difference,
    against,
    against_held,
    best_static,
    share_won,
    shared_seeds,
    strongest,
)
from baselines.reporting.efforts import solves_fewer
from baselines.reporting.results import Results, Series, metric_on, shown_splits
from baselines.settings.metrics import RETURN, Metric

LEVEL = 0.05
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
"""Each with the rungs that challenge, and those that they must beat."""
_STATIC_COLUMNS = (
    *("benchmark", "split", "learner", "seeds", "difference", "low", "high", "p_holm", "verdict"),
    *("won", "won_low", "won_high"),
)


class Outcome(Enum):
    BETTER = "beats static"
    WORSE = "worse than static"
    UNCLEAR = "no clear difference"


def corrected(differences: Iterable[Difference]) -> dict[Difference, float]:
    """Their p-values by Holm's correction."""
    distinct = list(dict.fromkeys(differences))
    return dict(zip(distinct, statistics.holm([each.p_value for each in distinct]), strict=True))


def outcome_of(difference: Difference, p_holm: float) -> Outcome:
    if not p_holm < LEVEL:
        return Outcome.UNCLEAR
    return Outcome.BETTER if difference.is_gain else Outcome.WORSE


def judged(differences: Iterable[Difference]) -> dict[Difference, Outcome]:
    return {each: outcome_of(each, p_holm) for each, p_holm in corrected(differences).items()}


@dataclass(frozen=True)
class Claim:
    """That the challenger beats the holder."""

    benchmark: str
    challenger: Series
    holder: Series
    metric: Metric
    difference: Difference
    question: str = ""

    @property
    def solves_fewer(self) -> bool:
        return solves_fewer(self.challenger, self.holder, self.difference.split)

    @property
    def held(self) -> Difference | None:
        """The challenger against itself, without what it is said to gain by."""
        return against_held(self.challenger, self.metric, self.difference.split)


class Verdicts:
    def __init__(self, results: Results, metric: Metric = RETURN) -> None:
        self.answers: list[Claim] = []
        """To the ladder's questions."""
        self._against_static: list[Claim] = []
        for benchmark, group in results.by_benchmark().items():
            own = metric_on(group, metric)
            self.answers += _answers(benchmark, group, own)
            self._against_static += _against_static(benchmark, group, own)
        self._p_holm = corrected(c.difference for c in (*self.answers, *self._against_static))

    def outcome(self, claim: Claim) -> Outcome:
        outcome = outcome_of(claim.difference, self._p_holm[claim.difference])
        return Outcome.UNCLEAR if outcome is Outcome.BETTER and claim.solves_fewer else outcome

    def _in_words(self, claim: Claim) -> str:
        if np.isnan(claim.difference.mean):
            return "no mean: some episodes lack it"
        if claim.difference.seeds < 2:
            return "needs more seeds"
        outcome = self.outcome(claim)
        return (
            "solves fewer" if claim.solves_fewer and outcome is Outcome.UNCLEAR else outcome.value
        )

    @cached_property
    def versus_static(self) -> pd.DataFrame:
        rows = []
        for claim in self._against_static:
            found = claim.difference
            pair = claim.challenger, claim.holder
            won = [
                share_won(*pair, seed, found.split, claim.metric) for seed in shared_seeds(*pair)
            ]
            rows.append(
                (
                    *(claim.benchmark, found.split, claim.challenger.label, found.seeds),
                    *(
                        found.mean,
                        found.low,
                        found.high,
                        self._p_holm[found],
                        self._in_words(claim),
                    ),
                    *(np.mean(won), *np.clip(statistics.mean_interval(won), 0, 1)),
                )
            )
        return pd.DataFrame(rows, columns=_STATIC_COLUMNS)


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
            if found and series.rung is not Rung.CONSTANT:
                yield Claim(benchmark, series, static, metric, found)
