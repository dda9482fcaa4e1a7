"""The AC-Band paper's capped race: all start together, and the first to finish stops the rest."""

from __future__ import annotations

import math
import time
from collections.abc import Collection, Mapping, Sequence
from typing import TYPE_CHECKING, Any

from baselines.acband.core.outcomes import Failed, Outcome, Stopped
from baselines.formats.template import Template

if TYPE_CHECKING:
    from baselines.acband.programs.processes import Process

_POLL_SECONDS = 0.001


def _check_cap(cap: float) -> float:
    if not cap > 0:
        raise ValueError(f"cap is {cap!r}; it must be a number of seconds above 0")
    return cap


class RecordedRace:
    """Replays `runtimes[config][instance]`. NaN is a crash; infinity is a run that never ends."""

    def __init__(self, runtimes: Any, cap: float = math.inf) -> None:
        self._runtimes = runtimes
        self._cap = _check_cap(cap)
        self.cpu_seconds = 0.0

    def __call__(self, configs: Sequence[Any], instance: Any) -> list[Outcome]:
        times = [float(self._runtimes[config][instance]) for config in configs]
        if any(t < 0 for t in times):
            raise ValueError(f"a runtime on instance {instance!r} is negative: {times}")
        end = min([self._cap, *(t for t in times if not math.isnan(t))])
        if math.isfinite(end):
            self.cpu_seconds += len(configs) * end
        # Tables record a time-out as the cap itself, so reaching it is no finish.
        return [
            Failed("no recorded runtime")
            if math.isnan(t)
            else t
            if t == end < self._cap
            else Stopped()
            for t in times
        ]


class CappedRace:
    """Races real processes, on POSIX systems. The winner's cost is its wall-clock time.

    `command` holds `{instance}` and the names of parameters in braces. It is split into
    arguments before values are put in, and no shell sees it. An inactive conditional
    parameter is left out, with its switch. `cpu_seconds` adds up what all runs have used.

    It should have a core for each run of a race. It kills each run's process group, even if the
    configurator itself is killed; a solver that turns itself into a daemon escapes that.
    """

    def __init__(
        self, command: str | Sequence[str], cap: float, success_codes: Collection[int] = (0,)
    ) -> None:
        # Not at the top: it imports DACBench, which a search on a function does not need.
        from baselines.acband.programs import processes

        processes.require_posix("CappedRace")
        self._start = processes.Process
        self._template = Template(command)
        self._cap = _check_cap(cap)
        self._success_codes = success_codes
        self.cpu_seconds = 0.0

    def arguments(self, config: Mapping[str, Any], instance: Any) -> list[str]:
        return self._template.arguments(config, {"instance": instance})

    def __call__(self, configs: Sequence[Mapping[str, Any]], instance: Any) -> list[Outcome]:
        commands = [self.arguments(config, instance) for config in configs]
        outcomes: list[Outcome] = [Stopped()] * len(commands)
        runs: dict[int, Process] = {}
        try:
            for index, command in enumerate(commands):
                try:
                    runs[index] = self._start(command)
                except OSError as error:
                    outcomes[index] = Failed(f"could not start: {error}", accident=True)
            self._wait(runs, outcomes)
        finally:
            # Freeze all first, so that none runs on while the others are being counted.
            for run in runs.values():
                run.freeze()
            for run in runs.values():
                run.kill()
                self.cpu_seconds += run.cpu_seconds
        return outcomes

    def _wait(self, runs: Mapping[int, Process], outcomes: list[Outcome]) -> None:
        running = dict(runs)
        deadline = time.monotonic() + self._cap
        while running and time.monotonic() < deadline:
            now = time.monotonic()
            for index in [index for index, run in running.items() if run.has_ended()]:
                run = running.pop(index)
                code = run.status
                finished = code in self._success_codes
                outcomes[index] = now - run.started if finished else Failed(f"exit status {code}")
            if any(isinstance(outcome, float) for outcome in outcomes):
                return
            time.sleep(_POLL_SECONDS)
