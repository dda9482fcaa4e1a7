"""The AC-Band paper's capped race: all start together, and the first to finish stops the rest."""

from __future__ import annotations

import contextlib
import math
import os
import re
import shlex
import shutil
import signal
import subprocess
import sys
import time
from collections.abc import Collection, Mapping, Sequence
from typing import Any

import psutil

from baselines.acband.ranking import Failed, Outcome, Stopped

_PLACEHOLDER = re.compile(r"\{([A-Za-z_][\w.:-]*)\}")
_POLL_SECONDS = 0.001
# Outlives us if we are killed: our end of its pipe closes, and it stops the runs.
_WATCHDOG = """
import os, signal, sys
for group in sys.stdin.read().split():
    try:
        os.killpg(int(group), signal.SIGKILL)
    except OSError:
        pass
"""


def _check_cap(cap: float) -> float:
    if not cap > 0:
        raise ValueError(f"cap is {cap!r}; it must be a number of seconds above 0")
    return cap


class RecordedRace:
    """Replays `runtimes[config][instance]`. NaN is a crash; infinity is a run that never ends."""

    def __init__(self, runtimes: Any, cap: float = math.inf) -> None:
        self._runtimes, self._cap = runtimes, _check_cap(cap)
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


class _Run:
    """A process in a group of its own."""

    def __init__(self, arguments: list[str]) -> None:
        quiet = subprocess.DEVNULL
        self.process = subprocess.Popen(
            arguments, stdin=quiet, stdout=quiet, stderr=quiet, start_new_session=True
        )
        self.started = time.monotonic()
        self.cpu_seconds = 0.0

    def has_ended(self, wait: bool = False) -> bool:
        if self.process.returncode is None:
            pid, status, usage = os.wait4(self.process.pid, 0 if wait else os.WNOHANG)
            if pid:
                self.process.returncode = os.waitstatus_to_exitcode(status)
                self.cpu_seconds += usage.ru_utime + usage.ru_stime
        return self.process.returncode is not None

    def signal_group(self, number: int) -> None:
        with contextlib.suppress(ProcessLookupError, PermissionError):
            os.killpg(self.process.pid, number)

    def kill(self) -> None:
        if self.process.returncode is None:
            # Children that die with their parent are missing from its usage; count them now.
            for child in psutil.Process(self.process.pid).children(recursive=True):
                with contextlib.suppress(psutil.Error):
                    self.cpu_seconds += sum(child.cpu_times()[:4])
                    child.kill()
        self.signal_group(signal.SIGKILL)
        self.has_ended(wait=True)


class CappedRace:
    """Races real processes, on POSIX systems. The winner's cost is its wall-clock time.

    `command` holds `{instance}` and the names of parameters in braces. It is split into
    arguments before values are put in, and no shell sees it. An argument that names an inactive
    conditional parameter is left out. `cpu_seconds` adds up what all runs have used.
    """

    def __init__(
        self, command: str | Sequence[str], cap: float, success_codes: Collection[int] = (0,)
    ) -> None:
        if os.name != "posix":
            raise ValueError("CappedRace needs POSIX process groups; on Windows use WSL")
        self._template = shlex.split(command) if isinstance(command, str) else list(command)
        program = self._template[0] if self._template else ""
        if not _PLACEHOLDER.search(program) and not shutil.which(program):
            raise ValueError(f"the command's program {program!r} was not found")
        self._cap, self._success_codes = _check_cap(cap), success_codes
        self.cpu_seconds = 0.0

    def arguments(self, config: Mapping[str, Any], instance: Any) -> list[str]:
        values = {**config, "instance": instance}
        inactive = set(getattr(config, "config_space", ())) - set(values)
        arguments = []
        for argument in self._template:
            names = set(_PLACEHOLDER.findall(argument))
            if unknown := names - set(values) - inactive:
                raise ValueError(f"the command names {sorted(unknown)}; allowed: {sorted(values)}")
            if not names & inactive:
                arguments.append(_PLACEHOLDER.sub(lambda m: str(values[m[1]]), argument))
        return arguments

    def __call__(self, configs: Sequence[Mapping[str, Any]], instance: Any) -> list[Outcome]:
        commands = [self.arguments(config, instance) for config in configs]
        outcomes: list[Outcome] = [Stopped()] * len(commands)
        runs: dict[int, _Run] = {}
        watchdog = subprocess.Popen(
            [sys.executable, "-I", "-S", "-c", _WATCHDOG],
            stdin=subprocess.PIPE,
            bufsize=0,
            start_new_session=True,
        )
        assert watchdog.stdin is not None
        with watchdog:
            try:
                for index, command in enumerate(commands):
                    try:
                        runs[index] = _Run(command)
                    except OSError as error:
                        outcomes[index] = Failed(f"could not start: {error}")
                    else:
                        watchdog.stdin.write(b"%d\n" % runs[index].process.pid)
                self._wait(runs, outcomes)
            finally:
                # Freeze all first, so that none runs on while the others are being counted.
                for run in runs.values():
                    run.signal_group(signal.SIGSTOP)
                for run in runs.values():
                    run.kill()
                    self.cpu_seconds += run.cpu_seconds
                watchdog.kill()
        return outcomes

    def _wait(self, runs: Mapping[int, _Run], outcomes: list[Outcome]) -> None:
        running, deadline = dict(runs), time.monotonic() + self._cap
        while running and time.monotonic() < deadline:
            now = time.monotonic()
            for index in [index for index, run in running.items() if run.has_ended()]:
                run = running.pop(index)
                code = run.process.returncode
                finished = code in self._success_codes
                outcomes[index] = now - run.started if finished else Failed(f"exit status {code}")
            if any(isinstance(outcome, float) for outcome in outcomes):
                return
            time.sleep(_POLL_SECONDS)
