"""Algorithm configuration by tournaments on shared instances.

`configure` is the one to use. `CSE` and `ACBand` are as Brandt et al. published them.
"""

from baselines.acband.api import configurator, configure
from baselines.acband.core.budgeted import SearchResult
from baselines.acband.core.calls import AbortError
from baselines.acband.core.journal import Journal
from baselines.acband.core.outcomes import Failed, Stopped
from baselines.acband.core.search import Result, Trial
from baselines.acband.methods.published.schedule import (
    Plan,
    acband_plan,
    halving,
    reject_one,
    winner_stays,
)
from baselines.acband.methods.published.searches import CSE, ACBand, RandomSearch
from baselines.acband.methods.published.tournament import Tournament
from baselines.acband.programs.race import CappedRace, RecordedRace
from baselines.acband.programs.scenario import Scenario
from baselines.acband.programs.scenario_files import read_scenario
from baselines.formats.instance_lists import read_instance_list
from baselines.spaces.reading import read_space

__all__ = [
    "CSE",
    "ACBand",
    "AbortError",
    "CappedRace",
    "Failed",
    "Journal",
    "Plan",
    "RandomSearch",
    "RecordedRace",
    "Result",
    "Scenario",
    "SearchResult",
    "Stopped",
    "Tournament",
    "Trial",
    "acband_plan",
    "configurator",
    "configure",
    "halving",
    "read_instance_list",
    "read_scenario",
    "read_space",
    "reject_one",
    "winner_stays",
]
