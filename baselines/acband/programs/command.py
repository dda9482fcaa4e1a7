"""An external program as a cost function."""

from __future__ import annotations

import math
import mmap
import os
import shlex
import signal
import tempfile
import threading
import time
from collections.abc import Collection, Iterator, Mapping
from concurrent.futures import CancelledError
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass, field
from pathlib import Path
from typing import IO, Any, Literal

from baselines.acband.core.calls import AbortError
from baselines.acband.core.outcomes import Failed, Outcome, Reported, Stopped
from baselines.acband.core.search import Trial
from baselines.acband.programs import protocols
from baselines.acband.programs.processes import Process, require_posix
from baselines.acband.programs.protocols import NotUnderstoodError, Output, Report
from baselines.executors import wanted_check
from baselines.formats.files import write_atomically
from baselines.formats.plain import digest
from baselines.formats.template import Template

GIVEN = ("instance", "seed", "cutoff", "id", "instance_id", "specifics", "whole_cutoff")
"""The names that a command may use besides the parameters'."""

_KEPT_BYTES = 64_000
_NO_LIMIT = 2**31 - 1
_LEAST_GRACE = 2.0
_GRACE_SHARE = 0.1
# A shell whose child was killed exits with 128 plus the signal.
_KILLED_FROM_OUTSIDE = {
    status
    for number in (signal.SIGTERM, getattr(signal, "SIGKILL", 9), getattr(signal, "SIGHUP", 1))
    for status in (-number, 128 + number)
}
_ANSWERS_BY_EXIT = {10: "SAT", 20: "UNSAT"}


@dataclass(frozen=True)
class _Ending:
    status: int
    seconds: float
    """On the clock, or of the CPU."""
    stopped_for: str | None
    out: Output
    err: Output


@dataclass
class Overhead:
    """What the runs so far have shown: how much longer they take than they report."""

    seconds: float | None = None
    """None until a run has finished; 0 if the program reports no runtime."""

    def learn(self, cost: Any) -> None:
        if isinstance(cost, Reported):
            self.seconds = max(self.seconds or 0.0, cost.overhead or 0.0)


