"""Curves as TensorBoard event files."""

from __future__ import annotations

from pathlib import Path

from baselines.formats.files import safe_name
from baselines.reporting.results import Results


def export(results: Results, folder: Path) -> None:
    try:
        from tensorboard.summary import Writer
    except ImportError:
        raise ValueError(
            'this needs TensorBoard: run `pip install ".[tensorboard]"` in the checkout'
        ) from None
    for series in results.series.values():
        name = safe_name(f"{series.benchmark} {series.label}")
        for seed, curve in series.curves.items():
            run = folder / f"{name}-{series.settings.id[:6]}" / f"seed-{seed}"
            for earlier in run.glob("events.out.tfevents.*"):
                earlier.unlink()
            writer = Writer(str(run))
            for row in curve:
                step = row[series.settings.unit]
                writer.add_scalar(f"return/{row['split']}", row["mean_return"], step)
            writer.close()
