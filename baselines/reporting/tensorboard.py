"""Curves as TensorBoard event files, written afterwards or during training."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from baselines.formats.files import safe_name
from baselines.reporting.results import Results
from baselines.runs.monitor import Monitor

_MOST_OPEN_WRITERS = 128


def _writer_class() -> Any:
    try:
        from tensorboard.summary import Writer
    except ImportError:
        raise ValueError(
            'this needs TensorBoard: run `pip install ".[tensorboard]"` in the checkout'
        ) from None
    return Writer


def _run_folder(folder: Path, benchmark: str, name: str, run: str, seed: int) -> Path:
    return folder / f"{safe_name(f'{benchmark} {name}')}-{run[:6]}" / f"seed-{seed}"


def _add_row(writer: Any, row: Mapping[str, Any], unit: str) -> None:
    """Log the return and each of the env's own figures."""
    for key, value in row.items():
        if key.startswith("mean_"):
            writer.add_scalar(f"{key.removeprefix('mean_')}/{row['split']}", value, row[unit])


def export(results: Results, folder: Path) -> None:
    """Write whole curves, in place of any that an earlier export left."""
    make_writer = _writer_class()
    for series in results.series.values():
        for seed, curve in series.curves.items():
            run = _run_folder(folder, series.benchmark, series.label, series.settings.id, seed)
            for earlier in run.glob("events.out.tfevents.*"):
                earlier.unlink()
            writer = make_writer(str(run))
            for row in curve:
                _add_row(writer, row, series.settings.unit)
            writer.close()


@contextmanager
def following(monitor: Monitor, folder: Path) -> Iterator[None]:
    """Write each evaluation that the monitor hears of at once, by training step."""
    make_writer = _writer_class()
    callback = monitor.callback
    writers: dict[Path, Any] = {}

    def write(row: dict[str, Any]) -> None:
        run = _run_folder(folder, row["benchmark"], row["learner"], row["run"], row["seed"])
        # Each writer has a thread and an open file, so a large study cannot keep them all.
        writer = writers.pop(run, None) or make_writer(str(run))
        writers[run] = writer
        if len(writers) > _MOST_OPEN_WRITERS:
            writers.pop(next(iter(writers))).close()
        _add_row(writer, row, "step")
        writer.flush()
        if callback:
            callback(row)

    monitor.callback = write
    try:
        yield
    finally:
        monitor.callback = callback
        for writer in writers.values():
            writer.close()
