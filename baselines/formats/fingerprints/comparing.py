"""A stored fingerprint against today's."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import NoReturn

Fingerprint = dict[str, str]
"""Digests, by the name under which a user would know each part."""

VARIES = "varies:"
_MOST_NAMED = 10


def changes(stored: Mapping[str, str], now: Mapping[str, str]) -> list[str]:
    """Name the parts that differ. Digests are comparable if they agree up to their last colon."""
    differing = [name for name in now if stored.get(name, now[name]) != now[name]]
    return [n for n in differing if stored[n].rpartition(":")[0] == now[n].rpartition(":")[0]]


def without_outputs(before: Mapping[str, str], after: Mapping[str, str]) -> Fingerprint:
    """Mark the parts that some runs have themselves changed, such as a log or a counter."""
    return {name: part if before.get(name) == part else VARIES for name, part in after.items()}


def refuse(where: Path, causes: Sequence[str]) -> NoReturn:
    listed = "".join(f"\n  {cause}" for cause in causes[:_MOST_NAMED])
    raise ValueError(
        f"{where} holds results that new runs may not be comparable with:{listed}\n"
        "Use a new folder. If this makes no difference to the results, add --accept-changes "
        "(in Python, accept_changes=True). Nothing has been added or deleted."
    )


def reconciled(
    stored: Mapping[str, str], now: Mapping[str, str], where: Path, accept_changes: bool
) -> Fingerprint:
    """Return the fingerprint to store. Raises ValueError for a change that is not accepted."""
    if (changed := changes(stored, now)) and not accept_changes:
        refuse(where, [f"{name} has changed" for name in changed])
    return {**stored, **now} | {name: VARIES for name in stored if stored[name] == VARIES}
