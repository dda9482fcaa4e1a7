"""What a tuning that began in release 0.4.0 or earlier needs to go on as it began."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any

from ConfigSpace import ConfigurationSpace

from baselines.acband import RandomSearch
from baselines.acband.core.search import Search
from baselines.acband.core.task import SearchTask
from baselines.acband.methods.old_searches import begun_search
from baselines.acband.methods.sampling import sample
from baselines.formats.files import shipped_name
from baselines.formats.plain import plain
from baselines.tuning.options import SearchOptions
from baselines.tuning.searches import AC_BAND, RANDOM
from baselines.tuning.spaces import wide_space

_ADDED_TO_WIDE = {"weight_decay", "input_sparsity"}


def is_old(recorded: Mapping[str, Any]) -> bool:
    """Whether a journal with these settings is from a release that had no such penalty."""
    return bool(recorded) and "unsolved_penalty" not in recorded


def space_as_begun(source: Any, recorded: Mapping[str, Any]) -> Any:
    """Return the smaller `wide` of the first releases, if the journal's configurations have it."""
    names = {name for each in recorded.get("configurations", {}).values() for name in each}
    if not (isinstance(source, str) and shipped_name(source, ["wide"])):
        return source
    if names != {*wide_space()} - _ADDED_TO_WIDE:
        return source
    space = ConfigurationSpace(name="wide")
    space.add(parameter for name, parameter in wide_space().items() if name in names)
    return space


def searches_as_begun(
    options: SearchOptions, task: SearchTask, recorded: Mapping[str, Any]
) -> dict[str, Search]:
    """Return, by their titles, the searches that the journal's release built otherwise."""
    searches: dict[str, Search] = {}
    if is_old(recorded) and "random" in options.methods:
        searches[RANDOM] = _random(options, task)
    if "ac-band" in options.methods and "schedule" in recorded:
        # Release 0.3.0 ran the AC-Band of `configure`, which may use an instance again.
        listed = SearchTask(**vars(task))
        if search := begun_search("ac-band", listed, recorded, {}):
            searches[AC_BAND] = search
    return searches


def _random(options: SearchOptions, task: SearchTask) -> RandomSearch:
    """Return the random search with one seed each, the median, and draws of its own."""
    runs = int(task.budget.total)
    repeats = options.repeats or 1
    seed = options.seed + 1
    arms = plain(sample(task.space, runs // repeats, seed))
    statistic = options.statistic or "median"
    search = RandomSearch(arms, task.instances, runs, repeats, seed, task.default, statistic)
    search.space = task.space
    return search
