"""What a worker does: train some seeds of one setting into their run folders."""

from __future__ import annotations

import time
from collections import defaultdict
from contextlib import ExitStack
from dataclasses import dataclass, field, replace
from pathlib import Path

from baselines.config import RunSettings
from baselines.study import CHECKPOINT_SECONDS
from baselines.study.store import RunFolder, Store, versions
from baselines.training.loop import Trainer

_PROGRESS_SECONDS = 2.0


class StoreUnreachableError(OSError):
    """A worker does not see the run folders."""


@dataclass(frozen=True)
class Task:
    """Plain data, and safe to run twice, even at the same time."""

    root: Path
    settings: RunSettings
    seeds: tuple[int, ...]
    device: str = "cpu"
    checkpoint_seconds: float = CHECKPOINT_SECONDS
    until: int | None = None
    """Pause, with a checkpoint, after the first evaluation at or past this episode or step."""
    weight: float = field(default=1.0, compare=False)
    """What one seed counts for in the progress of several tasks, such as its expected time."""

    @property
    def runs(self) -> list[RunFolder]:
        folder = Store(self.root).folder(self.settings)
        return [folder.run(seed) for seed in self.seeds]

    def one_by_one(self) -> list[Task]:
        return [replace(self, seeds=(seed,)) for seed in self.seeds]

    def __call__(self) -> None:
        if not all(run.path.is_dir() for run in self.runs):
            raise StoreUnreachableError(
                f"this worker cannot see {self.root}; workers need a shared file system"
            )
        with ExitStack() as locks:
            # Always in the same order, so that two processes cannot wait for each other.
            for run in sorted(self.runs, key=lambda run: run.seed):
                locks.enter_context(run.lock())
            # Only seeds that stopped at the same step can go on together.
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
                self._train(trainer, runs)
                if trainer.finished:
                    for index, run in enumerate(runs):
                        self._finish(trainer, index, run)

    def _train(self, trainer: Trainer, runs: list[RunFolder]) -> None:
        def show() -> None:
            for run, log in zip(runs, trainer.logs, strict=True):
                run.write_progress(trainer.progress, log.curve)

        def must_pause() -> bool:
            return self.until is not None and trainer.clock >= self.until

        show()
        if must_pause():
            return
        saved = shown = time.monotonic()
        for event in trainer:
            if trainer.finished:
                return
            pause = event.evaluated and must_pause()
            if pause or time.monotonic() - saved >= self.checkpoint_seconds:
                for index, run in enumerate(runs):
                    arrays, log = trainer.export(index)
                    run.write_checkpoint(arrays, {"log": log})
                saved = time.monotonic()
            if pause or time.monotonic() - shown >= _PROGRESS_SECONDS:
                show()
                shown = time.monotonic()
            if pause:
                return

    def _finish(self, trainer: Trainer, index: int, run: RunFolder) -> None:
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
