"""The figures of a report, saved in its folder."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass
from functools import partial
from pathlib import Path

from matplotlib.figure import Figure

from baselines.formats.files import safe_name
from baselines.reporting import markup
from baselines.reporting.curves import draw_curves, panels_of, study_panels
from baselines.reporting.efforts import draw_cost_profiles
from baselines.reporting.results import Results
from baselines.reporting.score_figures import draw_profiles, draw_scoreboard
from baselines.reporting.scoreboard import Scoreboard
from baselines.reporting.style import Look

EXPLANATION = "explanation"
"""The folder, beside the runs, whose pictures from `explain` a report shows."""
_OWN_NAMES = ("curves", "performance", "profiles", "scoreboard")


@dataclass(frozen=True)
class Pictures:
    """Draws a report's figures. Each method returns the Markdown that shows them on the page."""

    results: Results
    folder: Path
    look: Look
    is_for_print: bool
    """Whether to write PDF files too. Embedding their fonts takes longer than a short training."""

    def _paths(self, name: str) -> list[Path]:
        png = self.folder / f"{name}.png"
        pdf = self.folder / f"{name}.pdf"
        is_wanted = self.is_for_print or self.results.figures or pdf.exists()
        return [png, pdf] if is_wanted else [png]

    def _shown(self, caption: str, name: str) -> str:
        return markup.picture(caption, self.folder / f"{name}.png", self.folder)

    def scoreboard(self, board: Scoreboard) -> str:
        draw_scoreboard(board, *self._paths("scoreboard"), look=self.look)
        caption = "Orange is below the best constant. An open circle is a mean over fewer tasks."
        return self._shown(caption, "scoreboard")

    def score_profiles(self, board: Scoreboard) -> str:
        if not draw_profiles(board, *self._paths("profiles"), look=self.look):
            return ""
        caption = "The share of runs that score above each threshold, over all tasks."
        return self._shown(caption, "profiles")

    def cost_profiles(self) -> Iterator[str]:
        for place, (benchmark, group) in enumerate(self.results.by_benchmark().items()):
            name = f"performance-{place + 1}" if place else "performance"
            if draw_cost_profiles(group, self.folder / f"{name}.png"):
                yield self._shown(
                    f"The performance profile on {benchmark}. Higher is better.", name
                )

    def curves(self, split: str | None, column: str) -> tuple[Figure, list[str]]:
        """Draw each study in its own layout, and `curves` with all series. Return that one too."""
        draw = partial(draw_curves, split=split, column=column, look=self.look)
        shown = []
        laid_out = set()
        for name, layout in self.results.figures.items():
            panels = study_panels(self.results, layout)
            stem = safe_name(name)
            if stem in _OWN_NAMES:
                stem += "-study"
            draw(panels, *self._paths(stem), columns=layout["columns"], heading=layout["title"])
            shown.append(self._shown(layout["title"] or name, stem))
            laid_out |= {id(series) for _, group, _ in panels for series in group}
        figure = draw(panels_of(self.results), *self._paths("curves"))
        if any(id(series) not in laid_out for series in self.results.series.values()):
            caption = (
                "Learning curves: the mean over the seeds, and a band of one standard deviation."
            )
            shown.append(self._shown(caption, "curves"))
        return figure, shown

    def explanations(self) -> Iterator[str]:
        for page in (self.folder / EXPLANATION, self.folder.parent / EXPLANATION):
            if (page / "explanation.md").exists():
                for path in sorted(page.glob("*.png")):
                    yield markup.picture(path.stem, path, self.folder)
