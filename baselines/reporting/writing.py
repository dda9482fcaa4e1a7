"""The verb `report`, and the files of a report."""

from __future__ import annotations

import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from urllib.parse import unquote

import numpy as np
import pandas as pd
from matplotlib.figure import Figure

from baselines.formats.files import safe_name, write_atomically
from baselines.reporting import comparisons, markup, tables
from baselines.reporting.aggregate import aggregate, draw_profiles
from baselines.reporting.curves import write_figures
from baselines.reporting.efforts import draw_cost_profiles
from baselines.reporting.instances import by_instance
from baselines.reporting.ladder import ladder
from baselines.reporting.overview import overview
from baselines.reporting.page import write_page
from baselines.reporting.results import Results
from baselines.reporting.sources import read_results
from baselines.reporting.style import Look
from baselines.reporting.verdicts import Verdicts
from baselines.settings.metrics import RETURN, Metric

EXPLANATION = "explanation"
"""The folder, beside the runs, whose pictures from `explain` a report shows."""
SEARCH_FILE = "search.md"
"""In a folder of `tune`: the part of its report that tells of the searches."""


@dataclass(frozen=True)
class Report:
    results: Results
    folder: Path
    figure: Figure
    """All learning curves."""
    metric: Metric = RETURN

    @property
    def summary(self) -> pd.DataFrame:
        """One row for each learner, benchmark and split."""
        return tables.summary(self.results)

    @property
    def curves(self) -> pd.DataFrame:
        """One row an evaluation."""
        return tables.curves(self.results)

    @property
    def comparisons(self) -> pd.DataFrame:
        """One row for each ordered pair of learners on a benchmark."""
        return comparisons.pairs(self.results, self.metric)

    @property
    def versus_static(self) -> pd.DataFrame:
        """One row for each learner that has `static` beside it."""
        return Verdicts(self.results, self.metric).versus_static

    @property
    def ladder(self) -> dict[str, list[str]]:
        """By benchmark, in plain words: what time, feedback and a network each add."""
        return ladder(self.results, self.metric)

    @property
    def aggregate(self) -> pd.DataFrame:
        """One row for each learner that has run on all benchmarks, if there are several."""
        return aggregate(self.results)

    @property
    def by_instance(self) -> pd.DataFrame:
        """One row for each learner, figure and instance, where a benchmark reports them."""
        return by_instance(self.results)


@np.errstate(under="ignore")
def report(
    *sources: str | Path | Sequence[str | Path],
    out: str | Path | None = None,
    compare: str | Path | Iterable[str | Path] = (),
    split: str | None = None,
    metric: str | None = None,
    export: str | Path | None = None,
    tensorboard: bool = False,
    learners: str | Iterable[str] | None = None,
    labels: Mapping[str, str] | None = None,
    width: float | None = None,
    font_size: float = 9,
    log: str | None = None,
    xlabel: str | None = None,
    ylabel: str | None = None,
    title: bool = True,
) -> Report:
    """Draw curves and write tables, also of runs that are still going on.

    Args:
        sources: Folders of runs, exported files, CSV files in the columns of `curves.csv`, or the
            names of shipped results.
        out: By default `report` in the first folder.
        compare: Results whose runs on the same benchmarks are added, and kept apart.
        split: The one to draw. By default `test`, where there is one.
        metric: A key of the env's `info`, for the figures, tables and verdicts in place of the
            return. Add `:min` or `:max` to say which is better; otherwise it is taken to be
            better where the return is.
        export: A file to pack all curves into.
        tensorboard: Also write TensorBoard's event files.
        learners: Show only these, by name or label.
        labels: New labels, by name or label.
        width: Of each figure, in inches: a paper's column width.
        font_size: In points.
        log: The curves' logarithmic axes: `x`, `y` or `xy`.
        xlabel: For the curves' horizontal axes.
        ylabel: For their vertical axes.
        title: False leaves out the heading, and a single panel's title.
    """
    sizes = {"width": width, "font_size": font_size, "log": log and log.casefold()}
    look = Look.model_validate({**sizes, "xlabel": xlabel, "ylabel": ylabel, "title": title})
    given = [each for s in sources for each in ([s] if isinstance(s, str | Path) else s)]
    if not given:
        raise ValueError("give a folder of runs, a file, or the name of shipped results")
    results = read_results(given, [compare] if isinstance(compare, str | Path) else compare)
    if learners:
        results.keep([learners] if isinstance(learners, str) else learners)
    results.relabel(labels or {})
    splits = sorted({name for series in results.series.values() for name in series.splits})
    if split is not None and split not in splits:
        raise ValueError(f"the split is {split!r}; these runs have {', '.join(splits)}")
    results.column(metric)
    folder = Path(out or (Path(given[0], "report") if Path(given[0]).is_dir() else "report"))
    folder.mkdir(parents=True, exist_ok=True)
    if tensorboard:
        from baselines.reporting.tensorboard import export as export_events

        export_events(results, folder / "tensorboard")
    if export:
        results.export(Path(export))
    figure = write_report(results, folder, split, metric, look, list(map(Path, given)))
    return Report(results, folder, figure, results.metric(metric))


