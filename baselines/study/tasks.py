"""What a worker does: train some seeds of one setting into their run folders."""

from __future__ import annotations

import time
from collections import defaultdict
from collections.abc import Iterator
from contextlib import ExitStack
from dataclasses import dataclass, replace
from pathlib import Path

from baselines.config import RunSettings
from baselines.study.store import RunFolder, Store, versions
from baselines.training.loop import Event, Trainer

CHECKPOINT_SECONDS = 30.0
_PROGRESS_SECONDS = 2.0


@dataclass(frozen=True)
class Task:
    """Plain data, and safe to run twice, even at the same time."""

    root: Path
    settings: RunSettings
    seeds: tuple[int, ...]
    device: str = "cpu"
    checkpoint_seconds: float = CHECKPOINT_SECONDS

    @property
    def runs(self) -> list[RunFolder]:
        folder = Store(self.root).folder(self.settings)
        return [folder.run(seed) for seed in self.seeds]

    def one_by_one(self) -> list[Task]:
        return [replace(self, seeds=(seed,)) for seed in self.seeds]

    def __call__(self) -> None:
        for _ in self.steps():
            pass

    def steps(self) -> Iterator[Trainer]:
        """Train, and yield the trainer after each of its events."""
        if not all(run.path.is_dir() for run in self.runs):
            raise FileNotFoundError(
                f"this worker cannot see {self.root}; workers need a shared file system"
            )
        with ExitStack() as locks:
            # Always in the same order, so that two processes cannot wait for each other.
            for run in sorted(self.runs, key=lambda run: run.seed):
                locks.enter_context(run.lock())
            by_step = defaultdict(list)
            for run in self.runs:
                if run.result() is None:
                    checkpoint = run.read_checkpoint()
                    step = int(checkpoint[0]["counters"][0]) if checkpoint else 0
                    by_step[step].append((run, checkpoint))
            for group in by_step.values():
                runs = [run for run, _ in group]
                trainer = Trainer(self.settings, [run.seed for run in runs], device=self.device)
                for index, (_, checkpoint) in enumerate(group):
                    if checkpoint:
                        trainer.restore(index, checkpoint[0], checkpoint[1]["log"])
                group.clear()
                for _ in self._record(trainer, runs):
                    yield trainer

    def _record(self, trainer: Trainer, runs: list[RunFolder]) -> Iterator[Event]:
        saved = shown = time.monotonic()
        for event in trainer:
            if trainer.finished:
                break
            if time.monotonic() - saved >= self.checkpoint_seconds:
                for index, run in enumerate(runs):
                    arrays, log = trainer.export(index)
                    run.write_checkpoint(arrays, {"log": log})
                saved = time.monotonic()
            if time.monotonic() - shown >= _PROGRESS_SECONDS:
                for run, seed_log in zip(runs, trainer.logs, strict=True):
                    run.write_progress(event.progress, seed_log.curve)
                shown = time.monotonic()
            yield event
        for index, run in enumerate(runs):
            if not trainer.logs[index].failure:
                trainer.policy(index).save(run.policy_path)
            run.write_result(
                {
                    "settings": self.settings.model_dump(mode="json"),
                    "seed": run.seed,
                    "versions": versions(),
                    "device": self.device,
                    "order": trainer.stack.layout.order,
                    "episodes": int(trainer.envs.episodes[index]),
                    "steps": trainer.stack.steps,
                    "updates": trainer.stack.networks.updates,
                    **vars(trainer.logs[index]),
                }
            )
        yield Event(1.0, evaluated=True)
