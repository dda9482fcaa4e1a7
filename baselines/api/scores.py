"""The result of `evaluate`: as a table, and stored beside runs."""

from __future__ import annotations

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

from baselines.display import Displayed, Part, Table
from baselines.problems.evaluation import EpisodeFigures, Score
from baselines.reporting.numerals import counted, number
from baselines.runs.store import Store, versions
from baselines.settings.config import RunSettings

_NEVER_FINISHES = "never_finishes"


@dataclass(repr=False)
class Evaluation(Displayed, Score):
    """A policy's score on one split.

    `mean` and `per_instance` give the return, and `info` the means of the env's own figures.
    """

    split: str = ""
    benchmark: str = ""
    instance_ids: list[Any] = field(default_factory=list)
    references: dict[str, float] = field(default_factory=dict)
    """The mean returns of the benchmark's oracles."""
    by_instance: EpisodeFigures = field(default_factory=dict)
    """Each episode's figures, where the benchmark reports them instance by instance."""
    notes: dict[str, str] = field(default_factory=dict)
    """What must be said beside a reference's return, by its name."""

    @property
    def never_finishes(self) -> bool:
        """Whether the exact score shows that the policy never finishes on some instance.

        The return is then that of stopping it at the oracle's limit.
        """
        return self.is_exact and bool(self.info.get(_NEVER_FINISHES))

    def _parts(self) -> Iterable[Part]:
        yield score_table({"policy": self})


def score_table(scores: Mapping[str, Evaluation], where: str = "") -> Table:
    """Tabulate policies on one benchmark, with its references below them."""
    first = next(iter(scores.values()))
    keys = _figure_keys(scores.values())
    place = where or f"the {first.split} set"
    caption = f"{first.benchmark or 'The env'}, on {place}"
    return Table(caption, [["", *_header(keys)], *_rows(scores, keys)])


def table_by_size(benchmark: str, by_size: Mapping[str, Mapping[str, Evaluation]]) -> Table:
    """Tabulate the same policies at several sizes."""
    keys = _figure_keys(score for scores in by_size.values() for score in scores.values())
    rows = [[size, *row] for size, scores in by_size.items() for row in _rows(scores, keys)]
    return Table(f"{benchmark}, by size", [["size", "", *_header(keys)], *rows])


def _figure_keys(scores: Iterable[Evaluation]) -> list[str]:
    keys = dict.fromkeys(key for score in scores for key in score.figures)
    return [key for key in keys if key != _NEVER_FINISHES]


def _header(keys: Sequence[str]) -> list[str]:
    return ["mean return", *(f"mean {key}" for key in keys), "scored"]


def _rows(scores: Mapping[str, Evaluation], keys: Sequence[str]) -> list[list[str]]:
    rows = [[name, *_means(score, keys), _basis(score)] for name, score in scores.items()]
    first = next(iter(scores.values()))
    for name, value in first.references.items():
        label = f"{name} ({first.notes[name]})" if name in first.notes else name
        rows.append([label, number(value, 2), *[""] * len(keys), "exactly"])
    return rows


def _means(score: Evaluation, keys: Sequence[str]) -> list[str]:
    if score.never_finishes:
        stuck = score.figures[_NEVER_FINISHES]
        part = "" if stuck.all() else f" on {int(stuck.sum())} of {stuck.size} instances"
        return [f"never finishes{part}", *["-"] * len(keys)]
    info = score.info
    return [number(score.mean, 2), *(_figure(info[key]) if key in info else "-" for key in keys)]


def _figure(value: float) -> str:
    return f"{value:.0f}" if 1e5 <= abs(value) < 1e9 else f"{value:.5g}"


def _basis(score: Evaluation) -> str:
    if score.is_exact:
        return "exactly"
    episodes = f"in {counted(score.returns.size, 'episode')}"
    return f"{episodes}, {score.cut_off:,} cut off" if score.cut_off else episodes


def store_score(
    store: Store,
    settings: RunSettings,
    found: Evaluation,
    seed: int,
    step: int,
    facts: Mapping[str, Any],
) -> None:
    """Store a score. It replaces an earlier one for the same seed, split and step."""
    split = found.split
    folder = store.folder(settings)
    known = folder.description() if store.is_described(settings) else {}
    store.describe(
        settings,
        **facts,
        references={**known.get("references", {}), split: found.references},
        instance_ids={**known.get("instance_ids", {}), split: found.instance_ids},
    )
    folder.plan_seeds([seed])
    run = folder.run(seed)
    lock = run.lock()
    try:
        result = run.result() or {"curve": [], "final_returns": {}}
        rows = [row for row in result["curve"] if (row["split"], row["step"]) != (split, step)]
        if all(row["step"] < step for row in rows if row["split"] == split):
            result["final_returns"][split] = found.per_instance.tolist()
            result.setdefault("final_figures", {})[split] = {
                k: v.mean(0).tolist() for k, v in found.figures.items()
            }
            result.setdefault("final_episodes", {})[split] = found.by_instance
        rows.append({"episode": 0, "step": step, "split": split, **found.columns()})
        own = {"seed": seed, "versions": versions(), "engine": "none", "failure": None}
        run.write_result({**result, **own, "curve": sorted(rows, key=lambda row: row["step"])})
    finally:
        lock.release()