@dataclass(frozen=True)
class Command:
    """Runs the program once for each call. A runtime is measured, unless the program reports one.

    Args:
        cutoff: For a quality, the seconds after which a run counts as failed.
        memory: In bytes, resident, over the program and its children.
        failures: A folder that gets the command line and the output of each failed run.
        penalty: In a call without a cap, a timeout costs this many times the cutoff.
        protocol: How the program reports its result; see `protocols.PROTOCOLS`.
        cpu_time: Measure and cap the CPU time of the program and its children, not the clock's.
        instance_ids: For `{instance_id}`.
        folder: Where the program runs.
    """

    template: Template
    objective: Literal["runtime", "quality"]
    cutoff: float = math.inf
    memory: int | None = None
    success_codes: Collection[int] = (0, 10, 20)
    failures: Path | None = None
    penalty: float = 10
    protocol: str = "auto"
    cpu_time: bool = False
    instance_ids: Mapping[str, int] = field(default_factory=dict)
    folder: Path | None = None
    overhead: Overhead = field(default_factory=Overhead)

    def __post_init__(self) -> None:
        require_posix("a command")
        object.__setattr__(self, "protocol", protocols.protocol_name(self.protocol))
        if self.protocol == "exit" and self.objective == "quality":
            raise ValueError("the protocol exit reads no output, so it cannot give a quality")

    def arguments(
        self, config: Mapping[str, Any], instance: Any, seed: Any, cap: float, number: Any = 1
    ) -> list[str]:
        told = min(cap, _NO_LIMIT)
        given = {
            "instance": instance,
            "seed": seed,
            "cutoff": int(told)
            if told == int(told)
            else f"{max(told, 0.001):.3f}".rstrip("0").rstrip("."),
            "whole_cutoff": math.ceil(told),
            "id": number,
            "instance_id": self.instance_ids.get(str(instance), "{instance_id}"),
            "specifics": getattr(instance, "specifics", "") or 0,
        }
        return self.template.arguments(config, given)

    def __call__(
        self,
        config: Mapping[str, Any],
        instance: Any,
        cap: float | None = None,
        seed: int = 0,
        trial: Trial | None = None,
    ) -> Outcome:
        """The cost; `math.inf` for a runtime that reaches its cap."""
        limit = self.cutoff if cap is None else cap
        arguments = self.arguments(config, instance, seed, limit, 1 + (trial.arm if trial else 0))
        with ExitStack() as files:
            try:
                ending = files.enter_context(self._run(arguments, limit + self._grace(limit)))
            except OSError as error:
                return Failed(f"could not start: {error}", accident=True, seconds=0.0)
            cost = self._read(ending, limit)
            if isinstance(cost, str):
                return self._failure(cost, ending, arguments)
        return self.penalty * self.cutoff if cap is None and cost == math.inf else cost

    def _grace(self, limit: float) -> float:
        """Seconds beyond its cap, for a wrapper to start and for a solver to print its result."""
        is_told = bool(self.template.names & {"cutoff", "whole_cutoff"})
        known = self.overhead.seconds
        if self.objective == "runtime" and known is not None:
            return known and 1.5 * known + 0.1
        may_report = self.objective == "runtime" and self.protocol not in ("auto", "exit")
        return max(_LEAST_GRACE, _GRACE_SHARE * limit) if is_told or may_report else 0.0

    def _failure(self, cause: str, ending: _Ending, arguments: list[str]) -> Failed:
        last = (protocols.final_line(ending.err) or protocols.final_line(ending.out))[:200]
        reason = cause + (f": {last}" if last and last not in cause else "")
        if self.failures:
            self.failures.mkdir(parents=True, exist_ok=True)
            path = self.failures / f"{digest(arguments)}.txt"
            head = os.fsencode(f"{shlex.join(arguments)}\n\n{cause}")
            tails = (
                b"stdout:\n" + ending.out[-_KEPT_BYTES:],
                b"stderr:\n" + ending.err[-_KEPT_BYTES:],
            )
            write_atomically(path, b"\n\n".join((head, *tails)))
            reason += f" (see {path})"
        if cause == f"it reported {protocols.ABORT}":
            raise AbortError(reason)
        # We did not send that signal, so a scheduler or the kernel did.
        is_accident = not ending.stopped_for and ending.status in _KILLED_FROM_OUTSIDE
        return Failed(reason, accident=is_accident, seconds=ending.seconds)

    @contextmanager
    def _run(self, arguments: list[str], limit: float) -> Iterator[_Ending]:
        causes: list[str] = []
        ended = threading.Event()
        is_wanted = wanted_check.get()

        def used() -> float:
            clock = time.monotonic() - process.started
            if not self.cpu_time or clock < limit / (os.cpu_count() or 1):
                return clock
            # A program that only waits would never reach a cap on its CPU time.
            return max(process.cpu_seconds_so_far(), (clock - 10) / 10)

        def watch() -> None:
            pause = 0.02 if self.memory else 0.25
            while not causes and not ended.wait(max(0.001, min(pause, limit - used()))):
                pause = min(0.25, 2 * pause)
                if used() >= limit:
                    causes.append("time")
                elif not is_wanted():
                    causes.append("cancelled")
                elif self.memory and process.memory() > self.memory:
                    causes.append("memory")
            if causes:
                process.stop()

        with tempfile.TemporaryFile() as out, tempfile.TemporaryFile() as err:
            process = Process(arguments, out, err, folder=self.folder)
            watcher = threading.Thread(target=watch)
            try:
                watcher.start()
                process.has_ended(wait=True)
                clock = time.monotonic() - process.started
            finally:
                ended.set()
                watcher.join()
                process.kill()
            if "cancelled" in causes:
                raise CancelledError
            seconds = process.cpu_seconds if self.cpu_time else clock
            with _whole(out) as stdout, _whole(err) as stderr:
                yield _Ending(
                    process.status or 0, seconds, next(iter(causes), None), stdout, stderr
                )

    def _read(self, ending: _Ending, limit: float) -> float | Stopped | str:
        """The cost, or why there is none."""
        is_timed = self.objective == "runtime"
        timeout = math.inf if is_timed else "it reached the cutoff"
        if ending.stopped_for:
            return timeout if ending.stopped_for == "time" else "it passed the memory limit"
        has_succeeded = ending.status in self.success_codes
        try:
            report = protocols.read_report(self.protocol, ending.out, ending.err, not is_timed)
        except NotUnderstoodError as error:
            return str(error) if has_succeeded else f"exit status {ending.status}"
        if not (has_succeeded or (report and report.is_wrapped)):
            return f"exit status {ending.status}"
        report = report or Report(omits_runtime=True)
        if report.status == protocols.REJECTED:
            return math.inf if is_timed else Stopped()
        if report.status != protocols.SOLVED:
            if ending.status in _KILLED_FROM_OUTSIDE:
                return f"exit status {ending.status}"
            return timeout if report.status == protocols.TIMEOUT else f"it reported {report.status}"
        answer = (
            report.answer
            or _ANSWERS_BY_EXIT.get(ending.status)
            or protocols.printed_answer(ending.out)
        )
        if not is_timed:
            if report.quality is None:
                return f"its result line has no quality: {report.line[:200]}"
            return Reported.of(report.quality, answer)
        if report.omits_runtime:
            return Reported.of(ending.seconds, answer) if ending.seconds < limit else math.inf
        if report.runtime is None or report.runtime < 0:
            return f"its result line has no runtime of 0 or more: {report.line[:200]}"
        runtime = report.runtime if report.runtime < limit else math.inf
        overhead = max(1e-3, ending.seconds - report.runtime)
        return Reported.of(runtime, answer, overhead) if runtime < math.inf else runtime


@contextmanager
def _whole(file: IO[bytes]) -> Iterator[Output]:
    """All that a file holds, without reading it into memory."""
    size = file.seek(0, os.SEEK_END)
    file.seek(0)
    if size <= _KEPT_BYTES:
        yield file.read()
        return
    with mmap.mmap(file.fileno(), size, access=mmap.ACCESS_READ) as mapped:
        yield mapped
