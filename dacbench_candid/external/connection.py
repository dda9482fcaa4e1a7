"""One run of a controlled program. It prints a line and flushes, and then reads one.

program:  candid step reward=0 accepted=0.93      every key but reward is an observation
reply:    moves=swap temperature=0.8125           the parameters' values, sorted by name
program:  candid done reward=1.5 cost=6200        every key but reward is a figure to log
"""

from __future__ import annotations

import contextlib
import math
import os
import re
import select
import time
from collections import deque
from collections.abc import Sequence

from dacbench_candid.processes import Process

MOST_BYTES_A_STEP = 64 * 2**20
_LONGEST_LINE = 2**20
_LINES_KEPT = 8
_SECONDS_TO_END = 2.0
_QUICK_MILLISECONDS = 20
# At a line's start, or right after what a progress display leaves: dots, a bar, a colour's code.
_OUR_LINE = re.compile(
    rb"(?:\A|[\n\r.#*%|+\]\x08-]|\x1b\[[\d;]*[A-Za-z])(candid (?:step|done)\b[^\n]*)\n"
)
_HIDDEN_LINE = re.compile(r".candid (step|done) .*reward=")


class ProgramError(ValueError):
    """The program has crashed, hung, or broken the protocol."""


def usual_step(observations: Sequence[str]) -> re.Pattern[bytes]:
    """A step's line as candid.h prints it, with a group for each number."""
    number = r"(-?\d+(?:\.\d+)?(?:e[-+]\d+)?)"
    fields = "".join(f" {re.escape(key)}={number}" for key in ("reward", *observations))
    return re.compile(f"\n?candid step{fields}\n".encode())


