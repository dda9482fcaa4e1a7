"""The ladder in plain words: does time help, does feedback, does a network, is any of it news?"""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np

from baselines.methods.rungs import Rung
from baselines.reporting.comparisons import against, best_static, on_instances, strongest
from baselines.reporting.results import FINISHED, Results, Series, metric_on, shown_splits
from baselines.reporting.tables import number
from baselines.settings.metrics import RETURN, Metric

_LEARNED = (Rung.SCHEDULE, Rung.FEEDBACK, Rung.NETWORK, Rung.OTHER)
_QUESTIONS = (
    ("Does tuning help?", [Rung.CONSTANT], [Rung.DEFAULT]),
    ("Does changing over time help?", [Rung.SCHEDULE], [Rung.CONSTANT]),
    ("Does feedback help?", [Rung.FEEDBACK], [Rung.CONSTANT, Rung.SCHEDULE]),
    ("Does a network add anything?", [Rung.NETWORK], [Rung.CONSTANT, Rung.SCHEDULE, Rung.FEEDBACK]),
    ("Does learning beat the classical rule?", _LEARNED, [Rung.RULE]),
    ("Does learning beat the tuned rule?", _LEARNED, [Rung.TUNED_RULE]),
)
"""Each with the rungs that challenge, and those that they must beat."""
_FEW_INSTANCES = 0.1
_MOST_OF_A_MEAN = 0.6
_LEAST_INSTANCES = 8


def ladder(results: Results, metric: Metric = RETURN) -> dict[str, list[str]]:
    """By benchmark, and by test set where there are several."""
    answers = {}
    for benchmark, group in results.by_benchmark().items():
        own = metric_on(group, metric)
        splits = shown_splits(group)
        for split in splits:
            lines = [
                _answer(group, question, challengers, holders, split, own)
                for question, challengers, holders in _QUESTIONS
            ]
            if found := [line for line in (*lines, _concentration(group, split, own)) if line]:
                answers[benchmark if len(splits) == 1 else f"{benchmark}, {split}"] = found
    return answers


def _answer(
    group: Sequence[Series],
    question: str,
    challengers: Sequence[Rung],
    holders: Sequence[Rung],
    split: str,
    metric: Metric,
) -> str | None:
    # Of several challengers the training set picks one, so that the test set stays a test.
    challenger = strongest(group, challengers, "train", metric) or strongest(
        group, challengers, split, metric
    )
    holder = strongest(group, holders, split, metric)
    found = challenger and holder and against(challenger, holder, metric, split)
    if not (challenger and holder and found):
        return None
    gap = f"{challenger.label} minus {holder.label} is {number(found['difference'])}"
    if found["seeds"] < 2:
        return f"{question} It takes more seeds to tell: {gap} in {metric.name}."
    verdict = ("Not clearly", "Yes", "No, it is worse")[found["outcome"]]
    interval = f"[{number(found['low'])}, {number(found['high'])}]"
    return f"{question} {verdict}: {gap} {interval} in {metric.name}."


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
