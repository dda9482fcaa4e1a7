"""Processes in groups of their own, none of which outlives us."""

from __future__ import annotations

import contextlib
import os
import signal
import subprocess
import sys
import time
from collections.abc import Sequence
from functools import cache
from typing import IO, Any

import psutil

# Outlives us if we are killed: our end of its pipe closes, and it stops the groups that are left.
_WATCHDOG = """
import os, signal, sys
groups = set()
for line in sys.stdin:
    groups ^= {int(line)}
for group in groups:
    try:
        os.killpg(group, signal.SIGKILL)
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
    """Call `kill` in the end, whether it has ended or not."""

    def __init__(
        self, arguments: Sequence[str], out: IO | None = None, err: IO | None = None
    ) -> None:
        self._guard, quiet = _watchdog(os.getpid()).stdin, subprocess.DEVNULL
        self.started = time.monotonic()
        self._process = subprocess.Popen(
            arguments, stdin=quiet, stdout=out or quiet, stderr=err or quiet, start_new_session=True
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

    def _children(self) -> list[psutil.Process]:
        try:
            return psutil.Process(self._process.pid).children(recursive=True)
        except psutil.Error:
            return []

    def memory(self) -> int:
        """The resident bytes of the process and its descendants."""
        total = 0
        for pid in (self._process.pid, *(child.pid for child in self._children())):
            with contextlib.suppress(psutil.Error):
                total += psutil.Process(pid).memory_info().rss
        return total

    def _signal(self, number: int) -> None:
        with contextlib.suppress(ProcessLookupError, PermissionError):
            os.killpg(self._process.pid, number)

    def freeze(self) -> None:
        self._signal(signal.SIGSTOP)

    def stop(self) -> None:
        """End it without waiting, which another thread may be doing."""
        # Children that die with their parent are missing from its usage; count them now.
        for child in self._children() if self.status is None else ():
            with contextlib.suppress(psutil.Error):
                self.cpu_seconds += sum(child.cpu_times()[:4])
                child.kill()
        self._signal(signal.SIGKILL)

    def kill(self) -> None:
        self.stop()
        self.has_ended(wait=True)
        self._guard.write(b"%d\n" % self._process.pid)
