"""Algorithm configuration by tournaments on shared instances.

`configure` is the one to use. `CSE` and `ACBand` are as Brandt et al. published them.
"""

from baselines.acband.budgeted import GuidedResult
from baselines.acband.calls import AbortError
from baselines.acband.configuring import configurator, configure
from baselines.acband.inputs.scenarios import read_scenario
from baselines.acband.inputs.spaces import read_space
from baselines.acband.journal import Journal
from baselines.acband.methods.published import CSE, ACBand, RandomSearch
from baselines.acband.ranking import Failed, Stopped
from baselines.acband.scenario import Scenario
from baselines.acband.schedule import Plan, acband_plan, halving, reject_one, winner_stays
from baselines.acband.search import Result, Trial
from baselines.acband.targets.race import CappedRace, RecordedRace
from baselines.acband.tournament import Tournament
from baselines.formats.instance_lists import read_instance_list

__all__ = [
    "CSE",
    "ACBand",
    "AbortError",
    "CappedRace",
    "Failed",
    "GuidedResult",
    "Journal",
    "Plan",
    "RandomSearch",
    "RecordedRace",
    "Result",
    "Scenario",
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
