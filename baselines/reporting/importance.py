"""The figure of an importance estimate."""

from __future__ import annotations

from collections.abc import Sequence
from pathlib import Path

from baselines.problems.importance import Importance
from baselines.reporting.style import drawing


def draw_importance(result: Importance, names: Sequence[str], path: Path) -> None:
    places = range(len(names))
    with drawing((9, max(3.6, 0.25 * len(names))), path) as figure:
        bars, pairs = figure.subplots(1, 2)
        bars.barh(places, result.total, xerr=result.standard_error)
        bars.set_yticks(places, [f"{m}: {name}" for m, name in enumerate(names)])
        bars.invert_yaxis()
        bars.set(title="Total effect ± standard error", xlabel="share of the variance in return")
        image = pairs.imshow(result.interactions, cmap="viridis", vmin=0)
        pairs.set(title="Pairwise interaction", xticks=places, yticks=places, xlabel="dimension")
        figure.colorbar(image, label="share of the variance in return")
