"""Timing on a shared machine, whose speed can change from one second to the next."""

import re
import signal
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

import loky
import numpy as np

SQUARE = (1024, 1024, 1024)


def beside_product(work: Callable[[], Any], shape: tuple[int, int, int] = SQUARE) -> dict:
    """The CPU `seconds` of the work, and the mean of a float32 `product` that interrupts it."""
    rng, (rows, inner, columns) = np.random.default_rng(0), shape
    left, right = rng.random((rows, inner), np.float32), rng.random((inner, columns), np.float32)
    out, times = left @ right, []

    def probe(*_: Any) -> None:
        started = time.process_time()
        np.matmul(left, right, out=out)
        times.append(time.process_time() - started)

    signal.signal(signal.SIGALRM, probe)
    started = time.process_time()
    signal.setitimer(signal.ITIMER_REAL, 0.01, 0.5)
    work()
    signal.setitimer(signal.ITIMER_REAL, 0)
    seconds, product = time.process_time() - started - sum(times), float(np.mean(times))
    return {"seconds": seconds, "product": product, "rate": 2 * rows * inner * columns / product}


def peak_megabytes() -> float:
    """On Linux. `getrusage` would count the peak of the process that started this one."""
    return int(re.findall(r"VmHWM:\s*(\d+)", Path("/proc/self/status").read_text())[0]) / 1e3


def fresh(function: Callable, *args: Any, **kwargs: Any) -> Any:
    """Call it in a new process."""
    with loky.ProcessPoolExecutor(1) as pool:
        return pool.submit(function, *args, **kwargs).result()
