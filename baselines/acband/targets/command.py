"""An external program as a cost function."""

from __future__ import annotations

import json
import math
import os
import re
import shlex
import signal
import tempfile
import threading
import time
from collections.abc import Collection, Mapping
from concurrent.futures import CancelledError
from dataclasses import dataclass
from pathlib import Path
from typing import IO, Any, Literal

from baselines.acband.configuring import AbortError
from baselines.acband.ranking import Failed
from baselines.acband.sampling import digest
from baselines.acband.targets.processes import Process, require_posix
from baselines.acband.targets.template import Template
from baselines.executors import pulse
from baselines.formats.files import write_atomically

GIVEN = ("instance", "seed", "cutoff")
"""The names that a command may use besides the parameters'."""
_KEPT_BYTES = 64_000
_RESULT_LINE = re.compile(
    r"^\s*(?:Final )?Result (?:for \w+|of this algorithm run)\s*:\s*(.*?)\s*$", re.I | re.M
)
_SOLVED = ("SAT", "UNSAT", "SATISFIABLE", "UNSATISFIABLE", "SUCCESS")


@dataclass(frozen=True)
class _Ending:
    status: int
    seconds: float
    stopped_for: str | None
    out: str
    err: str


@dataclass(frozen=True)
class Command:
    """Runs the program once for each call. A runtime is wall-clock time, unless it reports one.

    Args:
        cutoff: For a quality, the seconds after which a run counts as failed.
        memory: In bytes, resident, over the program and its children.
        failures: A folder that gets the command line and the output of each failed run.
        penalty: In a call without a cap, a timeout costs this many times the cutoff.
    """

    template: Template
    objective: Literal["runtime", "quality"]
    cutoff: float = math.inf
    memory: int | None = None
    success_codes: Collection[int] = (0, 10, 20)
    failures: Path | None = None
    penalty: float = 10

    def __post_init__(self) -> None:
        require_posix("a command")

    def arguments(
        self, config: Mapping[str, Any], instance: Any, seed: Any, cap: float
    ) -> list[str]:
        shown = cap if cap < math.inf else 2**31 - 1
        values = instance, seed, int(shown) if shown == int(shown) else round(shown, 3)
        return self.template.arguments(config, dict(zip(GIVEN, values, strict=True)))

    def __call__(
        self, config: Mapping[str, Any], instance: Any, cap: float | None = None, seed: int = 0
    ) -> float | Failed:
        """The cost; `math.inf` for a runtime that reaches its cap."""
        limit = self.cutoff if cap is None else cap
        arguments = self.arguments(config, instance, seed, limit)
        try:
            ending = self._run(arguments, limit)
        except OSError as error:
            return Failed(f"could not start: {error}", accident=True, seconds=0.0)
        cost = self._read(ending)
        if not isinstance(cost, str):
            return self.penalty * self.cutoff if cap is None and cost == math.inf else cost
        last = (ending.err.strip() or ending.out.strip()).rpartition("\n")[2][:200]
        reason = cost + (f": {last}" if last and last not in cost else "")
        if self.failures:
            self.failures.mkdir(parents=True, exist_ok=True)
            path = self.failures / f"{digest(arguments)}.txt"
            parts = shlex.join(arguments), cost, f"stdout:\n{ending.out}", f"stderr:\n{ending.err}"
            write_atomically(path, "\n\n".join(parts))
            reason += f" (see {path})"
        if cost.endswith("ABORT"):
            raise AbortError(reason)
        # We did not send that signal, so a scheduler or the kernel did.
        outside = not ending.stopped_for and -ending.status in (signal.SIGKILL, signal.SIGTERM)
        return Failed(reason, accident=outside, seconds=ending.seconds)

    def _run(self, arguments: list[str], cap: float) -> _Ending:
        causes: list[str] = []
        ended, wanted = threading.Event(), pulse.get()

        def watch() -> None:
            pause = 0.02 if self.memory else 0.25
            while not causes and not ended.wait(
                min(pause, process.started + cap - time.monotonic())
            ):
                pause = min(0.25, 2 * pause)
                if time.monotonic() - process.started >= cap:
                    causes.append("time")
                elif not wanted():
                    causes.append("cancelled")
                elif self.memory and process.memory() > self.memory:
                    causes.append("memory")
            if causes:
                process.stop()

        with tempfile.TemporaryFile() as out, tempfile.TemporaryFile() as err:
            process, watcher = Process(arguments, out, err), threading.Thread(target=watch)
            try:
                watcher.start()
                process.has_ended(wait=True)
                seconds = time.monotonic() - process.started
            finally:
                ended.set()
                watcher.join()
                process.kill()
            if "cancelled" in causes:
                raise CancelledError
            return _Ending(
                process.status or 0, seconds, next(iter(causes), None), _tail(out), _tail(err)
            )

    def _read(self, ending: _Ending) -> float | str:
        """The cost, or why there is none."""
        timeout = math.inf if self.objective == "runtime" else "it reached the cutoff"
        if ending.stopped_for:
            return timeout if ending.stopped_for == "time" else "it passed the memory limit"
        if lines := _RESULT_LINE.findall(f"{ending.err}\n{ending.out}"):
            try:
                status, runtime, quality = _fields(lines[-1])
                if status not in _SOLVED:
                    return timeout if status == "TIMEOUT" else f"it reported {status}"
                return _finite(runtime if self.objective == "runtime" else quality)
            except (ValueError, TypeError, KeyError):
                return f"its result line has no {self.objective}: {lines[-1][:200]}"
        if ending.status not in self.success_codes:
            return f"exit status {ending.status}"
        if self.objective == "runtime":
            return ending.seconds
        # A line such as "cost: 12.5" has one number; of two, either could be meant.
        words = re.split(r"[\s:=;]+", ending.out.strip().rpartition("\n")[2])
        numbers = [w for w in words if re.fullmatch(r"[-+]?(\d+\.?\d*|\.\d+)(e[-+]?\d+)?", w, re.I)]
        return float(numbers[0]) if len(numbers) == 1 else "its last line must hold one number"


def _fields(text: str) -> tuple[str, Any, Any]:
    """The status, the runtime and the quality in a wrapper's result line."""
    if text.startswith("{"):
        found = json.loads(text)
        return str(found["status"]).upper(), found.get("runtime"), found.get("cost")
    status, runtime, _, quality, *_ = [*(field.strip() for field in text.split(",")), "", "", ""]
    return status.upper(), runtime, quality


def _finite(value: Any) -> float:
    if not math.isfinite(float(value)):
        raise ValueError
    return float(value)


def _tail(file: IO[bytes]) -> str:
    file.seek(max(0, file.seek(0, os.SEEK_END) - _KEPT_BYTES))
    return file.read().decode(errors="replace")
