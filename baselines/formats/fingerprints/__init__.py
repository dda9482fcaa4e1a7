"""Digests of code, programs and instances, for the changes that a short replay cannot see."""

from baselines.formats.fingerprints.code import of_code
from baselines.formats.fingerprints.comparing import (
    Fingerprint,
    changes,
    reconciled,
    refuse,
    without_outputs,
)
from baselines.formats.fingerprints.data import of_instances
from baselines.formats.fingerprints.programs import of_arguments, of_command

__all__ = [
    "Fingerprint",
    "changes",
    "of_arguments",
    "of_code",
    "of_command",
    "of_instances",
    "reconciled",
    "refuse",
    "without_outputs",
]

of_cost = of_code
