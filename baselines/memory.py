"""How much memory this process and its workers may really use."""

from __future__ import annotations

import os
import sys
from collections.abc import Iterator
from pathlib import Path

import psutil

WORKER_BYTES = 450 * 10**6
"""What a worker takes before it holds a run: Python, torch and DACBench."""

_CGROUP_FILES = (
    ("", "memory.max", "memory.current", "inactive_file"),
    ("memory", "memory.limit_in_bytes", "memory.usage_in_bytes", "total_inactive_file"),
)


def available() -> int:
    """Bytes, within the limits of a container's or a cluster job's cgroup, and of Slurm."""
    return max(0, min(psutil.virtual_memory().available, *_cgroup_room(), _slurm_room()))


def available_to_one() -> int:
    """Return the bytes that one process may use. `ulimit -v` can make that less than is free."""
    if sys.platform == "win32":
        return available()
    import resource

    limit = resource.getrlimit(resource.RLIMIT_AS)[0]
    used = psutil.Process().memory_info().vms
    return available() if limit < 0 else max(0, min(available(), limit - used))


def _cgroup_room(
    membership: Path = Path("/proc/self/cgroup"), root: Path = Path("/sys/fs/cgroup")
) -> Iterator[int]:
    """Under each limit above this process, in cgroups of version 2 and 1."""
    if membership.exists():
        for line in membership.read_text().splitlines():
            _, controllers, place = line.split(":", 2)
            for controller, limit, usage, cached in _CGROUP_FILES:
                own = Path(place.lstrip("/"))
                if controller in controllers.split(","):
                    for folder in (own, *own.parents):
                        files = (
                            root / controller / folder / n for n in (limit, usage, "memory.stat")
                        )
                        try:
                            most, used, stat = (file.read_text() for file in files)
                            reclaimable = dict(map(str.split, stat.splitlines())).get(cached, 0)
                            yield int(most) - int(used) + int(reclaimable)
                        except (OSError, ValueError):  # No such file, or the limit is "max".
                            continue


def _slurm_room() -> int:
    def number(name: str) -> int:
        text = os.environ.get(f"SLURM_{name}", "")
        return int(text) if text.isdecimal() else 0

    megabytes = number("MEM_PER_NODE") or number("MEM_PER_CPU") * (number("CPUS_ON_NODE") or 1)
    return megabytes * 2**20 - psutil.Process().memory_info().rss if megabytes else sys.maxsize
