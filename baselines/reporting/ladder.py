"""The ladder in plain words: does time help, does feedback, does a network, is any of it news?"""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np

from baselines.reporting.comparisons import best_of, best_static, never_finishes, on_instances
from baselines.reporting.efforts import as_ratio, has_costs
from baselines.reporting.numerals import number, with_interval
from baselines.reporting.results import FINISHED, Series, main_split, metric_on, shown_splits
from baselines.reporting.verdicts import (
    ABOUT_FEEDBACK,
    ABOUT_TIME,
    Claim,
    Outcome,
    Verdicts,
    outcome_of,
    why_unclear,
)
from baselines.settings.metrics import RETURN, Metric
from baselines.settings.rungs import Rung

_HELD = {ABOUT_TIME: "its step", ABOUT_FEEDBACK: "its observations"}
_FEW_INSTANCES = 0.1
_MOST_OF_A_MEAN = 0.6
_LEAST_INSTANCES = 8


def ladder(verdicts: Verdicts) -> dict[str, list[str]]:
    """Answer the questions for each benchmark, and for each test set where there are several."""
    answers = {}
    for benchmark, group in verdicts.results.in_study_order().items():
        splits = shown_splits(group)
        for split in splits:
            lines = [
                f"{claim.question} {_answer(claim, verdicts)}"
                for claim in verdicts.answers
                if (claim.benchmark, claim.difference.split) == (benchmark, split)
            ]
            if remark := _concentration(group, split, metric_on(group, verdicts.metric)):
                lines.append(remark)
            if lines:
                answers[benchmark if len(splits) == 1 else f"{benchmark}, {split}"] = lines
    return answers


def best_in_words(group: Sequence[Series], verdicts: Verdicts) -> list[str]:
    """Say which mean is the best on a benchmark, and which others are clearly behind it."""
    metric = metric_on(group, verdicts.metric)
    split = main_split(group)
    rivals = [
        series
        for series in group
        if series.rung is not Rung.ORACLE
        and len(values := series.finals(split, metric.column))
        and np.isfinite(values).all()
    ]
    top = best_of(rivals, split, metric)
    if top is None or any(map(has_costs, group)):
        return []
    if never := never_finishes(top, split):
        return [f"{top.label} {never}."]
    mean = number(top.finals(split, metric.column).mean())
    if len(rivals) == 1:
        return [f"{top.label} ends with a mean {split} {metric.name} of {mean}."]
    behind = [series.label for series in rivals if verdicts.is_clearly_ahead(top, series, split)]
    lead = (
        f"It is clearly ahead of {', '.join(behind)}."
        if behind
        else "No other is clearly behind it."
    )
    return [f"{top.label} has the best mean {split} {metric.name}, {mean}. {lead}"]


def _gap(claim: Claim) -> str:
    challenger = claim.challenger.label
    holder = claim.holder.label
    found = claim.difference
    if has_costs(claim.challenger) and claim.metric == RETURN:
        return f"{challenger} needs {as_ratio(found)} of {holder}'s {claim.challenger.cost}"
    size = with_interval(found.mean, found.low, found.high)
    return f"{challenger} minus {holder} is {size} in {claim.metric.name}"


def _answer(claim: Claim, verdicts: Verdicts) -> str:
    """Answer a question. A method that fails says nothing of the problem, so a no names it."""
    challenger = claim.challenger.label
    holder = claim.holder.label
    found = claim.difference
    outcome = verdicts.outcome(claim)
    gap = _gap(claim)
    if never := never_finishes(claim.challenger, found.split):
        return f"Not with {challenger}, which {never}.{_other_winner(claim, verdicts)}"
    if never := never_finishes(claim.holder, found.split):
        return f"Unlike {challenger}, {holder} {never}."
    if np.isnan(found.mean):
        return f"Unknown: some episodes of {challenger} or {holder} lack {claim.metric.name}."
    if found.seeds < 2:
        return f"It takes more seeds to tell: {gap}."
    if claim.shortfall:
        return f"Not with {challenger}, which {claim.shortfall}: {gap}."
    if outcome is Outcome.WORSE:
        return f"Not with {challenger}, which does worse: {gap}.{_other_winner(claim, verdicts)}"
    if outcome is Outcome.UNCLEAR and claim.holder_shortfall:
        return f"In what is solved, yes: {holder} {claim.holder_shortfall}, and {gap}."
    if outcome is Outcome.UNCLEAR:
        return f"Not clearly: {gap}. {why_unclear(found, verdicts.comparisons)}".rstrip()
    if claim.question in _HELD:
        # It may merely have found better constants.
        held = claim.held
        inputs = _HELD[claim.question]
        if held is None:
            return f"Perhaps: {gap}, but these runs were not also played with {inputs} held still."
        if outcome_of(held, held.p_value) is not Outcome.BETTER:
            return f"Not clearly: {gap}, but it does about as well with {inputs} held still."
    return f"Yes: {gap}."


def _other_winner(claim: Claim, verdicts: Verdicts) -> str:
    """Name a dynamic method that does gain, so that the failure is not taken for the problem's."""
    winners = (
        other.challenger.label
        for other in verdicts.against_static
        if (other.benchmark, other.difference.split) == (claim.benchmark, claim.difference.split)
        and other.challenger is not claim.challenger
        and not other.challenger.rung.is_reference
        and verdicts.outcome(other) is Outcome.BETTER
    )
    winner = next(winners, None) if claim.question in _HELD else None
    return f" That judges the method, and not the problem: {winner} beats static." if winner else ""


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
