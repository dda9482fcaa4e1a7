"""Each benchmark's tables, as rows of text."""

from __future__ import annotations

import itertools
from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import partial

import numpy as np

from baselines.reporting.comparisons import LEVEL, never_finishes, solves_fewer
from baselines.reporting.efforts import effort_tables
from baselines.reporting.frames import summarise
from baselines.reporting.instances import instance_tables
from baselines.reporting.markup import Rows
from baselines.reporting.numerals import number, score_text
from baselines.reporting.results import (
    CUT_OFF,
    FINISHED,
    NEVER_FINISHES,
    Series,
    main_split,
    metric_on,
    shown_splits,
)
from baselines.reporting.scores import named_oracles, optimum_note, seed_scores
from baselines.reporting.verdicts import Outcome, Verdicts
from baselines.settings.metrics import RETURN, Metric

_MOST_EXTRAS_SHOWN = 3
_MOST_EXTRA_DIGITS = 8
Captioned = tuple[str, Rows]


def telling_apart(groups: Iterable[np.ndarray]) -> Callable[[float], str]:
    """Return `number` with the digits that show any difference of means beyond the seeds' noise."""
    known = [values for values in groups if len(values) and np.isfinite(values).all()]
    distinct = [
        (one.mean(), other.mean())
        for one, other in itertools.combinations(known, 2)
        if abs(one.mean() - other.mean()) > max(one.std(), other.std(), 1e-9 * abs(one.mean()))
    ]
    for more in range(_MOST_EXTRA_DIGITS):
        if all(number(one, more) != number(other, more) for one, other in distinct):
            break
    return partial(number, more_digits=more)


def final_tables(
    benchmark: str, group: Sequence[Series], metric: Metric = RETURN
) -> list[Captioned]:
    """Return one table for each test set: of costs if the benchmark has them, or else of means."""
    own = metric_on(group, metric)
    efforts = list(effort_tables(benchmark, group)) if own == RETURN else []
    return efforts or [_means(benchmark, group, own, split) for split in shown_splits(group)]


def _further_columns(group: Sequence[Series], metric: Metric) -> list[str]:
    if metric.column != RETURN.column:
        return [RETURN.column]
    extras = {key for series in group for key in series.extras} - {NEVER_FINISHES, CUT_OFF}
    return sorted(extras) if len(extras) <= _MOST_EXTRAS_SHOWN else []


def _means(benchmark: str, group: Sequence[Series], metric: Metric, main: str) -> Captioned:
    """Return the final means on one split, with the oracles last."""
    is_return = metric.column == RETURN.column
    note = optimum_note(group)
    extras = _further_columns(group, metric)
    has_scores = is_return and any(len(seed_scores(series, main)) for series in group)
    header = [
        *("learner", "seeds", "mean ± sd" if is_return else f"mean {metric.name} ± sd"),
        *("IQM [95% CI]", f"of optimum {note}".strip()),
        *(["score"] if has_scores else []),
        *(key.replace("_", " ") for key in extras),
    ]
    rows = []
    shown = telling_apart(series.finals(main, metric.column) for series in group)
    for series in group:
        split = main if main in series.splits else series.splits[0]
        done = len(series.seeds(FINISHED))
        name = series.label if split == main else f"{series.label} on {split}"
        if any(solves_fewer(series, other, split) for other in group):
            name += " (solves fewer)"
        row = [name, str(done) if done == len(series.states) else f"{done} of {len(series.states)}"]
        rows.append(row)
        if never := never_finishes(series, split):
            row.append(never)
            continue
        facts = summarise(series, split, metric.column)
        mean = shown(facts["mean"])
        iqm = shown(facts["iqm"])
        if facts["seeds"] > 1:
            mean += f" ± {shown(facts['sd'])}"
            iqm += f" [{shown(facts['iqm_low'])}, {shown(facts['iqm_high'])}]"
        share = facts["share_of_optimum"]
        row += [mean, iqm, "-" if np.isnan(share) else f"{share:.1%}"]
        row += [score_text(facts["score"])] if has_scores else []
        row += [number(facts.get(key, np.nan)) for key in extras]
    if is_return:
        rows += [[name, "", number(value)] for name, value in named_oracles(group, main).items()]
    filled = [row + [""] * (len(header) - len(row)) for row in rows]
    return f"{benchmark}: final {main} {metric.name}", [header, *filled]


def _beats(benchmark: str, group: Sequence[Series], verdicts: Verdicts) -> Captioned:
    pairs = verdicts.pairs
    pairs = pairs[(pairs.benchmark == benchmark) & (pairs.split == main_split(group))]
    cells = {
        (row.learner, row.other): f"{row.probability:.2f}" + (" *" if row.clearly_ahead else "")
        for row in pairs.itertuples()
    }
    labels = [series.label for series in group]
    caption = (
        f"{benchmark}: probability that a seed of the row beats a seed of the column "
        "(*: the row's mean is clearly better)"
    )
    rows = [[one, *(cells.get((one, other), "") for other in labels)] for one in labels]
    return caption, [["", *labels], *rows]


def _against_static(benchmark: str, metric: Metric, verdicts: Verdicts) -> Iterator[Captioned]:
    table = verdicts.versus_static
    for split, own in table[table.benchmark == benchmark].groupby("split", sort=False):
        rows = [["learner", "paired seeds", "difference", "95% CI", "instances won", "verdict"]]
        for row in own.itertuples():
            difference = number(row.difference) if np.isfinite(row.difference) else "-"
            interval = "-" if np.isnan(row.low) else f"[{number(row.low)}, {number(row.high)}]"
            won = "-" if np.isnan(row.won) else f"{row.won:.0%}"
            if not np.isnan(row.won_low):
                won += f" [{row.won_low:.0%}, {row.won_high:.0%}]"
            verdict = row.verdict
            p_value = verdicts.against_static[row.Index].difference.p_value
            if verdict == Outcome.UNCLEAR.value and p_value < LEVEL:
                verdict = f"needs more seeds, among {verdicts.comparisons} comparisons"
            rows.append([row.learner, str(row.seeds), difference, interval, won, verdict])
        yield f"{benchmark}: {split} {metric.described} minus static's, seed by seed", rows


def all_tables(verdicts: Verdicts, with_pairs: bool = False) -> Iterator[Captioned]:
    """Yield each benchmark's tables, with their captions."""
    for benchmark, group in verdicts.results.in_study_order().items():
        metric = metric_on(group, verdicts.metric)
        yield from final_tables(benchmark, group, metric)
        if metric == RETURN and any(effort_tables(benchmark, group)):
            continue
        yield from _against_static(benchmark, metric, verdicts)
        if with_pairs and len(group) > 1:
            yield _beats(benchmark, group, verdicts)
    yield from instance_tables(verdicts.results)
