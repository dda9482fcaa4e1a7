"""What `train` returns, and how it displays."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np
from matplotlib.figure import Figure

from baselines.display import Displayed, Part, Table
from baselines.reporting import tables
from baselines.reporting.caveats import caveats, policy_remarks
from baselines.reporting.curves import draw_curves, panels_of
from baselines.reporting.results import Results, Series
from baselines.reporting.sources import read_results


class _DisplayedRuns(Displayed):
    def _results(self) -> Results:
        raise NotImplementedError

    def _parts(self) -> Iterator[Part]:
        results = self._results()
        if not results.series:
            yield "No runs."
        for benchmark, group in results.by_benchmark().items():
            yield from (Table(*each) for each in tables.final_tables(benchmark, group))
        yield from caveats(results)
        yield from policy_remarks(results)

    def _figures(self) -> Iterable[Figure]:
        panels = panels_of(self._results())
        return [draw_curves(panels)] if panels else []


@dataclass(frozen=True, repr=False)
class Run(_DisplayedRuns):
    """One method trained with one seed."""

    seed: int
    policy: Any
    """The trained policy. It is None if the run diverged; `failure` then says when."""
    curve: list[dict[str, Any]]
    """A row for each evaluation and split, with `episode`, `step`, `split` and `mean_return`."""
    final_returns: dict[str, list[float]]
    failure: str | None
    learner: str
    engine: str
    record: Series
    """All that a report needs. It may hold other seeds of the same setting too."""

    def final_return(self, split: str = "test") -> float:
        """Return the mean of the last evaluation on a split, which is its curve's last point."""
        if split not in self.final_returns:
            raise ValueError(self.failure or f"the splits are {list(self.final_returns)}")
        return float(np.mean(self.final_returns[split]))

    @property
    def series(self) -> Series:
        """A copy of the record that holds this seed alone."""
        return self.record.with_seeds([self.seed])

    def _results(self) -> Results:
        return read_results([self.series])

    def __repr__(self) -> str:
        # One line, so that a plain list of runs stays short too.
        if self.failure:
            outcome = f"failed: {self.failure}"
        else:
            split = self.record.splits[0]
            outcome = f"{split} return {self.series.final_returns(split).mean():.5g}"
        return f"<Run of {self.learner} on {self.record.benchmark}, seed {self.seed}: {outcome}>"


class Runs(_DisplayedRuns, list[Run]):
    """A list of runs that displays as a table of final returns, with the learning curves."""

    def _results(self) -> Results:
        return read_results([run.series for run in self])

    def __add__(self, other: list[Run]) -> Runs:  # type: ignore[override]
        return Runs([*self, *other])
