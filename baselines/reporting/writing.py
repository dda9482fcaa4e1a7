"""The verb `report`, and the files of a report."""

from __future__ import annotations

import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from urllib.parse import unquote

import numpy as np
import pandas as pd
from matplotlib.figure import Figure

from baselines.display import Displayed, Part, Table
from baselines.formats.files import write_atomically
from baselines.reporting import frames, markup, scores, tables
from baselines.reporting.caveats import caveats, policy_remarks
from baselines.reporting.instances import by_instance
from baselines.reporting.ladder import best_in_words, ladder
from baselines.reporting.overview import overview
from baselines.reporting.page import write_page
from baselines.reporting.pictures import Pictures
from baselines.reporting.results import Results, shown_splits
from baselines.reporting.runs import Run
from baselines.reporting.score_figures import draw_scoreboard
from baselines.reporting.scoreboard import Scoreboard, scoreboard
from baselines.reporting.sources import Source, read_results
from baselines.reporting.style import Look
from baselines.reporting.verdicts import Verdicts

SEARCH_FILE = "search.md"
"""The file in which `tune` leaves the part of its report that tells of the searches."""


@dataclass(frozen=True, repr=False)
class Report(Displayed):
    """A report that has been written. In a notebook it displays its first tables and figure."""

    verdicts: Verdicts
    folder: Path
    figure: Figure
    """All learning curves."""

    @property
    def results(self) -> Results:
        return self.verdicts.results

    @property
    def summary(self) -> pd.DataFrame:
        """One row for each learner, benchmark and split."""
        return frames.summary(self.results)

    @property
    def curves(self) -> pd.DataFrame:
        """One row for each evaluation."""
        return frames.curves(self.results)

    @property
    def comparisons(self) -> pd.DataFrame:
        """One row for each ordered pair of learners on a benchmark."""
        return self.verdicts.pairs

    @property
    def versus_static(self) -> pd.DataFrame:
        """One row for each learner that has `static` beside it."""
        return self.verdicts.versus_static

    @property
    def ladder(self) -> dict[str, list[str]]:
        """What time, feedback and a network each add, in plain words for each benchmark."""
        return ladder(self.verdicts)

    @cached_property
    def _board(self) -> Scoreboard | None:
        return scoreboard(self.verdicts)

    @property
    def scoreboard(self) -> pd.DataFrame:
        """The mean scores of methods by tasks. It is empty for a single benchmark."""
        return self._board.frame() if self._board else pd.DataFrame()

    @property
    def aggregate(self) -> pd.DataFrame:
        """One row for each method on the scoreboard, with its mean score and its ranks."""
        return scores.aggregate(self._board.standings if self._board else [])

    @property
    def by_instance(self) -> pd.DataFrame:
        """One row for each learner, figure and instance, where a benchmark reports them."""
        return by_instance(self.results)

    def _parts(self) -> Iterator[Part]:
        groups = self.results.by_benchmark()
        if len(groups) > 1:
            for table in self._board.tables if self._board else [overview(self.verdicts)]:
                yield Table("", table.rows)
                yield from (table.caption, *table.notes)
        else:
            yield from (Table(*each) for each in tables.all_tables(self.verdicts))
            yield from (line for lines in self.ladder.values() for line in lines)
            yield from caveats(self.results)
            yield from policy_remarks(self.results)
        yield f"The whole report is {self.folder / 'report.html'}"

    def _figures(self) -> list[Figure]:
        return [draw_scoreboard(self._board) if self._board else self.figure]


