"""Processes in sessions of their own, none of which outlives us."""

from __future__ import annotations

import contextlib
import os
import signal
import subprocess
import sys
import time
from collections.abc import Callable, Mapping, Sequence
from functools import cache
from pathlib import Path
from typing import IO, Any

import psutil

# Outlives us if we are killed: our end of its pipe closes, and it stops the sessions that are
# left. Their groups would not do, since GNU timeout and shells make groups of their own.
_WATCHDOG = """
import os, signal, sys
sessions = set()
for line in sys.stdin:
    sessions ^= {int(line)}
for _ in range(3 if sessions else 0):
    has_proc = os.path.isdir("/proc")
    names = os.listdir("/proc") if has_proc else os.popen("ps -Ao pid=").read().split()
    for pid in map(int, filter(str.isdecimal, names)):
        try:
            if os.getsid(pid) in sessions:
                os.kill(pid, signal.SIGKILL)
        except OSError:
            pass
"""


def require_posix(what: str) -> None:
    if os.name != "posix":
        raise ValueError(f"{what} needs POSIX process groups; on Windows use WSL")


@cache
def _watchdog(owner: int) -> Any:
    command = [sys.executable, "-I", "-S", "-c", _WATCHDOG]
    quiet = {"stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}
    return subprocess.Popen(
        command, stdin=subprocess.PIPE, bufsize=0, start_new_session=True, **quiet
    )  # type: ignore[call-overload]


class Process:
    """Call `kill` in the end, whether it has ended or not.

    `out`, `err` and `source` are files or descriptors. By default it reads and writes nothing.
    """

    def __init__(
        self,
        arguments: Sequence[str],
        out: IO | int | None = None,
        err: IO | int | None = None,
        source: IO | int | None = None,
        folder: Path | None = None,
        environment: Mapping[str, str] | None = None,
    ) -> None:
        self._guard = _watchdog(os.getpid()).stdin
        self.started = time.monotonic()
        self._process = subprocess.Popen(
            arguments,
            stdin=subprocess.DEVNULL if source is None else source,
            stdout=subprocess.DEVNULL if out is None else out,
            stderr=subprocess.DEVNULL if err is None else err,
            cwd=folder,
            env=environment and {**os.environ, **environment},
            start_new_session=True,
        )
        self._guard.write(b"%d\n" % self._process.pid)
        self.cpu_seconds = 0.0

    @property
    def status(self) -> int | None:
        return self._process.returncode

    def has_ended(self, wait: bool = False) -> bool:
        if self._process.returncode is None:
            pid, status, usage = os.wait4(self._process.pid, 0 if wait else os.WNOHANG)
            if pid:
                self._process.returncode = os.waitstatus_to_exitcode(status)
                self.cpu_seconds += usage.ru_utime + usage.ru_stime
        return self._process.returncode is not None

    def _others_in_session(self) -> list[psutil.Process]:
        """Return the process's descendants, also those whose parent has ended."""
        found = []
        for pid in psutil.pids():
            with contextlib.suppress(OSError, psutil.Error):
                if pid != self._process.pid and os.getsid(pid) == self._process.pid:
                    found.append(psutil.Process(pid))
        return found

    def _family(self) -> set[psutil.Process]:
        """Return all descendants, also a child that has begun a session of its own."""
        family = set(self._others_in_session())
        with contextlib.suppress(psutil.Error):
            if self.status is None:
                family.update(psutil.Process(self._process.pid).children(recursive=True))
        return family

    def _sum(self, measure: Callable[[psutil.Process], float]) -> float:
        total = 0.0
        for pid in (self._process.pid, *(member.pid for member in self._family())):
            with contextlib.suppress(psutil.Error):
                total += measure(psutil.Process(pid))
        return total

    def memory(self) -> int:
        """The resident bytes of the process and its descendants."""
        return int(self._sum(lambda member: member.memory_info().rss))

    def cpu_seconds_so_far(self) -> float:
        return self._sum(lambda member: sum(member.cpu_times()[:4]))

    def _signal(self, number: int) -> None:
        with contextlib.suppress(ProcessLookupError, PermissionError):
            os.killpg(self._process.pid, number)

    def freeze(self) -> None:
        self._signal(signal.SIGSTOP)

    def stop(self) -> None:
        """End it without waiting, which another thread may be doing."""
        # Children that die with their parent are missing from its usage; count them now.
        for child in self._family():
            with contextlib.suppress(psutil.Error):
                self.cpu_seconds += sum(child.cpu_times()[:4])
                child.kill()
        self._signal(signal.SIGKILL)

    def kill(self) -> None:
        self.stop()
        self.has_ended(wait=True)
        self._guard.write(b"%d\n" % self._process.pid)
