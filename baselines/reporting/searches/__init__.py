"""What a search did: its table of runs, and its figures."""

from __future__ import annotations

from collections.abc import Mapping
from pathlib import Path

from baselines.acband.methods.anytime.analysis import MOST_PARAMETERS
from baselines.reporting.markup import picture
from baselines.reporting.searches.parameters import draw_bars, draw_coordinates
from baselines.reporting.searches.progress import draw_progress
from baselines.reporting.searches.tournament import draw_tournament
from baselines.reporting.searches.view import SearchView

MOST_PARAMETERS_SHOWN = 15


def draw_search(
    view: SearchView, importance: Mapping[str, float], folder: Path, suffix: str = ""
) -> list[str]:
    """Draw the figures, and return the Markdown that shows them. `suffix` ends their names."""
    paths = {name: folder / f"{name}{suffix}.png" for name in _CAPTIONS}
    drawn = ["progress", "coordinates"]
    draw_progress(view, paths["progress"])
    draw_coordinates(view, list(importance) or list(view.space), paths["coordinates"])
    if view.is_tournament:
        draw_tournament(view, paths["tournament"])
        drawn.insert(0, "tournament")
    if any(importance.values()):
        shares = dict(list(importance.items())[:MOST_PARAMETERS_SHOWN])
        draw_bars(shares, "share of the effects on the model's score", paths["importance"])
        drawn.append("importance")
    sections = [picture(_CAPTIONS[name], paths[name], folder) for name in drawn]
    if not importance and len(view.space) <= MOST_PARAMETERS:
        sections.append("These runs do not show that any parameter matters.")
    return sections


_CAPTIONS = {
    "tournament": "The tournament. A group's configurations meet on the same instances or seeds.",
    "progress": "The best so far, against the budget.",
    "coordinates": "The configurations that were tried. Each line is one.",
    "importance": "The parameters that matter, by a model of who beat whom.",
}
