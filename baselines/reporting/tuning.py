"""The files that `tune` leaves: what the searches did, and how their incumbents compare."""

from __future__ import annotations

from collections.abc import Iterator
from pathlib import Path

import pandas as pd
from matplotlib.figure import Figure

from baselines.acband.core.budget import Budget
from baselines.acband.methods.anytime.analysis import Analysis
from baselines.display import Displayed, Part, Table
from baselines.formats.files import safe_name, write_atomically
from baselines.policies.equations import among
from baselines.reporting import markup
from baselines.reporting.comparisons import against, shortfall
from baselines.reporting.numerals import number
from baselines.reporting.page import write_page
from baselines.reporting.results import Results
from baselines.reporting.searches import draw_search
from baselines.reporting.searches.progress import draw_progress
from baselines.reporting.searches.view import SearchView
from baselines.reporting.sources import read_results
from baselines.reporting.verdicts import Outcome, judged, why_unclear
from baselines.reporting.writing import SEARCH_FILE, write_report
from baselines.tuning.search import Tuning, TuningResult
from baselines.tuning.searches import AC_BAND

_WORDS = {
    Outcome.BETTER: "beats",
    Outcome.WORSE: "is worse than",
    Outcome.UNCLEAR: "is not clearly different from",
}


class DisplayedTuning(Displayed, TuningResult):
    """A tuning's result, which displays as its verdicts, its incumbents and its progress."""

    def __init__(self, tuning: Tuning, outcome: TuningResult, folder: Path) -> None:
        super().__init__(outcome.results, outcome.finalists, outcome.errors)
        results = read_results([folder]) if outcome.finalists else None
        self._sentences = [*verdicts(outcome, results), *remarks(outcome)]
        self._table = Table("", incumbents(tuning, outcome))
        self._views = [_view(tuning, title, outcome) for title in outcome.results]

    def _parts(self) -> Iterator[Part]:
        yield from self._sentences
        yield self._table

    def _figures(self) -> Iterator[Figure]:
        return map(draw_progress, self._views)


def write_tuning(tuning: Tuning, outcome: TuningResult, folder: Path) -> None:
    views = [_view(tuning, title, outcome) for title in outcome.results]
    markup.write_csv(folder / "runs.csv", pd.concat(view.table("seed") for view in views))
    results = read_results([folder]) if outcome.finalists else None
    title = f"Tuning {tuning.start.learner} on {tuning.start.benchmark.label}"
    sections = [
        markup.bullets([*verdicts(outcome, results), *remarks(outcome)]),
        markup.markdown(incumbents(tuning, outcome)),
    ]
    length = f"{tuning.start.budget:,} {tuning.start.unit}s"
    for place, view in enumerate(views):
        summary = f"{tuning.searches[view.title].summary()} A run has {length}."
        sections += [markup.heading(view.title, 3), markup.markdown_text(summary)]
        if view.result.incumbent is not None:
            analysis = Analysis(
                view.space, view.result.history, tuning.start_values, view.result.incumbent
            )
            suffix = f"-{safe_name(view.title)}" if place else ""
            sections += draw_search(view, analysis.importance(), folder, suffix)
    write_atomically(folder / SEARCH_FILE, "\n\n".join([markup.heading(title), *sections]) + "\n")
    if results:
        write_report(results, folder)
    else:
        write_page(folder, title, sections)


def _view(tuning: Tuning, title: str, outcome: TuningResult) -> SearchView:
    is_race = tuning.search.race_to is not None
    split = "validation" if tuning.start.holdout else "training"
    objective = f"{tuning.start.unit}s to the race's return" if is_race else f"{split} return"
    if tuning.unsolved_penalty and not is_race:
        objective += ", less a penalty if unsolved"
    return SearchView(
        title,
        outcome.results[title],
        tuning.space,
        Budget(runs=tuning.runs),
        objective=objective,
        sign=1 if is_race else -1,
        default="the start" if tuning.search.include_start else None,
        is_tournament=title == AC_BAND,
        is_race=is_race,
        has_instances=False,
    )


def incumbents(tuning: Tuning, outcome: TuningResult) -> markup.Rows:
    """Return each search's values, beside those that it was to improve on."""
    columns = {title: result.incumbent or {} for title, result in outcome.results.items()}
    columns["start"] = tuning.start_values
    rows = []
    for name in tuning.space:
        values = [own.get(name, "-") for own in columns.values()]
        # With enough digits to tell a value from its rivals, and a discount of 0.99996 from 1.
        rows.append([name, *(among(value, [*values, 0.0, 1.0]) for value in values)])
    return [["setting", *columns], *rows]


def remarks(outcome: TuningResult) -> list[str]:
    """Return each search's failures, and any other reason to doubt its incumbent."""
    return [
        f"{title}: {line}" if len(outcome.results) > 1 else line
        for title, result in outcome.results.items()
        for line in result.remarks()
    ]


def verdicts(outcome: TuningResult, results: Results | None) -> list[str]:
    """Compare each incumbent with the untuned settings, seed by seed."""
    if results is None:
        has_incumbent = outcome.incumbent is not None
        return ["The incumbent was not measured on fresh seeds."] if has_incumbent else []
    series = {label: results.series[settings.id] for label, settings in outcome.finalists.items()}
    found = [label for label in series if label.endswith(" incumbent")]
    usual = next(label for label in series if label not in found)
    differences = {label: against(series[label], series[usual]) for label in found}
    outcomes = judged(difference for difference in differences.values() if difference)
    lines = []
    for label, difference in differences.items():
        if difference is None:
            lines.append(f"The {label} did not finish on the fresh seeds.")
            continue
        if flaw := shortfall(series[label], series[usual], difference.split):
            lines.append(f"The {label} does not beat the {usual}: it {flaw}.")
            continue
        size = f"{number(difference.mean)} in {difference.split} return"
        if difference.seeds < 2:
            lines.append(f"The {label} minus the {usual} is {size}; it takes more seeds to tell.")
            continue
        interval = f"[{number(difference.low)}, {number(difference.high)}]"
        verdict = outcomes[difference]
        reason = why_unclear(difference, len(outcomes)) if verdict is Outcome.UNCLEAR else ""
        lines.append(
            f"The {label} {_WORDS[verdict]} the {usual}: {size} {interval}, "
            f"over {difference.seeds} fresh seeds. {reason}".rstrip()
        )
    return lines
