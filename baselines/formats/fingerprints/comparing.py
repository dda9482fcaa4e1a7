"""A stored fingerprint against today's."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import NoReturn

Fingerprint = dict[str, str]
"""Digests, by the name under which a user would know each part."""

FILE = "the file "
_MOST_NAMED = 10


def changes(stored: Mapping[str, str], now: Mapping[str, str]) -> list[str]:
    """The parts that both have, and that differ."""
    return [name for name in now if stored.get(name, now[name]) != now[name]]


def refuse(where: Path, causes: Sequence[str]) -> NoReturn:
    listed = "".join(f"\n  {cause}" for cause in causes[:_MOST_NAMED])
    raise ValueError(
        f"{where} holds results that new runs may not be comparable with:{listed}\n"
        "Use a new folder. If this makes no difference to the results, add --accept-changes "
        "(in Python, accept_changes=True). Nothing has been run or deleted."
    )


def reconciled(
    stored: Mapping[str, str], now: Mapping[str, str], where: Path, accept_changes: bool
) -> Fingerprint:
    """The fingerprint to store from now on. Raises ValueError for a change that is not accepted."""
    changed = changes(stored, now)
    if changed and not accept_changes:
        refuse(where, [f"{name} has changed" for name in changed])
    if changed or not stored:
        return {**stored, **now}
    # A file that a command names, and that was not there at first, is the program's own output.
    return {**{name: now[name] for name in now if not name.startswith(FILE)}, **stored}
