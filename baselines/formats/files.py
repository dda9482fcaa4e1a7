"""Writing files so that a crash never leaves half of one, also on a shared file system."""

from __future__ import annotations

import errno
import hashlib
import os
import re
import time
import uuid
from collections.abc import Callable, Collection
from functools import cache
from pathlib import Path
from typing import TypeVar

from filelock import BaseFileLock, FileLock, SoftFileLock

DATA = Path(__file__).parents[1] / "data"
"""Shipped presets, studies and results."""

# A stale NFS handle; and, on Windows, a file that another process is reading.
_PASSING = (errno.ESTALE, errno.EACCES, errno.EBUSY, errno.EAGAIN)
_PAUSES = (0.02, 0.1, 0.5, 1.5)
_T = TypeVar("_T")


def safe_name(text: str) -> str:
    """A file name made of any text."""
    return re.sub(r"[^\w-]", "_", text)[:150]


def shipped_name(source: str | Path, names: Collection[str], folder: Path = Path()) -> str | None:
    """The one of our `names` that the text spells, in any letter case, unless it names a file."""
    if not isinstance(source, str):
        return None
    name = source.strip().casefold()
    return name if name in names and (name == source or not (folder / source).is_file()) else None


def file_digest(path: Path) -> str:
    status = path.stat()
    return _digest_of_version(
        path.resolve(), status.st_size, status.st_mtime_ns, status.st_ctime_ns
    )


@cache
def _digest_of_version(path: Path, *_: int) -> str:
    digest = hashlib.sha256()
    with path.open("rb") as file:
        while block := file.read(2**20):
            digest.update(block)
    return digest.hexdigest()


def retry(operation: Callable[[], _T]) -> _T:
    """Try a file operation again, for two seconds, after an error of a kind that passes."""
    for pause in _PAUSES:
        try:
            return operation()
        except OSError as error:
            if error.errno not in _PASSING:
                raise
            time.sleep(pause)
    return operation()


def write_atomically(path: Path, data: bytes | str) -> None:
    def write() -> None:
        scratch = path.with_name(f".{path.name}.{uuid.uuid4().hex}.part")
        try:
            with scratch.open("wb") as file:
                file.write(
                    data.encode(errors="backslashreplace") if isinstance(data, str) else data
                )
                file.flush()
                os.fsync(file.fileno())
            scratch.replace(path)
        finally:
            scratch.unlink(missing_ok=True)

    retry(write)


def acquire_lock(path: Path, timeout: float) -> BaseFileLock:
    """A held lock that the operating system releases when its holder dies.

    Raises `filelock.Timeout` if another process keeps it.
    """
    refusal = OSError(
        errno.ENOLCK,
        f"{path.parent} is on a file system without flock, which keeps two writers apart; "
        "use another folder, or have it mounted with flock",
    )
    # The marker file that filelock would fall back to outlives a dead node, and blocks for ever.
    lock = FileLock(path, fallback_to_soft=False)
    if isinstance(lock, SoftFileLock):
        raise refusal
    try:
        retry(lambda: lock.acquire(timeout))
    except OSError as error:
        if error.errno in (errno.ENOSYS, errno.ENOLCK, errno.EOPNOTSUPP):
            raise refusal from None
        raise
    return lock