@np.errstate(under="ignore")
def report(
    *sources: str | Path | Run | Iterable[str | Path | Run],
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
        sources: Runs that `train` returned, folders of runs, exported files, CSV files in the
            columns of `curves.csv`, or the names of shipped results.
        out: The folder to write to. By default it is `report`, inside the first source if that
            is a folder.
        compare: Results whose runs on the same benchmarks are added, and kept apart.
        split: The split to draw. By default `test`, where there is one.
        metric: A key of the env's `info`, for the figures, tables and verdicts in place of the
            return. Add `:min` or `:max` to say which is better; otherwise it is taken to be
            better where the return is.
        export: A file to pack all curves into.
        tensorboard: Also write TensorBoard's event files.
        learners: Show only these, by name or label.
        labels: New labels, by name or label.
        width: Each figure's width in inches, such as a paper's column width.
        font_size: The size of the figures' text, in points.
        log: The curves' logarithmic axes: `x`, `y` or `xy`.
        xlabel: The label of the curves' horizontal axes.
        ylabel: The label of their vertical axes.
        title: False leaves out the heading, and a single panel's title.
    """
    sizes = {"width": width, "font_size": font_size, "log": log and log.casefold()}
    look = Look.model_validate({**sizes, "xlabel": xlabel, "ylabel": ylabel, "title": title})
    given = list(_flattened(sources))
    if not given:
        raise ValueError("give runs, a folder of runs, a file, or the name of shipped results")
    results = read_results(given, [compare] if isinstance(compare, str | Path) else compare)
    if learners:
        results.keep([learners] if isinstance(learners, str) else learners)
    results.relabel(labels or {})
    splits = sorted({name for series in results.series.values() for name in series.splits})
    if split is not None and split not in splits:
        raise ValueError(f"the split is {split!r}; these runs have {', '.join(splits)}")
    results.column(metric)
    paths = [Path(source) for source in given if isinstance(source, str | Path)]
    folder = Path(out or (paths[0] / "report" if paths and paths[0].is_dir() else "report"))
    folder.mkdir(parents=True, exist_ok=True)
    if tensorboard:
        from baselines.reporting.tensorboard import export as export_events

        export_events(results, folder / "tensorboard")
    if export:
        results.export(Path(export))
    return write_report(results, folder, split, metric, look, paths)


def _flattened(sources: Iterable[object]) -> Iterator[Source]:
    for source in sources:
        if isinstance(source, str | Path):
            yield source
        elif isinstance(source, Run):
            yield source.series
        elif isinstance(source, Iterable) and not isinstance(
            source, Mapping | pd.DataFrame | bytes
        ):
            yield from _flattened(source)
        else:
            raise ValueError(
                f"a report cannot read a {type(source).__name__}; give runs from `train`, a folder "
                "of runs, a file, or the name of shipped results"
            )


def write_report(
    results: Results,
    folder: Path,
    split: str | None = None,
    metric: str | None = None,
    look: Look | None = None,
    sources: Sequence[Path] | None = None,
) -> Report:
    """Write all of a report's files.

    Args:
        sources: The paths that `report` was given; their searches are shown too. It is None for
            the report that a command leaves in its own folder.
    """
    verdicts = Verdicts(results, results.metric(metric))
    board = scoreboard(verdicts)
    notes = caveats(results) + policy_remarks(results)
    captioned = list(tables.all_tables(verdicts, with_pairs=True))
    _write_data(verdicts, board, folder)
    latex = ["% Needs \\usepackage{booktabs}.", *(f"% {' '.join(note.split())}" for note in notes)]
    latex += [markup.latex(caption, rows) for caption, rows in captioned]
    write_atomically(folder / "summary.tex", "\n\n".join(latex) + "\n")
    returns = overview(verdicts)
    first_tables = board.tables if board else [returns]
    _write_tables(folder / "table", first_tables)
    if board:
        _write_tables(folder / "returns", [returns])

    pictures = Pictures(results, folder, look or Look(), is_for_print=sources is not None)
    opening = []
    if board:
        opening = [markup.heading("Scoreboard"), board.table.markdown(pictures.scoreboard(board))]
        for table in first_tables[1:]:
            opening += [markup.heading("Without a known optimum", 3), table.markdown()]
    elif len(results.by_benchmark()) > 1:
        opening = [returns.markdown()]
    judgement = [markup.heading("Verdict"), *_in_words(verdicts, board)]
    judgement += [f"> {markup.markdown_text(note)}" for note in notes]
    sections = [*opening, *judgement]
    if sources is None:
        # A search's own folder is about the search, and the runs on fresh seeds only check it.
        sections.insert(0, _search_section(folder, folder))
    figure, curves = pictures.curves(split, verdicts.metric.column)
    sections += [markup.heading("Figures"), *pictures.cost_profiles(), *curves]
    sections += [pictures.score_profiles(board) if board else "", *pictures.explanations()]
    sections.append(markup.heading("Final returns"))
    for caption, rows in captioned:
        sections += [markup.heading(caption, 3), markup.markdown(rows)]
    sections += [_search_section(path, folder) for path in sources or ()]
    write_page(folder, "Results", [section.strip() for section in sections if section])
    return Report(verdicts, folder, figure)


def _write_data(verdicts: Verdicts, board: Scoreboard | None, folder: Path) -> None:
    markup.write_csv(folder / "curves.csv", frames.curves(verdicts.results))
    markup.write_csv(folder / "summary.csv", frames.summary(verdicts.results))
    markup.write_csv(folder / "comparisons.csv", verdicts.pairs)
    optional = {
        "versus_static.csv": verdicts.versus_static,
        "by_instance.csv": by_instance(verdicts.results),
        "aggregate.csv": scores.aggregate(board.standings if board else []),
    }
    for name, frame in optional.items():
        # An earlier report's file must not stay beside this one's as if it were part of it.
        if len(frame) or (folder / name).exists():
            markup.write_csv(folder / name, frame)


def _write_tables(stem: Path, shown: Sequence[markup.PaperTable]) -> None:
    write_atomically(stem.with_suffix(".md"), "\n".join(table.markdown() for table in shown))
    write_atomically(stem.with_suffix(".tex"), "\n".join(table.latex() for table in shown))


def _in_words(verdicts: Verdicts, board: Scoreboard | None) -> Iterator[str]:
    """Yield a section for each benchmark, which also says what its short title stands for."""
    answers = ladder(verdicts)
    for task in scores.tasks_of(verdicts.results):
        benchmark = task.group[0].benchmark
        lines = best_in_words(task.group, verdicts)
        lines += answers.get(benchmark, [])
        if lines:
            is_renamed = board and task.title != benchmark
            yield markup.heading(f"{task.title}: {benchmark}" if is_renamed else benchmark, 3)
            yield markup.bullets(lines)
        for name in (f"{benchmark}, {split}" for split in shown_splits(task.group)):
            if name in answers:
                yield markup.heading(name, 3)
                yield markup.bullets(answers[name])


def _search_section(source: Path, folder: Path) -> str:
    if not (source / SEARCH_FILE).is_file():
        return ""

    def moved(picture: re.Match[str]) -> str:
        path = source / Path(unquote(picture[2])).name
        return markup.picture(picture[1], path, folder)

    text = (source / SEARCH_FILE).read_text(encoding="utf-8").strip()
    return re.sub(r"(?m)^!\[(.*)\]\((\S*)\)$", moved, text)
