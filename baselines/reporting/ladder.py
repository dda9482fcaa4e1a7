"""The ladder in plain words: does time help, does feedback, does a network, is any of it news?"""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np

from baselines.reporting.comparisons import Difference, best_static, on_instances
from baselines.reporting.efforts import as_ratio, has_costs
from baselines.reporting.numerals import number
from baselines.reporting.results import FINISHED, Results, Series, metric_on, shown_splits
from baselines.reporting.verdicts import (
    ABOUT_FEEDBACK,
    ABOUT_TIME,
    Claim,
    Outcome,
    Verdicts,
    outcome_of,
)
from baselines.settings.metrics import RETURN, Metric

_ANSWERS = {Outcome.BETTER: "Yes", Outcome.WORSE: "No, it is worse", Outcome.UNCLEAR: "Not clearly"}
_HELD = {ABOUT_TIME: "its step", ABOUT_FEEDBACK: "its observations"}
_FEW_INSTANCES = 0.1
_MOST_OF_A_MEAN = 0.6
_LEAST_INSTANCES = 8


def ladder(results: Results, metric: Metric = RETURN) -> dict[str, list[str]]:
    """By benchmark, and by test set where there are several."""
    verdicts = Verdicts(results, metric)
    answers = {}
    for benchmark, group in results.by_benchmark().items():
        splits = shown_splits(group)
        for split in splits:
            lines = [
                f"{claim.question} {_answer(claim, verdicts.outcome(claim))}"
                for claim in verdicts.answers
                if (claim.benchmark, claim.difference.split) == (benchmark, split)
            ]
            if remark := _concentration(group, split, metric_on(group, metric)):
                lines.append(remark)
            if lines:
                answers[benchmark if len(splits) == 1 else f"{benchmark}, {split}"] = lines
    return answers


def _with_interval(difference: Difference) -> str:
    interval = f" [{number(difference.low)}, {number(difference.high)}]"
    return number(difference.mean) + interval * (difference.seeds > 1)


def _answer(claim: Claim, outcome: Outcome) -> str:
    challenger = claim.challenger.label
    holder = claim.holder.label
    found = claim.difference
    if np.isnan(found.mean):
        return f"Unknown: some episodes of {challenger} or {holder} lack {claim.metric.name}."
    if has_costs(claim.challenger) and claim.metric == RETURN:
        gap = f"{challenger} needs {as_ratio(found)} of {holder}'s {claim.challenger.cost}"
    else:
        gap = f"{challenger} minus {holder} is {_with_interval(found)} in {claim.metric.name}"
    if found.seeds < 2:
        return f"It takes more seeds to tell: {gap}."
    if claim.solves_fewer:
        return f"No, it solves fewer instances: {gap}."
    if outcome is Outcome.BETTER and claim.question in _HELD:
        # It may merely have found better constants.
        held = claim.held
        inputs = _HELD[claim.question]
        if held is None:
            return f"Perhaps: {gap}, but these runs were not also played with {inputs} held still."
        if outcome_of(held, held.p_value) is not Outcome.BETTER:
            return f"Not clearly: {gap}, but it does about as well with {inputs} held still."
    return f"{_ANSWERS[outcome]}: {gap}."


def _concentration(group: Sequence[Series], split: str, metric: Metric) -> str | None:
    series = best_static(group, metric) or group[0]
    seeds = [on_instances(series, seed, split, metric.column) for seed in series.seeds(FINISHED)]
    seeds = [values for values in seeds if len(values) >= _LEAST_INSTANCES]
    sizes = np.sort(np.abs(seeds).mean(0))[::-1] if seeds else np.zeros(1)
    few = max(1, round(_FEW_INSTANCES * len(sizes)))
    if sizes[:few].sum() <= _MOST_OF_A_MEAN * sizes.sum():
        return None
    return (
        f"A few instances decide these means: {few} of {len(sizes)} make "
        f"{sizes[:few].sum() / sizes.sum():.0%} of {series.label}'s. Go by the share of instances "
        "won, which they cannot swamp."
    )