def write_report(
    results: Results,
    folder: Path,
    split: str | None = None,
    metric: str | None = None,
    look: Look | None = None,
    sources: Sequence[Path] = (),
) -> Figure:
    """The searches that were made in the `sources`, or in the folder itself, are shown too."""
    look = look or Look()
    measure = results.metric(metric)
    markup.write_csv(folder / "curves.csv", tables.curves(results))
    markup.write_csv(folder / "summary.csv", tables.summary(results))
    markup.write_csv(folder / "comparisons.csv", comparisons.pairs(results, measure))
    frames = {
        "versus_static": Verdicts(results, measure).versus_static,
        "by_instance": by_instance(results),
        "aggregate": aggregate(results),
    }
    for name, frame in frames.items():
        if len(frame):
            markup.write_csv(folder / f"{name}.csv", frame)
    notes = tables.caveats(results)
    captioned = list(tables.all_tables(results, measure, with_pairs=True))
    latex = ["% Needs \\usepackage{booktabs}.", *(f"% {' '.join(note.split())}" for note in notes)]
    latex += [markup.latex(caption, rows) for caption, rows in captioned]
    write_atomically(folder / "summary.tex", "\n\n".join(latex) + "\n")
    table = overview(results, measure)
    write_atomically(folder / "table.md", table.markdown())
    write_atomically(folder / "table.tex", table.latex())
    figure = write_figures(results, folder, split, measure.column, look)
    searches = [_search_section(source, folder) for source in sources or [folder]]
    verdicts = [markup.heading("Verdict"), *_verdicts(results, measure)]
    verdicts += [f"> {markup.markdown_text(note)}" for note in notes]
    # A search's own folder is about the search, and the runs on fresh seeds only check it.
    sections = [*verdicts, *searches] if sources else [*searches, *verdicts]
    sections += [markup.heading("Figures"), *_pictures(results, folder, look)]
    sections.append(markup.heading("Final returns"))
    for caption, rows in captioned:
        sections += [markup.heading(caption, 3), markup.markdown(rows)]
    write_page(folder, "Results", list(filter(None, sections)))
    return figure


def _verdicts(results: Results, metric: Metric) -> Iterator[str]:
    answers = ladder(results, metric)
    for benchmark, group in results.by_benchmark().items():
        yield markup.bullets(tables.best_in_words(benchmark, group, metric))
    for benchmark, lines in answers.items():
        yield markup.heading(f"{benchmark}: in plain words", 3)
        yield markup.bullets(lines)


def _search_section(source: Path, folder: Path) -> str:
    if not (source / SEARCH_FILE).is_file():
        return ""

    def moved(picture: re.Match[str]) -> str:
        path = source / Path(unquote(picture[2])).name
        return markup.picture(picture[1], path, folder)

    text = (source / SEARCH_FILE).read_text(encoding="utf-8").strip()
    return re.sub(r"(?m)^!\[(.*)\]\((\S*)\)$", moved, text)


def _pictures(results: Results, folder: Path, look: Look) -> Iterator[str]:
    for place, (benchmark, group) in enumerate(results.by_benchmark().items()):
        path = folder / (f"performance-{place + 1}.png" if place else "performance.png")
        if draw_cost_profiles(group, path):
            yield markup.picture(
                f"The performance profile on {benchmark}. Higher is better.", path, folder
            )
    laid_out = {e["id"] for f in results.figures.values() for p in f["panels"] for e in p["series"]}
    for name, layout in results.figures.items():
        yield markup.picture(layout["title"] or name, folder / f"{safe_name(name)}.png", folder)
    if results.series.keys() - laid_out:
        caption = "Learning curves: the mean over the seeds, and a band of one standard deviation."
        yield markup.picture(caption, folder / "curves.png", folder)
    if draw_profiles(results, folder / "profiles.png", folder / "profiles.pdf", look=look):
        caption = "The share of runs that score above each threshold, over all benchmarks."
        yield markup.picture(caption, folder / "profiles.png", folder)
    for page in (folder / EXPLANATION, folder.parent / EXPLANATION):
        if (page / "explanation.md").exists():
            for path in sorted(page.glob("*.png")):
                yield markup.picture(path.stem, path, folder)
