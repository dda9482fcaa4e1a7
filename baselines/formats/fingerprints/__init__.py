"""What decides a result beside its settings: code, programs and instances, as digests.

Stored results go on only while their fingerprint holds.
"""

from baselines.formats.fingerprints.code import of_code, of_cost, of_module
from baselines.formats.fingerprints.comparing import Fingerprint, changes, reconciled, refuse
from baselines.formats.fingerprints.data import of_instances
from baselines.formats.fingerprints.programs import of_command

__all__ = [
    "Fingerprint",
    "changes",
    "of_code",
    "of_command",
    "of_cost",
    "of_instances",
    "of_module",
    "reconciled",
    "refuse",
]
