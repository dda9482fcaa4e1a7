"""Telling a user's own runs from others'. A colleague's file must not decide what is run."""

from __future__ import annotations

import hashlib
import hmac
import os
import secrets
from pathlib import Path

from baselines.settings.config import BenchmarkSettings


def _own_key() -> bytes:
    state = os.environ.get("XDG_STATE_HOME") or Path.home() / ".local" / "state"
    path = Path(state, "dacbench-candid", "key")
    if not path.exists():
        path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
        with open(os.open(path, os.O_WRONLY | os.O_CREAT | os.O_EXCL, 0o600), "wb") as file:  # noqa: PTH123
            file.write(secrets.token_bytes(32))
    return path.read_bytes()


def signature(benchmark: BenchmarkSettings) -> str | None:
    """Return a signature that only this user can make, or None if no key can be kept."""
    try:
        key = _own_key()
    except (OSError, RuntimeError):
        return None
    content = benchmark.model_dump_json(exclude_defaults=True).encode()
    return hmac.new(key, content, hashlib.sha256).hexdigest() if key else None


def is_own(benchmark: BenchmarkSettings, signed: object) -> bool:
    own = signature(benchmark)
    return own is not None and hmac.compare_digest(own.encode(), str(signed).encode())