class Connection:
    """Call `close` in the end. `timeout` is the seconds that the program may take for a step."""

    def __init__(self, arguments: Sequence[str], timeout: float) -> None:
        self._timeout = timeout
        self._buffer = b""
        self._other: deque[bytes] = deque(maxlen=_LINES_KEPT)
        (source, self._replies), (self._out, out), (self._err, err) = (os.pipe() for _ in range(3))
        try:
            self._process = Process(
                arguments, out, err, source, environment={"CANDID_CONTROL": "1"}
            )
        except OSError:
            self._close_pipes()
            raise
        finally:
            for descriptor in (source, out, err):
                os.close(descriptor)
        os.set_blocking(self._replies, False)
        self._poll = select.poll()
        self._poll.register(self._out, select.POLLIN)
        self._poll.register(self._err, select.POLLIN)
        self._only_output = [(self._out, select.POLLIN)]

    def last_lines(self) -> list[str]:
        text = b"\n".join([*self._other, self._buffer]).decode(errors="replace")
        return [line[:300] for line in text.splitlines() if line.strip()][-_LINES_KEPT:]

    def send(self, reply: bytes) -> None:
        try:
            if os.write(self._replies, reply) < len(reply):
                raise BlockingIOError
        except BlockingIOError:
            raise ProgramError("it does not read its replies") from None
        except BrokenPipeError:  # What it has printed says why.
            pass

    def receive_quickly(self, usual: re.Pattern[bytes]) -> list[float] | None:
        """The numbers, if such a line comes soon and alone. All else is left for `receive`."""
        if self._buffer or self._poll.poll(_QUICK_MILLISECONDS) != self._only_output:
            return None
        data = os.read(self._out, 65536)
        if match := usual.fullmatch(data):
            numbers = list(map(float, match.groups()))
            if math.isfinite(sum(numbers)):
                self._other.append(data)
                return numbers
        self._buffer = data
        return None

    def receive(self) -> tuple[bool, dict[str, float]]:
        """Whether it is done, and the numbers of its next line by key."""
        line = self._next_line()
        self._other.append(line)
        _, kind, *fields = line.decode(errors="replace").split()
        numbers = {}
        for field in fields:
            key, _, text = field.partition("=")
            try:
                numbers[key] = float(text)
            except ValueError:
                raise ProgramError(f"{field!r} is not key=number") from None
        if len(numbers) < len(fields) or "reward" not in numbers or kind not in ("step", "done"):
            raise ProgramError("a line needs step or done, a reward, and each key once")
        if not math.isfinite(sum(numbers.values())):
            for key, number in numbers.items():
                if not math.isfinite(number):
                    raise ProgramError(f"{key} is {numbers[key]}; it must be a finite number")
        return kind == "done", numbers

    def _next_line(self) -> bytes:
        deadline = time.monotonic() + self._timeout
        received = 0
        while True:
            if self._buffer and (line := self._buffered_line()):
                return line
            if received > MOST_BYTES_A_STEP or len(self._buffer) > _LONGEST_LINE:
                raise ProgramError(
                    f"it floods its output: over {MOST_BYTES_A_STEP >> 20} MB in a step, "
                    "or 1 MB in a line"
                )
            left = deadline - time.monotonic()
            if left < 0:
                raise ProgramError(
                    f"it printed no `candid step` or `candid done` for {self._timeout:g} s; "
                    "does it flush?" + self._hint()
                )
            # Now and then, since a child that it has left behind may keep the pipe open.
            events = self._poll.poll(1000 * min(left, 0.5))
            if not events and self._process.has_ended():
                raise ProgramError(self._why_it_ended())
            for descriptor, _ in events:
                received += self._read(descriptor)

    def _buffered_line(self) -> bytes | None:
        """Drops the program's other output up to the next line that is ours."""
        found = _OUR_LINE.search(self._buffer) if b"candid " in self._buffer else None
        end = found.start(1) if found else 1 + self._buffer.rfind(b"\n")
        if other := self._buffer[max(0, end - 2000) : end].strip(b"\n"):
            self._other.append(other)
        self._buffer = self._buffer[found.end() if found else end :]
        return found[1] if found else None

    def _hint(self) -> str:
        """Why a line that the program has printed was not taken, if there is such a line."""
        if any(_HIDDEN_LINE.search(line) for line in self.last_lines()[-1:]):
            return "; it printed one after other text, and must start a new line first"
        return ""

    def _read(self, descriptor: int) -> int:
        data = os.read(descriptor, 65536)
        if descriptor == self._err:
            self._other.append(data[-2000:].rstrip(b"\n"))
            if not data:
                self._poll.unregister(descriptor)
        elif data:
            self._buffer += data
        elif self._buffer.startswith(b"candid done") and self._has_ended_well():
            self._buffer += b"\n"
        else:
            raise ProgramError(self._why_it_ended())
        return len(data)

    def _has_ended_well(self) -> bool:
        """Tell whether the program exited with 0. Only then is an unended last line whole."""
        self._wait_for_its_end()
        return self._process.status == 0

    def _why_it_ended(self) -> str:
        self._wait_for_its_end()
        status = self._process.status
        how = "closed its output" if status is None else f"ended with the status {status}"
        return f"it {how} before a whole `candid done` line{self._hint()}"

    def _wait_for_its_end(self) -> None:
        deadline = time.monotonic() + _SECONDS_TO_END
        pause = 5e-5
        while True:
            has_ended = self._process.has_ended()
            for descriptor, _ in self._poll.poll(0):
                if data := os.read(descriptor, 65536):
                    self._other.append(data[-2000:])
            if has_ended or time.monotonic() > deadline:
                return
            time.sleep(pause := min(2 * pause, 0.01))

    def close(self, is_done: bool = False) -> None:
        """A program that is done gets a moment to end by itself."""
        try:
            if is_done:
                self._wait_for_its_end()
        finally:
            self._process.kill()
            self._close_pipes()

    def _close_pipes(self) -> None:
        for descriptor in (self._replies, self._out, self._err):
            with contextlib.suppress(OSError):
                os.close(descriptor)
