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
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import IO, Any, Literal

from baselines.acband.core.calls import AbortError
from baselines.acband.core.outcomes import REACHED_THE_CUTOFF, Failed, Outcome, Reported, Stopped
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
    """The run's wall time or CPU time."""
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
        cutoff: For a quality, the seconds after which a run is a timeout, and has no cost.
        memory: In bytes, resident, over the program and its children.
        failures: A folder that gets the command line and the output of each failed run.
        penalty: In a call without a cap, a timeout costs this many times the cutoff.
        protocol: How the program reports its result; see `protocols.PROTOCOLS`.
        cpu_time: Measure and cap the CPU time of the program and its children, not the clock's.
        instance_ids: For `{instance_id}`.
        folder: Where the program runs.
        timeout: For a runner that keeps to the cutoff by itself: when it is stopped all the same.
        cutoff_digits: `{cutoff}` is rounded up to so many decimals.
        retries: How often a failed run is made again.
        crash_cost: The quality of a failed run. Without it, such a run is ranked last.
        charges_clock: Whether a quality's run costs its measured time, and not the reported one.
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
    timeout: float | None = None
    cutoff_digits: int = 3
    retries: int = 0
    crash_cost: float | None = None
    charges_clock: bool = False
    overhead: Overhead = field(default_factory=Overhead)

    def __post_init__(self) -> None:
        require_posix("a command")
        object.__setattr__(self, "protocol", protocols.protocol_name(self.protocol))
        if self.protocol == "exit" and self.objective == "quality":
            raise ValueError("the protocol exit reads no output, so it cannot give a quality")

    def _told(self, cap: float) -> float:
        """The cap, as the program gets it."""
        scale = 1 if "whole_cutoff" in self.template.names else 10**self.cutoff_digits
        return max(1, math.ceil(round(min(cap, _NO_LIMIT) * scale, 6))) / scale

    def arguments(
        self, config: Mapping[str, Any], instance: Any, seed: Any, cap: float, number: Any = 1
    ) -> list[str]:
        told = f"{self._told(cap):.15g}"
        listed = self.instance_ids.get(str(instance), "{instance_id}")
        given = {
            "instance": instance,
            "seed": seed,
            "cutoff": told,
            "whole_cutoff": told,
            "id": number,
            "instance_id": getattr(instance, "number", None) or listed,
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
        for _ in range(1 + self.retries):
            cost = self._try(arguments, limit)
            if not isinstance(cost, Failed):
                return self.penalty * self.cutoff if cap is None and cost == math.inf else cost
        assert isinstance(cost, Failed)
        if self.crash_cost is None or cost.accident:
            return cost
        charged = Reported.of(self.crash_cost, seconds=cost.seconds)
        charged.failure = cost
        return charged

    def _try(self, arguments: list[str], limit: float) -> Outcome:
        allowed = limit + self._grace(limit)
        if self.timeout:
            allowed = self.timeout if limit >= self.cutoff else min(allowed, self.timeout)
        with ExitStack() as files:
            try:
                ending = files.enter_context(self._run(arguments, allowed))
            except OSError as error:
                return Failed(f"could not start: {error}", accident=True, seconds=0.0)
            cost = self._read(ending, limit)
            return self._failure(cost, ending, arguments) if isinstance(cost, str) else cost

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
            errors = out if self.protocol in protocols.MERGED_OUTPUT else err
            process = Process(arguments, out, errors, folder=self.folder)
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
        timeout = math.inf if is_timed else REACHED_THE_CUTOFF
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
        if self.protocol == "smac" and not is_timed and report.status in protocols.LIMITS:
            report = replace(report, status=protocols.SOLVED)  # SMAC keeps what it reached by then.
        if report.status != protocols.SOLVED:
            if ending.status in _KILLED_FROM_OUTSIDE:
                return f"exit status {ending.status}"
            return timeout if report.status == protocols.TIMEOUT else f"it reported {report.status}"
        answer = (
            report.answer
            or _ANSWERS_BY_EXIT.get(ending.status)
            or protocols.printed_answer(ending.out)
        )
        if report.quality is None and (report.minimises_quality or not is_timed):
            return f"its result line has no quality: {report.line[:200]}"
        if is_timed:
            return self._timed_cost(report, answer, ending.seconds, limit)
        reported = 0.0 if self.charges_clock else max(0.0, report.runtime or 0.0)
        return Reported.of(report.quality or 0.0, answer, seconds=reported or ending.seconds)

    def _timed_cost(
        self, report: Report, answer: str | None, measured: float, limit: float
    ) -> float | str:
        if report.omits_runtime:
            return Reported.of(measured, answer) if measured < limit else math.inf
        seconds = report.runtime
        if seconds is None and report.minimises_quality:
            seconds = report.quality
        if seconds is None or seconds < 0:
            return f"its result line has no runtime of 0 or more: {report.line[:200]}"
        overhead = max(1e-3, measured - seconds)
        # A runner that is stopped prints the cap that it was told, which may be rounded.
        told = self._told(limit)
        if not report.minimises_quality:
            return (
                Reported.of(seconds, answer, overhead) if seconds < min(limit, told) else math.inf
            )
        cost = report.quality or 0.0
        if told < self.cutoff and min(cost, seconds) >= told:
            return math.inf
        if cost >= self.cutoff and self.penalty != 1:
            cost = self.penalty * self.cutoff
        if limit >= self.cutoff and cost == self.penalty * self.cutoff:
            return math.inf
        return Reported.of(cost, answer, overhead, seconds)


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
