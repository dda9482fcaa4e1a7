"""The names of the searches. This module has no slow imports, so a typo is reported at once."""

from __future__ import annotations

from collections.abc import Sequence

from baselines.settings.errors import unknown

COST_SEARCHES = ("anytime", "guided", "ac-band", "random", "hyperband")
"""The searches that minimise any cost. `tune` takes these."""
SEARCHES = (*COST_SEARCHES, "coup")
"""The searches that run a live target. `acband.methods.registry` builds them."""
TABLE_SEARCHES = ("car++", "icar")
"""The searches that only replay a recorded table of runtimes."""


def search_name(text: str, known: Sequence[str] = (*SEARCHES, *TABLE_SEARCHES)) -> str:
    """Return `auto` or the known name that the text spells, and refuse any other."""
    name = text.strip().casefold().replace("_", "-").replace("acband", "ac-band")
    if name not in (*known, "auto"):
        raise ValueError(unknown("method", text, [*known, "auto"]))
    return name
