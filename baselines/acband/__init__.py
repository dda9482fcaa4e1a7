"""CSE and AC-Band (Brandt et al.): algorithm configuration by tournaments on shared instances."""

from baselines.acband.configurators import CSE, ACBand, RandomSearch
from baselines.acband.journal import Journal
from baselines.acband.race import CappedRace, RecordedRace
from baselines.acband.ranking import Failed, Stopped
from baselines.acband.schedule import Plan, acband_plan, halving, reject_one, winner_stays
from baselines.acband.tournament import Result, Tournament, Trial

__all__ = [
    "CSE",
    "ACBand",
    "CappedRace",
    "Failed",
    "Journal",
    "Plan",
    "RandomSearch",
    "RecordedRace",
    "Result",
    "Stopped",
    "Tournament",
    "Trial",
    "acband_plan",
    "halving",
    "reject_one",
    "winner_stays",
]
